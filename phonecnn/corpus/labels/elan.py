"""ELAN's annotation files."""

from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from phonecnn.corpus.files import path_parts
from phonecnn.corpus.labels.reader import Request
from phonecnn.corpus.labels.tiers import Span, Tier, Track, number
from phonecnn.errors import UserError, require
from phonecnn.store.user_text import clean_text, read_user_text

# Speech whose boundaries nobody has set gets the aligners' label for speech that is left out.
_UNTIMED = "spn"


def elan_tracks(path: Path, request: Request) -> list[Track]:
    try:
        document = ElementTree.fromstring(read_user_text(path).lstrip())
    except ElementTree.ParseError as error:
        raise UserError(f"{path} is damaged or truncated ({error}). Copy it again.") from error
    tracks = []
    for track in request.choose(path, _tiers(path, document, request.audio.stem)):
        require(
            {span.label for span in track.phones} != {_UNTIMED},
            f"{path}: the annotations of {track.tier!r} have no times of their own. In ELAN, give "
            "the tier a type that is time-alignable, and set each boundary.",
        )
        words = [word for word in track.words if word.label != _UNTIMED]
        tracks.append(track._replace(words=words, partial=True))
    # A template brings empty tiers for people who are not there.
    return [track for track in tracks if track.phones] or tracks[:1]


def _tiers(path: Path, document: Element, stem: str) -> list[Tier]:
    header = document.find("HEADER")
    require(
        header is not None and header.get("TIME_UNITS", "milliseconds") == "milliseconds",
        f"{path} is not an ELAN file with times in milliseconds. Save it again from ELAN.",
    )
    origin = _origin(path, document, stem)
    slots = {}
    for slot in document.iter("TIME_SLOT"):
        if (value := number(slot.get("TIME_VALUE", ""))) is not None:
            slots[slot.get("TIME_SLOT_ID")] = (value + origin) / 1000

    elements = document.findall("TIER")
    aligned = [_aligned(tier, slots) for tier in elements]
    known = {name: span for spans in aligned for name, span in spans.items()}
    # A reference tier may stand before its parent in the file.
    waiting = [index for index, spans in enumerate(aligned) if not spans]
    while ready := [i for i in waiting if _parents(elements[i]) <= known.keys()]:
        for index in ready:
            aligned[index] = _referring(elements[index], known)
            known |= aligned[index]
            waiting.remove(index)
    return [
        Tier(
            tier.get("TIER_ID", "").strip(),
            list(dict.fromkeys(spans.values())),
            speaker=tier.get("PARTICIPANT", "").strip(),
        )
        for tier, spans in zip(elements, aligned, strict=True)
    ]


def _origin(path: Path, document: Element, stem: str) -> float:
    """Give the time in the recording, in ms, from which the annotations count."""
    media = list(document.iter("MEDIA_DESCRIPTOR"))
    named = [m for m in media if path_parts(unquote(m.get("MEDIA_URL", "")))[-1] == stem]
    sounds = [m for m in media if m.get("MIME_TYPE", "").startswith("audio")]
    origins = {number(m.get("TIME_ORIGIN", "0")) for m in named or sounds or media}
    require(
        len(origins) < 2 and None not in origins,
        f"{path} gives its linked files different offsets, and it is unclear which is {stem}'s. "
        "In ELAN, link the recording under its present name.",
    )
    return next(iter(origins), None) or 0.0


def _aligned(tier: Element, slots: dict[str | None, float]) -> dict[str, Span]:
    """Give the spans by annotation. A chain through slots without a time is one untimed span."""
    annotations = list(tier.iter("ALIGNABLE_ANNOTATION"))
    starting_at = {each.get("TIME_SLOT_REF1"): each for each in annotations}
    spans: dict[str, Span] = {}
    for annotation in annotations:
        if (start := slots.get(annotation.get("TIME_SLOT_REF1"))) is None:
            continue
        chain = [annotation]
        while (slot := chain[-1].get("TIME_SLOT_REF2")) not in slots and slot in starting_at:
            chain.append(starting_at.pop(slot))
        end = slots.get(slot, start)
        label = _label(annotation) if len(chain) == 1 and slot in slots else _UNTIMED
        spans |= {each.get("ANNOTATION_ID", ""): Span(start, end, label) for each in chain}
    return spans


def _parents(tier: Element) -> set[str]:
    return {each.get("ANNOTATION_REF", "") for each in tier.iter("REF_ANNOTATION")}


def _referring(tier: Element, known: dict[str, Span]) -> dict[str, Span]:
    """Give a reference tier's spans. Each has its parent's times, unless others share that."""
    children: dict[str, list[Element]] = {}
    for each in tier.iter("REF_ANNOTATION"):
        children.setdefault(each.get("ANNOTATION_REF", ""), []).append(each)
    spans: dict[str, Span] = {}
    for parent, found in children.items():
        timed = len(found) == 1 and known[parent].label != _UNTIMED
        span = known[parent]._replace(label=_label(found[0]) if timed else _UNTIMED)
        spans |= {each.get("ANNOTATION_ID", ""): span for each in found}
    return spans


def _label(annotation: Element) -> str:
    return clean_text(annotation.findtext("ANNOTATION_VALUE", "")).strip()
