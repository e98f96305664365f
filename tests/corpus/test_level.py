import numpy as np
import pytest

from phonecnn.corpus import level
from phonecnn.corpus.level import level_of, levelled, read_levelled
from phonecnn.corpus.records import Utterance
from tests.corpus.sounds import save, sentence

WAVE, _ = sentence(0)


def decibels(wave):
    return 20 * np.log10(level_of(wave.astype(np.float32)).rms / level_of(WAVE).rms)


def test_a_tone_has_its_offset_and_its_rms():
    tone = 0.25 + 0.1 * np.sin(2 * np.pi * 200 * np.arange(16000) / 16000)
    assert level_of(tone) == pytest.approx((0.25, 0.1 / np.sqrt(2)))
    assert levelled(tone, "relative").std() == pytest.approx(0.05)
    assert levelled(tone, "absolute") is tone


@pytest.mark.parametrize("background", [0, 0.0005, 0.005])
def test_minutes_of_pause_do_not_change_the_level(background):
    pause = np.random.default_rng(0).normal(0, background, 16000 * 300)
    assert decibels(np.concatenate([WAVE, pause])) == pytest.approx(0, abs=0.1)


def test_a_few_chosen_sounds_do_not_set_the_level():
    spans = np.array([row[:2] for row in sentence(0)[1] if row[2] == "s"]) * 16000
    assert level_of(WAVE, spans.astype(int)) == level_of(WAVE)


def test_a_bleep_that_touches_the_last_label_changes_nothing():
    spans = (np.array([row[:2] for row in sentence(0)[1]]) * 16000).round().astype(int)
    spans[-1, 1] = end = len(WAVE) // 320 * 320 - 100
    bleeped = np.append(WAVE[:end], np.sin(np.arange(4800) * np.pi / 8))
    assert level_of(bleeped, spans) == pytest.approx(level_of(WAVE[:end], spans))


def test_a_knock_hardly_changes_the_level():
    knocked = WAVE.copy()
    knocked[1000:1600] = 3 * (-1) ** np.arange(600)
    assert decibels(knocked) == pytest.approx(0, abs=0.3)


@pytest.mark.parametrize("samples", [1, 100, 16000])
@pytest.mark.parametrize("offset", [0, 0.1])
def test_digital_silence_stays_silent(samples, offset):
    assert not levelled(np.full(samples, offset, dtype=np.float32), "relative").any()


def test_a_span_is_levelled_as_its_whole_recording(tmp_path, monkeypatch):
    monkeypatch.setattr(level, "_STRETCH", 3200)
    utterance = Utterance("a", "ann", save(tmp_path / "a.wav", WAVE / 9 + 0.1), len(WAVE), ())
    expected = levelled(WAVE, "relative")[500:900]
    np.testing.assert_allclose(read_levelled(utterance, "relative", 500, 900), expected, atol=1e-6)
