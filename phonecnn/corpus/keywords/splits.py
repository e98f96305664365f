"""Speech Commands' own split (Warden 2018), or else a seeded one. Both go by speaker."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from phonecnn.corpus.account import some
from phonecnn.corpus.files import stem_of
from phonecnn.corpus.keywords.names import nohash_speaker
from phonecnn.corpus.keywords.reading import ClipFolder
from phonecnn.corpus.records import Splits
from phonecnn.corpus.splits import split_speakers
from phonecnn.errors import require
from phonecnn.store.user_text import read_user_text

LISTS = ("validation_list.txt", "testing_list.txt")
_NOT_COMPARABLE = "Scores are not comparable with published ones."


def split_clips(
    folder: ClipFolder,
    val_speakers: Sequence[str] | None = None,
    test_speakers: Sequence[str] | None = None,
    seed: int = 0,
) -> Splits:
    """Follow the named speakers, else the two lists, else the hash of `_nohash_` names."""
    corpus, speakers = folder.corpus, set(folder.corpus.speakers)
    has_lists = any((folder.home / name).is_file() for name in LISTS)
    source = "The folder's lists" if has_lists else "Speech Commands' hash of the speakers' names"
    val, test = _listed(folder) if has_lists else _hashed(speakers)
    usable = (has_lists or folder.nohash) and val and test and speakers - val - test
    if usable and test_speakers is None and val_speakers is None:
        parts = (tuple(sorted(part)) for part in (speakers - val - test, val, test))
        return Splits(next(parts), next(parts), next(parts), f"{source} chose the splits.")
    if usable and test_speakers is None:
        named = {name.casefold() for name in val_speakers or ()}
        kept = [name for name in sorted(test) if name.casefold() not in named]
        splits = split_speakers(corpus, val_speakers=val_speakers, test_speakers=kept)
        return replace(splits, method=f"{source} chose the test; validation speakers are as named.")
    splits = split_speakers(
        corpus, val_speakers=val_speakers, test_speakers=test_speakers, seed=seed
    )
    if not (has_lists or folder.nohash):
        return splits
    why = f"{source} would leave a split empty. " if test_speakers is None else ""
    return replace(splits, method=f"{why}{splits.method} {_NOT_COMPARABLE}")


def hashed_split(speaker: str) -> str:
    """Give the split that the data set's README computes from a speaker's code."""
    number = int(hashlib.sha1(speaker.encode(), usedforsecurity=False).hexdigest(), 16)
    percent = number % 2**27 * 100 / (2**27 - 1)
    return "val" if percent < 10 else "test" if percent < 20 else "train"


def _hashed(speakers: set[str]) -> tuple[set[str], set[str]]:
    val, test = ({s for s in speakers if hashed_split(s) == split} for split in ("val", "test"))
    return val, test


def _listed(folder: ClipFolder) -> tuple[set[str], set[str]]:
    """A listed clip takes its speaker along, also where the clip itself is absent."""
    by_clip = {each.id.casefold(): each.speaker for each in folder.corpus.utterances}
    by_name = {speaker.casefold(): speaker for speaker in folder.corpus.speakers}
    found = []
    for path in (folder.home / name for name in LISTS):
        speakers = set()
        lines = read_user_text(path).splitlines() if path.is_file() and path.stat().st_size else []
        for line in lines:
            parts = re.split(r"[/\\]", stem_of(line.strip().casefold()))
            speaker = by_clip.get("/".join(parts[-2:])) or by_name.get(nohash_speaker(parts[-1]))
            if speaker:
                speakers.add(speaker)
        found.append(speakers)
    val, test = found
    require(
        not val & test,
        f"{' and '.join(LISTS)} in {folder.home} both name clips of {some(val & test)}. Keep each "
        "speaker in one list, or remove the lists.",
    )
    return val, test
