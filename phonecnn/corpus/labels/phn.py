"""TIMIT's .PHN and .WRD files: `first_sample end_sample label`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from phonecnn.corpus.audio import AudioInfo
from phonecnn.corpus.files import File, beside
from phonecnn.corpus.labels.reader import Entry, Request, Search
from phonecnn.corpus.labels.tiers import Span, Track, bad_line, numbered_lines
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.errors import require
from phonecnn.store.user_text import read_user_text


def timit_entries(files: list[File], search: Search) -> Iterator[Entry]:
    words = {beside(file): file.path for file in search.files if file.kind == "wrd"}
    for file in files:
        yield Entry(file, partial(_tracks, file.path, words.get(beside(file))))


def read_timit(path: Path) -> list[Span]:
    """Read a .PHN or .WRD file. Times stay in samples."""
    spans = []
    for index, line in numbered_lines(read_user_text(path)):
        words = line.split()
        if len(words) != 3 or not all(word.isdecimal() and len(word) < 15 for word in words[:2]):
            raise bad_line(path, index, line, "first_sample end_sample label")
        spans.append(Span(int(words[0]), int(words[1]), words[2]))
    return spans


def _tracks(path: Path, word_file: Path | None, request: Request) -> list[Track]:
    phones = read_timit(path)
    words = read_timit(word_file) if word_file and word_file.stat().st_size else []
    rate = _rate(path, phones, request.info)
    return [Track(_in_seconds(phones, rate), _in_seconds(words, rate))]


def _in_seconds(spans: list[Span], rate: int) -> list[Span]:
    return [Span(start / rate, end / rate, label) for start, end, label in spans]


def _rate(path: Path, phones: list[Span], info: AudioInfo) -> int:
    """Give a .PHN file's rate: its audio's, unless that was resampled from TIMIT's 16 kHz."""
    if info.rate == SAMPLE_RATE or not phones:
        return info.rate
    last, seconds = max(span.end for span in phones), info.num_samples / SAMPLE_RATE
    rates = [rate for rate in sorted((info.rate, SAMPLE_RATE)) if last / rate <= seconds * 1.05]
    require(
        len(rates) < 2 or last / rates[0] >= 0.8 * seconds,
        f"{path} ends long before its audio does, so it is unclear whether it counts samples at "
        f"{info.rate} or at {SAMPLE_RATE} Hz. Label the rest, or convert both to {SAMPLE_RATE} Hz.",
    )
    return rates[0] if rates else info.rate
