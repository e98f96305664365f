import numpy as np
import pytest

from benchmarks.alignment import boundary_errors
from phonecnn.corpus.alignment.aligning import align_corpus
from phonecnn.corpus.alignment.decoding import place_phones
from phonecnn.corpus.alignment.dictionary import load_dictionary
from phonecnn.corpus.alignment.fit import misfit, tiers_of
from phonecnn.corpus.alignment.words import words_of
from phonecnn.corpus.audio import read_audio
from phonecnn.corpus.reading import read_corpus

pytestmark = pytest.mark.slow


def words(*utterances):
    text = " ".join(word.label for each in utterances for word in each.words)
    return words_of(text, load_dictionary())


def test_boundaries_agree_with_timit(real_speech, tmp_path):
    assert align_corpus(real_speech / "timit-sample", tmp_path, workers=1).aligned == 160
    errors, total = boundary_errors(real_speech / "timit-sample", tmp_path)
    assert len(errors) > total / 2
    assert np.median(errors) <= 15 and np.mean(errors <= 20) >= 0.7


def test_a_long_recording_is_aligned_as_its_parts_are(real_speech):
    parts = read_corpus(real_speech / "librispeech-mfa").utterances[:4]
    wave, said = np.concatenate([read_audio(each.audio) for each in parts]), words(*parts)
    assert len(wave) > 45 * 16000
    placed = place_phones(wave, said)
    assert not misfit(placed, said, 1.0)
    offsets = np.cumsum([0, *(each.num_samples for each in parts[:-1])])
    expected = [at + w.start for at, each in zip(offsets, parts, strict=True) for w in each.words]
    found = [word.start for word in tiers_of(placed, said, len(wave))["words"]]
    assert np.quantile(np.abs(np.subtract(found, expected)), 0.9) < 0.05 * 16000


def test_swapped_and_truncated_transcripts_are_refused(real_speech):
    first, second = read_corpus(real_speech / "librispeech-mfa").utterances[:2]
    wave = read_audio(first.audio)
    for wrong in (words(second), words(first)[:-6], words(first)[6:], words(first, second)):
        assert misfit(place_phones(wave, wrong), wrong, 1.0)
