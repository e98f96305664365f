"""Noise and silence for each split, so that the test holds no sound that training heard."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from phonecnn.corpus.audio import read_audio
from phonecnn.corpus.keywords.fitting import CLIP, loudest_second
from phonecnn.corpus.keywords.names import SILENCE
from phonecnn.corpus.records import Interval, Utterance
from phonecnn.progress import track
from phonecnn.store.atomic import write_json
from phonecnn.store.cache import cached_folder

MOST_SILENCE_CLIPS = 500
_VERSION = 1
_SHORTEST_OVERLAP = 160


def noise_stretches(noise: Sequence[Utterance], split: str) -> list[Utterance]:
    """Give a split's own part of each recording, as its one interval of a second or more.

    The last tenth tests and the tenth before it validates. Under 3 s, all of it trains.
    """
    stretches = []
    for recording in noise:
        end = recording.num_samples
        held = max(end // 10, CLIP) if end >= 3 * CLIP else 0
        edges = (0, end - 2 * held, end - held, end)
        start, end = edges[("train", "val", "test").index(split) :][:2]
        if end - start >= CLIP:
            stretches.append(replace(recording, intervals=(Interval(start, end, SILENCE),)))
    return stretches


def cut_silence(
    stretches: list[Utterance], count: int, rng: np.random.Generator
) -> list[Utterance]:
    """Cut `count` random seconds, from each stretch in turn."""
    clips = []
    for number in range(count if stretches else 0):
        stretch = stretches[number % len(stretches)]
        first, last, _ = stretch.intervals[0]
        start = int(rng.integers(first, last - CLIP, endpoint=True))
        second = Interval(start, start + CLIP, SILENCE)
        clips.append(replace(stretch, id=f"{stretch.id}#{start}.{number}", intervals=(second,)))
    return clips


def deal_silence(
    clips: Sequence[Utterance], sizes: dict[str, int], fingerprint: str, rng: np.random.Generator
) -> dict[str, list[Utterance]]:
    """Share clips out in proportion to `sizes`, keeping together those that overlap.

    Those of Speech Commands' test archive were cut at random from six recordings, so most do.
    """

    def build(folder: Path) -> None:
        waves = (read_audio(clip.audio, channel=clip.channel) for clip in clips)
        seconds = [wave[slice(*loudest_second(wave))] for wave in waves]
        write_json(folder / "groups.json", overlap_groups(seconds).tolist())

    key = {"version": _VERSION, "corpus": fingerprint, "clips": len(clips)}
    saved = cached_folder("silence", key, build) / "groups.json"
    groups = np.array(json.loads(saved.read_bytes()))
    dealt: dict[str, list[Utterance]] = {split: [] for split, size in sizes.items() if size}
    for group in rng.permutation(np.unique(groups)):
        emptiest = min(dealt, key=lambda split: len(dealt[split]) / sizes[split])
        dealt[emptiest] += compress(clips, groups == group)
    return dealt


def overlap_groups(waves: Sequence[np.ndarray]) -> np.ndarray:
    """Number clips of up to a second, so that those which share a stretch of sound share a number.

    Whitened cross-correlation proposes a lag for each pair, whatever their gains, and the
    correlation of the samples that then overlap decides.
    """
    from scipy import fft
    from scipy.sparse.csgraph import connected_components

    size = 2 * CLIP
    spectra = np.array([fft.rfft(wave.astype(np.float32), size) for wave in waves])
    spectra /= np.abs(spectra) + 1e-12
    linked = np.zeros((len(waves), len(waves)), dtype=bool)
    for i in track(range(len(waves)), "Comparing the silence clips"):
        lags = fft.irfft(spectra[i] * spectra[:i].conj(), size).argmax(1)
        for j, lag in enumerate(lags.tolist()):
            pair = (waves[i][lag:], waves[j]) if lag < CLIP else (waves[i], waves[j][size - lag :])
            linked[i, j] = _start_alike(*pair)
    return connected_components(linked, directed=False)[1]


def _start_alike(one: np.ndarray, other: np.ndarray) -> bool:
    length = min(len(one), len(other))
    if length < _SHORTEST_OVERLAP:
        return False
    # Differences, or any two rumbles would correlate. Rounding blurs the quietest clips.
    one, other = np.diff(one[:length]), np.diff(other[:length])
    return bool(one @ other > 0.5 * np.linalg.norm(one) * np.linalg.norm(other))
