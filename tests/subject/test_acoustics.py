import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from phonecnn.corpus.labels.textgrid_writing import textgrid_text
from phonecnn.corpus.records import Interval
from phonecnn.corpus.synthesis.speaking import vowel
from phonecnn.corpus.synthesis.voices import make_voice
from phonecnn.data.tokens import TokenData
from phonecnn.encoders.log_mel import log_mel_encoder
from phonecnn.errors import UserError
from phonecnn.subject import acoustics
from phonecnn.subject.subject import Subject

VOWELS = {"iy": (300, 2250, 3000), "eh": (550, 1800, 2500), "aa": (730, 1100, 2450)}


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """Steady vowels between pauses, and each one's F0, F1, F2, duration and level in dB."""
    root, truth = tmp_path_factory.mktemp("vowels"), []
    for index in range(6):
        voice, waves, intervals = make_voice(index), [], []
        for k, (label, formants) in enumerate([*VOWELS.items()] * 3):
            pitch, hertz = voice.pitch * (0.9 + k / 40), np.array(formants) * voice.scale
            wave = vowel(tuple(hertz), replace(voice, pitch=pitch), 0.1 + k / 50, seed=k).wave
            start = sum(map(len, waves))
            waves += [wave / wave.std() * 10 ** (-k / 20 - 1.5), np.zeros(1600)]
            end = start + len(wave)
            intervals += [Interval(start, end, label), Interval(end, end + 1600, "sil")]
            truth.append([pitch, *hertz[:2], len(wave) / 16000, -k])
        path = root / f"speaker{index}" / "vowels.wav"
        path.parent.mkdir()
        soundfile.write(path, np.concatenate(waves) / (index + 1), 16000, "FLOAT")
        text = textgrid_text({"phones": intervals}, intervals[-1].end)
        path.with_suffix(".TextGrid").write_text(text)
    return root, np.array(truth).T


def measured(root, name):
    data = TokenData(root=str(root))
    data.setup()
    subject = Subject(log_mel_encoder(), data)
    values, speech = subject.target(name).label, subject.token_arrays.is_speech
    assert np.isnan(values[~speech]).all()
    return values[speech]


@pytest.mark.parametrize("piece", [30 * 16000, 16000])
def test_pitch_and_formants_match_the_known_ones(known, piece, monkeypatch, tmp_path):
    pytest.importorskip("parselmouth")
    monkeypatch.setattr(acoustics, "_PIECE", piece)
    monkeypatch.setenv("PHONECNN_CACHE", str(tmp_path))
    root, truth = known
    errors = [abs(measured(root, f"f{k}") / truth[k] - 1) for k in range(3)]
    assert errors[0].max() < 0.01
    # Praat is furthest off for the low F1 of iy, where few harmonics show the peak.
    assert np.median(errors[1]) < 0.05 and (errors[1] * truth[1]).max() < 100
    assert np.median(errors[2]) < 0.02 and errors[2].max() < 0.1


@pytest.mark.parametrize(("index", "ceiling"), [(0, 5000), (1, 5500)])
def test_formants_are_those_that_praat_shows_for_the_file(known, index, ceiling):
    praat, (root, truth) = pytest.importorskip("parselmouth"), known
    sound, own = praat.Sound(str(root / f"speaker{index}" / "vowels.wav")), 9 * index + np.arange(9)
    tracks = praat.praat.call(sound, "To Formant (burg)", 0, 5, ceiling, 0.025, 50)
    middles = np.cumsum(truth[3, own] + 0.1) - 0.1 - truth[3, own] / 2
    for k in (1, 2):
        wanted = [tracks.get_value_at_time(k, at) for at in middles]
        np.testing.assert_allclose(measured(root, f"f{k}")[own], wanted, atol=0.5)


def test_duration_and_intensity_match_and_ignore_a_recordings_gain(known):
    root, truth = known
    np.testing.assert_allclose(measured(root, "duration"), truth[3])
    offsets = measured(root, "intensity") - truth[4]
    assert np.ptp(offsets) < 0.3 and 2 < offsets.mean() < 5


def test_without_praat_its_targets_name_the_extra(known, monkeypatch):
    monkeypatch.setitem(sys.modules, "parselmouth", None)
    with pytest.raises(UserError, match=r"phonecnn\[praat\]"):
        measured(known[0], "f1")
    assert len(measured(known[0], "intensity")) == 54
