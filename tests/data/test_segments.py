import pickle

import numpy as np
import pytest
import soundfile
import torch

from phonecnn.data.segments import SegmentData
from phonecnn.errors import UserError
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings


def write_speaker(root, speaker, phones, level=0.1):
    """Write noise, labelled with (phone, samples) pairs in TIMIT's format."""
    folder = root / speaker
    folder.mkdir(exist_ok=True)
    ends = np.cumsum([samples for _, samples in phones])
    noise = np.random.default_rng(sum(speaker.encode())).normal(0, level, ends[-1])
    soundfile.write(folder / "one.wav", noise, 16000)
    lines = [f"{end - n} {end} {phone}\n" for (phone, n), end in zip(phones, ends, strict=True)]
    (folder / "one.phn").write_text("".join(lines))


@pytest.fixture
def root(tmp_path):
    write_speaker(tmp_path, "first", [("iy" if n % 2 else "s", 100 * n) for n in range(1, 21)])
    write_speaker(tmp_path, "second", [("iy", 800), ("s", 1900), ("s", 1901), ("m", 500)])
    return tmp_path


def prepared(root, **options):
    data = SegmentData(root=str(root), test_speakers=["second"], val_speakers=[], **options)
    data.setup()
    return data


def test_the_longest_twentieth_of_training_sets_the_limit_for_every_split(root):
    data = prepared(root)
    assert (data.front_end.longest, data.front_end.hop) == (1900, 110)
    assert len(data.items["train"]) == 19
    assert np.diff(data.items["test"].spans).ravel().tolist() == [800, 1900]
    assert [each.count for each in data.left_out if "Longer" in each.reason] == [2]


def test_a_class_that_training_lacks_is_left_out_and_named(root):
    data = prepared(root)
    assert data.classes.labels == ["iy", "s"]
    (missing,) = [each for each in data.left_out if "data.test_speakers" in each.reason]
    assert missing.examples == ("m (1)",)


def test_training_inputs_have_no_mean_and_unit_variance(root):
    data = prepared(root)
    inputs = data.front_end.normalise(data.items["train"].read(np.arange(19)))
    assert inputs.shape == (19, 1, 201, 16)
    assert inputs.mean(0).abs().max() < 1e-5
    assert inputs.var(correction=0).item() == pytest.approx(1, abs=1e-4)


def test_held_out_speakers_change_nothing_that_is_fitted(root):
    before = prepared(root)
    write_speaker(root, "second", [("iy", 700), ("s", 9000)], level=0.3)
    after = prepared(root)
    assert after.front_end.describe() == before.front_end.describe()
    torch.testing.assert_close(after.front_end.state_dict(), before.front_end.state_dict())
    assert np.diff(after.items["test"].spans).ravel().tolist() == [700]


def test_features_are_computed_again_only_for_other_settings_or_audio(root, monkeypatch):
    prepared(root)
    monkeypatch.setattr(FrontEnd, "segments", lambda *_: 1 / 0)
    prepared(root, seed=5, batch_size=3)
    with pytest.raises(ZeroDivisionError):
        prepared(root, features=FeatureSettings(compression="linear"))
    write_speaker(root, "second", [("iy", 800), ("s", 1900), ("s", 1901), ("m", 500)], level=0.2)
    with pytest.raises(ZeroDivisionError):
        prepared(root)


def test_a_pickled_data_module_refers_to_its_rows_and_does_not_copy_them(root):
    items = prepared(root).items["train"]
    assert len(pickle.dumps(items)) < 20_000
    first = np.arange(3)
    assert torch.equal(pickle.loads(pickle.dumps(items)).read(first), items.read(first))


def test_a_hop_that_would_cut_segments_is_refused(root):
    with pytest.raises(UserError, match="at least 110"):
        prepared(root, features=FeatureSettings(hop=50))
