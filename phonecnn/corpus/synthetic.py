"""The built-in corpus: synthetic voices that read lists of words."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from phonecnn.corpus.labels.textgrid_writing import textgrid_text
from phonecnn.corpus.reading import read_corpus
from phonecnn.corpus.records import SAMPLE_RATE, Corpus, Interval
from phonecnn.corpus.synthesis.sounds import SOUNDS, WORDS
from phonecnn.corpus.synthesis.speaking import speak
from phonecnn.corpus.synthesis.voices import Voice, make_voice
from phonecnn.errors import require_count
from phonecnn.progress import track
from phonecnn.seeding import derive_seed, generator
from phonecnn.store.cache import cached_folder

# Raise this when the synthesiser's output changes, or caches keep the old speech.
_VERSION = 2
_SECONDS = 2.7


def synthetic_corpus(speakers: int = 14, utterances: int = 8, seed: int = 0) -> Corpus:
    """Give `utterances` of about 3 s for each of `speakers` voices, made once and then cached.

    Speaker `voice01` is `make_voice(0, seed)`. Four utterances hold every word and phone.
    """
    require_count("The number of synthetic speakers", speakers)
    require_count("The number of synthetic utterances", utterances)

    def build(folder: Path) -> None:
        for index in track(range(speakers), "Synthesising speech"):
            name, voice = f"voice{index + 1:02d}", make_voice(index, seed)
            words = _endless_words(generator(seed, "words", index))
            (folder / name).mkdir()
            for number in range(utterances):
                path = folder / name / f"{name}_{number + 1:03d}.wav"
                _write(path, words, voice, derive_seed(seed, "utterance", index, number))

    key = {"version": _VERSION, "speakers": speakers, "utterances": utterances, "seed": seed}
    corpus = read_corpus(cached_folder("synthetic", key, build), speaker_pattern="^([^/]+)/")
    note = "The speech is synthetic, and each speaker is one voice of the built-in synthesiser."
    return replace(corpus, synthetic=True, notes=(note,))


def _endless_words(rng: np.random.Generator) -> Iterator[str]:
    while True:
        yield from rng.permutation(list(WORDS)).tolist()


def _write(path: Path, words: Iterator[str], voice: Voice, seed: int) -> None:
    phones, starts = ["sil"], []
    while sum(SOUNDS[phone].duration for phone in phones) < _SECONDS:
        starts.append((len(phones), word := next(words)))
        phones += WORDS[word]
    speech = speak([*phones, "sil"], voice, seed)
    spoken = [
        Interval(speech.intervals[i].start, speech.intervals[i + len(WORDS[word]) - 1].end, word)
        for i, word in starts
    ]
    soundfile.write(path, speech.wave, SAMPLE_RATE, subtype="PCM_16")
    text = textgrid_text({"words": spoken, "phones": speech.intervals}, len(speech.wave))
    path.with_suffix(".TextGrid").write_text(text, encoding="utf-8")
