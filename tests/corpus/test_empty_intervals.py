import numpy as np
import pytest

from phonecnn.corpus.reading import read_corpus
from tests.corpus.sounds import save
from tests.corpus.trees import left_out, textgrid, write

QUIET, FAINT, LOUD = 0.001, 0.005, 0.1


def read(root, parts, words=(), gain=1, hum=0):
    """Read a recording of (seconds, rms, label) parts, and give the labels that are kept."""
    ends = np.cumsum([seconds for seconds, _, _ in parts]).round(3).tolist()
    rows = [(a, b, part[2]) for a, b, part in zip([0, *ends], ends, parts, strict=False)]
    for seed, who in enumerate(("ann", "bob")):
        rng = np.random.default_rng(seed)
        wave = np.concatenate([rng.normal(0, rms, round(16000 * s)) for s, rms, _ in parts])
        save(root / who / "1.wav", gain * wave + hum * np.sin(np.arange(len(wave)) / 51))
        tiers = [("words", list(words)), ("phones", rows)]
        write(root / who / "1.TextGrid", textgrid(tiers, end=ends[-1]))
    corpus = read_corpus(root)
    return [each.label for each in corpus.utterances[0].intervals], left_out(corpus)


@pytest.mark.parametrize("gain", [1, 0.01])
def test_in_a_partly_labelled_tier_only_long_quiet_intervals_are_silence(tmp_path, gain):
    parts = [(0.3, QUIET, ""), (0.2, LOUD, "aa"), (0.08, FAINT, ""), (0.2, LOUD, "iy")]
    labels, omitted = read(tmp_path, [*parts, (1, LOUD, "")], gain=gain)
    assert labels == ["sil", "aa", "iy"]
    assert omitted == {"empty intervals that may hold speech": 4}


@pytest.mark.parametrize("pause", [QUIET, 0.03])
def test_an_aligners_pauses_are_silence_even_in_noise(tmp_path, pause):
    parts = [(0.5, pause, ""), (0.3, LOUD, "aa"), (0.05, pause, ""), (0.3, LOUD, "iy")]
    assert read(tmp_path, parts) == (["sil", "aa", "sil", "iy"], {})


def test_a_bleep_does_not_make_the_speech_look_quiet(tmp_path):
    assert read(tmp_path, [(0.3, LOUD, "aa"), (0.3, 3, "spn"), (1, LOUD, "")])[0] == ["aa"]


def test_hum_is_not_speech(tmp_path):
    assert read(tmp_path, [(0.5, QUIET, ""), (0.3, LOUD, "aa")], hum=0.3)[0] == ["sil", "aa"]


def test_an_empty_interval_inside_a_word_is_no_silence(tmp_path):
    parts = [(0.3, QUIET, ""), (0.2, LOUD, "aa"), (0.1, FAINT, "")]
    assert read(tmp_path, parts, words=[(0.3, 0.6, "off")])[0] == ["sil", "aa"]
