"""Which tiers of a label file hold phones and words, and whose they are."""

import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from phonecnn.corpus.labels.tiers import Tier, Track
from phonecnn.errors import require

PHONES = ("phones", "phone", "phonemes", "phoneme")
WORDS = ("words", "word")
# The usual names come first, then those of MAUS and of DoReCo.
_PHONE_TIERS = (PHONES, ("mau",), ("ph",))
_WORDS_BESIDE = {"mau": ("ort-mau", "ort"), "ph": ("wd",)}
_OWNER_FIRST = re.compile(r"(?P<owner>.+)\s[-–—]\s(?P<kind>.+)")
_OWNER_LAST = re.compile(r"(?P<kind>[^@]+)@(?P<owner>.+)")


def choose_tracks(
    path: Path, tiers: list[Tier], wanted: str | None = None, listed: Collection[str] = ()
) -> list[Track]:
    """Give a track for each speaker in a file of tiers.

    `wanted` is the user's name for the phone tier, with or without its speaker. `listed` holds
    the case-folded tier names of a speaker table, which serve when no usual name fits.
    """
    found = _phone_tiers(tiers, wanted, listed)
    names = ", ".join(repr(tier.name) for tier in tiers) or "none"
    require(
        found,
        f"{path} has no interval tier called {wanted or 'phones'!r}. Its interval tiers are: "
        f"{names}. Name the phone tier with data.tier or, if there is one for each speaker, list "
        "them in a data.speakers table.",
    )
    owners = {owner.casefold() for owner, _ in found}
    require(
        len(owners) == len(found) and (len(found) == 1 or "" not in owners),
        f"{path} has several tiers that could hold the phones. Its interval tiers are: {names}. "
        "Choose one with data.tier, after renaming any that share a name.",
    )
    tracks = []
    for owner, tier in found:
        kinds = (*WORDS, *_WORDS_BESIDE.get(_parts(tier)[1], ()))
        own = (owner, "") if tier.speaker and len(found) == 1 else (owner,)
        words = [t.spans for t in tiers if _parts(t)[0] in own and _parts(t)[1] in kinds]
        spoken = words[0] if words else []
        tracks.append(
            Track(tier.spans, spoken, owner, tier.name, end=tier.end, speaker=tier.speaker)
        )
    return tracks


def _phone_tiers(
    tiers: list[Tier], wanted: str | None, listed: Collection[str]
) -> list[tuple[str, Tier]]:
    def called(kinds: Collection[str]) -> list[tuple[str, Tier]]:
        fitting = (t for t in tiers if _parts(t)[1] in kinds or t.name.casefold() in kinds)
        return [(_parts(tier)[0], tier) for tier in fitting]

    if wanted is not None:
        found = called([unicodedata.normalize("NFC", wanted).casefold()])
        return [entry for entry in found if entry[1].name == wanted] or found
    by_table = [(t.speaker or t.name, t) for t in tiers if t.name.casefold() in listed]
    for kinds in _PHONE_TIERS:
        found = called(kinds)
        agrees = {tier.name for _, tier in by_table} <= {tier.name for _, tier in found}
        if found and (kinds is PHONES or agrees):
            return found
    return by_table


def _parts(tier: Tier) -> tuple[str, str]:
    """Split `Ann - Phones` and `Phones@Ann` into `Ann` and `phones`."""
    if owned := _OWNER_FIRST.fullmatch(tier.name) or _OWNER_LAST.fullmatch(tier.name):
        return tier.speaker or owned["owner"].strip(), owned["kind"].strip().casefold()
    name = tier.name.casefold()
    # Tiers that know their speaker still need names of their own: A_phones, B_phones.
    pieces = re.split(r"[\W_]+", name) if tier.speaker else []
    return tier.speaker, next((piece for piece in pieces if piece in (*PHONES, *WORDS)), name)
