import numpy as np
import pytest

from phonecnn.corpus.synthesis.rendering import HOP
from phonecnn.corpus.synthesis.sounds import WORDS
from phonecnn.corpus.synthesis.speaking import (
    sound_of,
    speak,
    vot_continuum,
    vowel,
    vowel_continuum,
)
from phonecnn.corpus.synthesis.voices import Voice, make_voice


def lpc_formants(wave):
    """The three lowest sharp resonances by robust LPC, whose fit the harmonics do not pull on."""
    frames = np.lib.stride_tricks.sliding_window_view(wave.astype(float), 17)[:, ::-1]
    now, past = frames[:, 0], np.column_stack([frames[:, 1:], np.ones(len(frames))])
    weights = np.ones(len(now))
    for _ in range(8):
        fit = np.linalg.lstsq(past * weights[:, None], now * weights)[0]
        weights = 1 / np.sqrt(np.abs(now - past @ fit) + 1e-4)
    roots = np.roots([1, *-fit[:-1]])
    hertz = np.angle(roots[np.abs(roots) > 0.92]) * 16000 / (2 * np.pi)
    return np.sort(hertz[hertz > 100])[:3]


def middle(speech, index):
    start, end, _ = speech.intervals[index]
    return speech.wave[start + (end - start) // 3 : end - (end - start) // 3]


def formants_at(speech, sample):
    return speech.formants[round(sample / HOP)]


def rms(wave):
    return np.sqrt(np.mean(wave**2))


@pytest.mark.parametrize("label", ["iy", "ih", "eh", "ae", "aa", "ao", "ah", "uw"])
@pytest.mark.parametrize("voice", [Voice(100, 17.5), Voice(120, 15)])
def test_vowels_in_context_have_their_stated_formants(label, voice):
    speech = speak(["sil", "d", label, "m", "sil"], voice, seed=3)
    start, end, _ = speech.intervals[2]
    stated = formants_at(speech, (start + end) // 2)
    np.testing.assert_allclose(stated, sound_of(label, voice).formants, rtol=0.1)
    np.testing.assert_allclose(lpc_formants(middle(speech, 2)), stated, rtol=0.02, atol=35)


@pytest.mark.parametrize("pitch", [80, 125, 200])
def test_a_steady_vowel_has_its_pitch_and_formants(pitch):
    wave = vowel((600, 1400, 2600), Voice(pitch), duration=0.2).wave[800:]
    lags = np.correlate(wave, wave, "full")[len(wave) - 1 :]
    assert 16000 / (50 + lags[50:300].argmax()) == pytest.approx(pitch, rel=0.01)
    np.testing.assert_allclose(lpc_formants(wave), (600, 1400, 2600), rtol=0.03)


def test_neighbours_pull_on_a_vowels_edge():
    after_w, after_y = (speak([glide, "aa"], Voice(), variation=0) for glide in "wy")
    edge = after_w.intervals[1].start + 80
    assert formants_at(after_y, edge)[1] - formants_at(after_w, edge)[1] > 400


def test_fricatives_lie_in_their_band_and_inside_their_boundaries():
    for label, centre in (("s", 5800), ("sh", 3200)):
        speech = speak(["sil", label, "sil"], Voice(), variation=0)
        start, end, _ = speech.intervals[1]
        power = np.abs(np.fft.rfft(speech.wave, 16000)) ** 2
        assert np.average(np.arange(8001), weights=power) == pytest.approx(centre, rel=0.05)
        outside = np.concatenate([speech.wave[:start], speech.wave[end:]])
        assert rms(speech.wave[start:end]) > 30 * rms(outside)


def test_voice_onset_time_is_as_asked():
    onsets = [0.01, 0.03, 0.06]
    for onset, speech in zip(onsets, vot_continuum("t", onsets, Voice(200)), strict=True):
        release = np.argmax(np.abs(speech.wave) > 0.003)
        spectrum = np.fft.rfft(speech.wave)
        spectrum[np.fft.rfftfreq(len(speech.wave), 1 / 16000) > 1200] = 0
        low = np.abs(np.fft.irfft(spectrum))
        voiced = np.argmax(low > 0.35 * low.max())
        assert (voiced - release) / 16000 == pytest.approx(onset, abs=0.006)
        assert [interval.label for interval in speech.intervals] == ["sil", "t", "aa", "sil"]


def test_a_continuums_aspiration_lies_where_that_of_real_speech_does():
    # Half of the long releases of p in a sample of TIMIT have centroids of 980 to 1,920 Hz.
    for voice in map(make_voice, range(4)):
        (speech,) = vot_continuum("p", [0.06], voice)
        end = speech.intervals[1].end
        power = np.abs(np.fft.rfft(speech.wave[end - 800 : end - 40] * np.hanning(760), 16000)) ** 2
        assert 980 < np.average(np.arange(8001), weights=power) < 1920


def test_late_voicing_finds_the_formants_already_in_place():
    early, late = vot_continuum("p", [0.005, 0.06], Voice(), after="ah")
    assert [x.label for x in late.intervals] == ["sil", "ah", "p", "aa", "sil"]
    first, second = (formants_at(x, x.intervals[2].end)[0] for x in (early, late))
    assert first < 400 and second == 740


def test_a_negative_onset_voices_the_closure():
    lead, lag = vot_continuum("b", [-0.05, 0.01], Voice())
    assert rms(middle(lead, 1)) > 10 * rms(middle(lag, 1))


def test_a_vowel_continuum_moves_steadily():
    steps = vowel_continuum("iy", "aa", 5, Voice(100))
    f1, f2, _ = np.array([lpc_formants(step.wave[400:]) for step in steps]).T
    assert (np.diff(f1) > 0).all() and (np.diff(f2) < 0).all()
    np.testing.assert_allclose(f2[[0, -1]], (2280, 1120), rtol=0.03)


def test_words_vary_by_seed_and_never_clip():
    for index, word in enumerate(["yes", "no", "up", "down", "left", "right", "on", "off", "go"]):
        first, again, other = (speak(WORDS[word], make_voice(index), s).wave for s in (0, 0, 1))
        assert np.array_equal(first, again) and not np.array_equal(first, other)
        assert 0.05 < np.abs(first).max() < 1
