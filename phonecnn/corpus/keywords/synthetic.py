"""The built-in clips: synthetic voices that say the ten commands and two other words."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

from phonecnn.corpus.keywords.fields import COMMANDS
from phonecnn.corpus.keywords.names import NOISE
from phonecnn.corpus.keywords.reading import ClipFolder, read_clips
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.corpus.synthesis.sounds import WORDS
from phonecnn.corpus.synthesis.speaking import speak
from phonecnn.corpus.synthesis.voices import make_voice
from phonecnn.progress import track
from phonecnn.seeding import derive_seed, generator
from phonecnn.store.cache import cached_folder

# Raise this when the synthesiser's output changes, or caches keep the old speech.
_VERSION = 1
_WORDS = (*COMMANDS, "sheep", "mouse")


def synthetic_clips(speakers: int = 24, takes: int = 3) -> ClipFolder:
    """Give `takes` clips of each word by each of `speakers` voices, made once and then cached."""

    def build(folder: Path) -> None:
        for name in (*_WORDS, NOISE):
            (folder / name).mkdir()
        for index in track(range(speakers), "Synthesising speech"):
            for word, take in product(_WORDS, range(takes)):
                seed = derive_seed(0, "clip", index, word, take)
                speech = speak(["sil", *WORDS[word], "sil"], make_voice(index), seed)
                path = folder / word / f"voice{index + 1:02d}_{take}.wav"
                soundfile.write(path, speech.wave, SAMPLE_RATE, subtype="PCM_16")
        white = generator(0, "noise").normal(0, 0.03, 20 * SAMPLE_RATE)
        for name, wave in (("hiss", white), ("rumble", np.convolve(white[::-1], np.ones(16) / 8))):
            soundfile.write(folder / NOISE / f"{name}.wav", wave, SAMPLE_RATE, subtype="PCM_16")

    key = {"version": _VERSION, "speakers": speakers, "takes": takes}
    clips = read_clips(cached_folder("synthetic-clips", key, build), speaker_pattern=r"voice\d+")
    note = "The speech is synthetic, and each speaker is one voice of the built-in synthesiser."
    return replace(clips, corpus=replace(clips.corpus, synthetic=True, notes=(note,)))
