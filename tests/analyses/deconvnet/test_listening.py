import numpy as np
import pytest
import soundfile

from phonecnn.analyses.deconvnet.listening import CONTEXT, projected_part, read_clip
from phonecnn.analyses.selectivity.covariates import loudness_and_duration
from phonecnn.corpus.records import Utterance
from phonecnn.data.classes import Classes
from phonecnn.data.items import Items
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from phonecnn.models.phone_cnn.model import PhoneCNN

TIME = np.arange(8000) / 16000
LOW, HIGH = (0.3 * np.sin(2 * np.pi * hz * TIME) for hz in (500, 3000))


@pytest.fixture
def utterance(tmp_path):
    soundfile.write(tmp_path / "a.wav", LOW + HIGH, 16000, subtype="FLOAT")
    return Utterance("a", "someone", tmp_path / "a.wav", 8000, ())


@pytest.mark.parametrize("settings", [{}, {"kind": "mel", "bands": 64}])
def test_only_the_projected_band_and_time_are_kept_with_their_phase(utterance, settings):
    front_end = FrontEnd(FeatureSettings(hop=200, **settings), 3256)
    model = PhoneCNN(front_end, Classes.found_in("ab", "other", True), dense=[])
    clip = read_clip(utterance, "absolute", *model.form.locate(3000, 5400))
    projection = -1.0 * np.outer(abs(front_end.row_centres - 3000) < 400, np.arange(16) >= 8)
    part = np.pad(projected_part(clip, projection, front_end), (3000 - CONTEXT, 0))
    # The input's later half starts in the middle of the segment, at sample 4200.
    np.testing.assert_allclose(part[4450:5250], HIGH[4450:5250], atol=0.01)
    assert abs(part[:3950]).max() < 0.01 and abs(part[5600:]).max() < 0.01


def test_loudness_and_duration(utterance):
    spans = np.array([[0, 1600], [4000, 4800]])
    items = Items((utterance,), np.zeros(2, int), spans, None, None, None)
    expected = [[10 * np.log10(0.09), np.log(800)], [10 * np.log10(0.09), np.log(1600)]]
    found = loudness_and_duration(items, np.array([1, 0]), "absolute")
    np.testing.assert_allclose(found, expected, 1e-4)


def test_a_clip_lasts_as_long_as_its_word_and_is_as_loud_as_the_model_hears_it(tmp_path):
    utterances = []
    for name, gain, lasts in (("a", 1, 3200), ("b", 0.1, 3200), ("c", 1, 6400)):
        wave = gain * LOW * (np.arange(8000) < lasts)
        soundfile.write(tmp_path / f"{name}.wav", wave, 16000, subtype="FLOAT")
        utterances.append(Utterance(name, "someone", tmp_path / f"{name}.wav", 8000, ()))
    items = Items(tuple(utterances), np.arange(3), np.tile([0, 8000], (3, 1)), None, None, None)
    found = loudness_and_duration(items, np.arange(3), "relative", clips=True)
    assert np.exp(found[:, 1]) == pytest.approx([3200, 3200, 6400])
    assert found[0, 0] == pytest.approx(found[1, 0], abs=0.01)
