"""The stretches of audio that are followed: some of the corpus, and the user's own files."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from phonecnn.corpus.audio import audio_info, read_audio
from phonecnn.corpus.level import level_of, read_levelled
from phonecnn.corpus.records import SAMPLE_RATE, Interval, Utterance
from phonecnn.errors import require, require_file
from phonecnn.phonetics.folding import SILENCE
from phonecnn.seeding import derive_seed
from phonecnn.subject.subject import Subject

LONGEST_FILE = 30 * SAMPLE_RATE
_SHORTEST_FILE = SAMPLE_RATE // 10
_MARGIN = SAMPLE_RATE // 10
_TRIED = 5


@dataclass(frozen=True)
class Excerpt:
    """Audio as the model gets it (`heard`), and at 16 kHz and the usual level (`samples`).

    The times of `phones` and `words` count from its start. `token` is one of its speaker's, and
    None for audio from outside the corpus.
    """

    title: str
    samples: np.ndarray
    heard: np.ndarray
    phones: tuple[Interval, ...] = ()
    words: tuple[Interval, ...] = ()
    token: int | None = None


def audio_files(named: Any) -> list[Path]:
    """Give the files of `analyses.recordings.files`, or refuse any that is no usable audio."""
    names = named if isinstance(named, list | tuple) else [named] * (named is not None)
    paths = [Path(str(name)).expanduser() for name in names]
    for path in paths:
        require_file("One of analyses.recordings.files", path)
        require(
            audio_info(path).num_samples >= _SHORTEST_FILE,
            f"{path} lasts under {_SHORTEST_FILE / SAMPLE_RATE:g} s. Give a longer recording.",
        )
    return paths


def file_excerpt(subject: Subject, path: Path) -> Excerpt:
    """Take the start of a long file."""
    encoder, length = subject.encoder, audio_info(path).num_samples
    kept, rate = min(length, LONGEST_FILE), encoder.sample_rate
    own = read_audio(path, end=kept * rate // SAMPLE_RATE, rate=rate)
    level = level_of(samples := read_audio(path, end=kept))
    cut = f", the first {kept / SAMPLE_RATE:g} of {length / SAMPLE_RATE:.0f} s" * (kept < length)
    heard = level.remove(own) if encoder.level == "relative" else own
    return Excerpt(f"{path.name}{cut}", level.remove(samples), heard)


def corpus_excerpts(subject: Subject, count: int, seconds: float) -> list[Excerpt]:
    """Take one stretch from each of some scored speakers, whatever the model makes of it."""
    tokens, excerpts = subject.token_arrays, []
    drawn = partial(derive_seed, subject.seed, "recordings")
    scored = subject.folds.scored & tokens.is_speech
    for speaker in sorted(np.unique(tokens.speaker[scored]).tolist(), key=drawn)[:count]:
        own = np.flatnonzero(scored & (tokens.speaker == speaker))
        utterances = sorted((x for x, _ in tokens.by_utterance(own)), key=lambda x: drawn(x.id))
        found = [
            (x, _longest_stretch(x, round(seconds * SAMPLE_RATE))) for x in utterances[:_TRIED]
        ]
        utterance, (start, end) = max(found, key=lambda each: each[1][1] - each[1][0])
        excerpts.append(_excerpt(subject, utterance, start, end, token=int(own[0])))
    return excerpts


def _longest_stretch(utterance: Utterance, most: int) -> tuple[int, int]:
    """Give labelled speech without a gap, since unlabelled audio may be someone else's."""
    runs: list[list[Interval]] = []
    for interval in utterance.intervals:
        if runs and interval.start - runs[-1][-1].end <= _MARGIN:
            runs[-1].append(interval)
        else:
            runs.append([interval])
    speech = ([each for each in run if each.label != SILENCE] for run in runs)
    run = max(filter(None, speech), key=lambda each: each[-1].end - each[0].start)
    start = max(run[0].start - _MARGIN, 0)
    last = min(run[-1].end + _MARGIN, utterance.num_samples)
    if last - start <= most:
        return start, last
    for tier in (utterance.words, run):
        if ends := [each.end for each in tier if start + most // 2 < each.end <= start + most]:
            return start, ends[-1]
    return start, start + most


def _excerpt(subject: Subject, utterance: Utterance, start: int, end: int, token: int) -> Excerpt:
    def inside(tier: tuple[Interval, ...]) -> tuple[Interval, ...]:
        kept = (each for each in tier if each.end > start and each.start < end)
        return tuple(
            Interval(max(x.start, start) - start, min(x.end, end) - start, x.label) for x in kept
        )

    encoder, rate = subject.encoder, subject.encoder.sample_rate
    first, last = (each * rate // SAMPLE_RATE for each in (start, end))
    return Excerpt(
        title=f"Speaker {utterance.speaker}, {utterance.id}, from {start / SAMPLE_RATE:.2f} s",
        samples=read_levelled(utterance, "relative", start, end),
        heard=read_levelled(utterance, encoder.level, first, last, rate),
        phones=inside(utterance.intervals),
        words=inside(utterance.words),
        token=token,
    )
