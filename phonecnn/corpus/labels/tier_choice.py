"""Which tiers of a TextGrid hold phones and words, and whose they are."""

import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from phonecnn.corpus.labels.tiers import Tier, Track
from phonecnn.errors import require

_PHONES = ("phones", "phone", "phonemes", "phoneme")
_WORDS = ("words", "word")
_OWNED = re.compile(r"(.+)\s[-–—]\s(.+)")


def choose_tracks(
    path: Path, tiers: list[Tier], wanted: str | None = None, listed: Collection[str] = ()
) -> list[Track]:
    """Give a track for each speaker in a TextGrid.

    `wanted` is the user's name for the phone tier, with or without `<speaker> - ` before it.
    `listed` holds the case-folded tier names of a speaker table, which serve when no name fits.
    """
    kinds = _PHONES if wanted is None else (unicodedata.normalize("NFC", wanted).casefold(),)
    found = [
        (_parts(tier.name)[0], tier)
        for tier in tiers
        if _parts(tier.name)[1] in kinds or tier.name.casefold() in kinds
    ]
    found = [entry for entry in found if entry[1].name == wanted] or found
    if not found and wanted is None:
        found = [(tier.name, tier) for tier in tiers if tier.name.casefold() in listed]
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
        words = (t for t in tiers if _parts(t.name)[0] == owner and _parts(t.name)[1] in _WORDS)
        spoken = next(words, Tier("", [])).spans
        tracks.append(Track(tier.spans, spoken, owner, tier.name, end=tier.end))
    return tracks


def _parts(name: str) -> tuple[str, str]:
    """Split `Ann - Phones` into `Ann` and `phones`."""
    owned = _OWNED.fullmatch(name)
    return (owned[1].strip(), owned[2].strip().casefold()) if owned else ("", name.casefold())
