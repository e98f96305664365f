"""CTM files: `recording channel start duration label`, for many recordings at once."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from phonecnn.corpus.labels.tiers import Span, Track, bad_line, number
from phonecnn.errors import require
from phonecnn.phonetics.folding import is_silence, judge_phone_set
from phonecnn.store.user_text import read_user_text

_WORD_POSITION = re.compile(r"(?<=.)_[BEIS]$")


def read_ctm(path: Path) -> dict[str, list[Track]]:
    """Give each recording's tracks, one per channel, without Kaldi's `_B`, `_I`, `_E`, `_S`."""
    spans: dict[str, dict[str, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for index, line in enumerate(read_user_text(path).split("\n"), 1):
        words = line.split()
        if not words or words[0].startswith((";;", "#")):
            continue
        start, duration = map(number, words[2:4]) if len(words) > 4 else (None, None)
        if start is None or duration is None:
            raise bad_line(path, index, line, "recording channel start duration label")
        label = _WORD_POSITION.sub("", words[4])
        spans[words[0]][words[1]].append(Span(start, start + duration, label))
    names = {name for channels in spans.values() for name in channels}
    if len(names) == 1:
        # Aligners write the same channel on every line, whatever they listened to.
        (only,) = names
        return {key: [Track(channels[only], [])] for key, channels in spans.items()}
    indices = {name: _channel(path, name, first=0 if "0" in names else 1) for name in names}
    return {
        key: [Track(phones, [], "", name, indices[name]) for name, phones in sorted(found.items())]
        for key, found in spans.items()
    }


def _channel(path: Path, name: str, first: int) -> int:
    require(
        re.fullmatch(r"[0-9]{1,3}|[A-Za-z]", name),
        f"{path} names the channel {name!r}. Write channels as 1, 2 or as A, B.",
    )
    return int(name) - first if name.isdecimal() else ord(name.upper()) - ord("A")


def look_like_words(spans: list[Span]) -> bool:
    """Say whether labels are too many, too long to write or too long to say to be phones."""
    speech = [span for span in spans if not is_silence(span.label)]
    counts = Counter(span.label for span in speech)
    if not speech or judge_phone_set(counts) == "arpabet":
        return False
    spelled = sum(bool(re.fullmatch("[A-Za-z']{4,}", label)) for label in counts)
    duration = median(span.end - span.start for span in speech)
    return len(counts) > 1000 or spelled > 0.3 * len(counts) or duration > 0.18
