"""BAS Partitur files, as MAUS writes them: `MAU: first_sample duration word_index label`."""

import re
from collections import defaultdict
from pathlib import Path

from phonecnn.corpus.labels.reader import Request
from phonecnn.corpus.labels.tiers import Span, Tier, Track, bad_line, number, numbered_lines
from phonecnn.errors import require
from phonecnn.store.user_text import read_user_text

_PHONE_TIERS = ("MAU", "SAP", "PHO")
_HAS_PHONES = re.compile(rf"^\s*(?:{'|'.join(_PHONE_TIERS)}):", re.MULTILINE)
_SEGMENT = re.compile(r"(\d{1,14})\s+(-?\d{1,14})\s+(-?\d+)\S*\s+(.+)")


def has_phone_tier(path: Path) -> bool:
    return bool(_HAS_PHONES.search(read_user_text(path)))


def partitur_tracks(path: Path, request: Request) -> list[Track]:
    lines = defaultdict(list)
    for index, line in numbered_lines(read_user_text(path)):
        key, _, rest = line.partition(":")
        lines[key.strip()].append((index, rest.strip()))
    header = {key: found[0][1] for key, found in lines.items()}
    rate = number(header.get("SAM", "")) or 0
    require(rate > 0, f"{path} has no line such as `SAM: 16000`. Add its sample rate.")
    speaker = "" if header.get("SPN", "").lower() == "unknown" else header.get("SPN", "")
    spelling, voices = (
        {index: " ".join(rest) for _, line in lines[key] if line for index, *rest in [line.split()]}
        for key in ("ORT", "SPK")
    )
    several = len(set(voices.values())) > 1

    tiers: dict[str, list[Span]] = defaultdict(list)
    words: dict[str, dict[str, Span]] = defaultdict(dict)
    for key in _PHONE_TIERS:
        for index, line in lines[key]:
            if not (found := _SEGMENT.fullmatch(line)):
                raise bad_line(path, index, line, "first_sample duration word_index label")
            start, word = int(found[1]), found[3]
            # The duration counts the samples after the first.
            span = Span(start / rate, (start + int(found[2]) + 1) / rate, found[4])
            if several and word not in voices:
                continue
            owner = f"{voices[word]} - " if several else ""
            tiers[owner + key].append(span)
            if key == (request.tier or "MAU").upper() and word in spelling:
                first = words[owner].get(word, span)
                words[owner][word] = Span(first.start, span.end, spelling[word])
    tiers |= {f"{owner}words": list(found.values()) for owner, found in words.items()}
    stated = "" if several else speaker
    return request.choose(path, [Tier(key, spans, None, stated) for key, spans in tiers.items()])
