"""Made-up frames with a planted sparse code, and made-up features whose names are known."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from scipy import sparse

from calibration.made_subjects import PHONES, made_tokens
from phonecnn.analyses.dictionary.fitting import Fitter
from phonecnn.analyses.dictionary.labels import Labels, Surroundings
from phonecnn.analyses.dictionary.naming import Coded, Name, name_features
from phonecnn.analyses.dictionary.variance import Spread
from phonecnn.analyses.workplace import Workplace
from phonecnn.data.rows import Rows
from phonecnn.data.tokens import Tokens
from phonecnn.stats.target import Target
from phonecnn.subject.stored_frames import StoredFrames

_FRAMES_A_TOKEN, _RECORDINGS = 3, 4


def planted_code(
    random: np.random.Generator, frames: int, units: int, size: int, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Give frames that each add up about `k` of `size` directions and some noise, and those."""
    directions = random.normal(size=(size, units))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    codes = (random.random((frames, size)) < k / size) * random.uniform(0.5, 2, (frames, size))
    return 3 + codes @ directions + random.normal(0, 0.02, (frames, units)), directions


@contextmanager
def fitter_of(values: np.ndarray, workplace: Workplace | None = None) -> Iterator[Fitter]:
    """Store frames (n, units), each a token of its own."""
    with TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "frames.npy", values.astype(np.float32))
        everything = np.arange(len(values))
        frames = StoredFrames(Rows(path), everything, np.full(len(values), np.nan))
        spread, device = Spread.of(frames, everything), torch.device("cpu")
        yield Fitter("made", frames, everything, spread, device, workplace or Workplace())


@dataclass(frozen=True)
class MadeSpeech:
    """Tokens of three frames each. A phone says much of its neighbour, its word and its pitch.

    Every second speaker has a high voice.
    """

    tokens: Tokens
    around: Surroundings
    token: np.ndarray
    place: np.ndarray

    @classmethod
    def drawn(cls, random: np.random.Generator, each: int = 480) -> "MadeSpeech":
        tokens = made_tokens(random, scored=6, each=each)
        count, names, voices = len(tokens), tokens.classes.scored, tokens.utterances
        recordings = tuple(
            replace(x, audio=Path(f"{x.speaker}-{k}")) for x in voices for k in range(_RECORDINGS)
        )
        utterance = _RECORDINGS * tokens.utterance + random.integers(_RECORDINGS, size=count)
        tokens = replace(tokens, utterances=recordings, utterance=np.sort(utterance))

        def often(usual: np.ndarray, kinds: int) -> np.ndarray:
            return np.where(random.random(count) < 0.6, usual, random.integers(kinds, size=count))

        sides = {
            "before": Target("next", names, often((tokens.phone + 4) % len(PHONES), len(PHONES)))
        }
        word = Target("word", list("ABCD"), often(tokens.phone // 2, 4))
        is_high = tokens.utterance // _RECORDINGS % 2
        pitch = 110 + 5 * tokens.phone + 70 * is_high + random.normal(0, 30, count)
        token = np.arange(count).repeat(_FRAMES_A_TOKEN)
        place = np.tile((np.arange(_FRAMES_A_TOKEN) + 0.5) / _FRAMES_A_TOKEN, count)
        return cls(tokens, Surroundings(sides, {}, word, pitch), token, place)

    @property
    def fitting(self) -> np.ndarray:
        """Mark the frames of the fitting speakers."""
        return self.tokens.split[self.token] == "train"

    @cached_property
    def labels(self) -> Labels:
        split = self.tokens.split
        return Labels(self.tokens, self.around, split == "train", split == "test")

    def is_phone(self, *names: str) -> np.ndarray:
        phones = [self.tokens.classes.scored.index(name) for name in names]
        return np.isin(self.tokens.phone, phones)[self.token]

    def coded(self, values: np.ndarray) -> tuple[Coded, Coded]:
        """Divide features' `values` (frames, features) into the fitted and the held-out."""
        coded = Coded(sparse.csr_array(values.astype(np.float32)), self.token, self.place)
        return coded.only(self.fitting), coded.only(~self.fitting)

    def names(
        self, values: np.ndarray, shuffle: np.random.Generator | None = None
    ) -> list[Name | None]:
        return name_features(self.labels, *self.coded(values), shuffle)

    def meanings(self) -> dict[str, np.ndarray]:
        """Give the frames of one label of each kind, by its name."""
        around, token = self.around, self.token
        assert around.word and around.pitch is not None
        following = np.array(self.tokens.classes.scored)[around.sides["before"].label[token]]
        return {
            "k": self.is_phone("k"),
            "voiceless consonants": self.is_phone("k", "p"),
            "uw before b": self.is_phone("uw") & (following == "b"),
            "vowels before voiceless consonants": self.is_phone(*PHONES[:4])
            & np.isin(following, ["k", "p"]),
            "start of g": self.is_phone("g") & (self.place < 1 / 3),
            "the word “B”": around.word.label[token] == 1,
            "the voice of 02": self.tokens.speaker[token] == "02",
            "pitch under 110 Hz": around.pitch[token] < 110,
        }


def noisy_features(random: np.random.Generator, meant: np.ndarray) -> np.ndarray:
    """Fire in 80% of the frames that are `meant` (frames, features), and in some others."""
    stray = random.random(meant.shape) < 0.1 * meant.mean(0)
    return ((meant & (random.random(meant.shape) < 0.8)) | stray) * random.lognormal(
        size=meant.shape
    )
