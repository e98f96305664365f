from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch

from phonecnn.data.augmentation import Augmentation
from phonecnn.data.clips import LOG_MEL, ClipData, stored_clip
from tests.corpus.trees import write_audio
from tests.keywords import clips

NAMED = {"val_speakers": ["dan"], "test_speakers": ["eve"]}
AS_RECORDED = replace(LOG_MEL, level="absolute")


def prepared(root, **options):
    data = ClipData(root=str(root), **options)
    data.setup()
    return data


def test_a_short_clip_is_stored_exactly_and_centred(tmp_path):
    data = prepared(clips(tmp_path), features=AS_RECORDED, **NAMED)
    items = data.items["test"]
    (row,) = items.read(np.array([0])).numpy()
    samples, _ = soundfile.read(items.utterances[items.utterance[0]].audio, dtype="int16")
    assert row.dtype == np.int16
    np.testing.assert_array_equal(row, np.pad(samples, 7200))
    assert data.front_end.shape == (40, 98)


def test_a_long_clip_keeps_its_word_in_the_middle():
    waveform = np.zeros(48000, dtype=np.float32)
    waveform[30000:34000] = 0.5
    (row,), (start, end) = stored_clip(waveform, "absolute")
    assert (start, end) == pytest.approx((24000, 40000), abs=1)
    assert np.count_nonzero(row) == 4000


def test_the_mean_and_scale_know_only_the_training_speakers(tmp_path):
    before = prepared(clips(tmp_path), **NAMED).front_end.state_dict()
    write_audio(tmp_path / "yes" / "eve_nohash_0.wav", seconds=1)
    torch.testing.assert_close(prepared(tmp_path, **NAMED).front_end.state_dict(), before)


def test_training_never_hears_the_noise_of_the_held_out_silence(tmp_path):
    for name, seconds in (("long", 12), ("short", 3), ("shorter", 1.5), ("useless", 0.5)):
        write_audio(clips(tmp_path) / "_background_noise_" / f"{name}.wav", seconds)
    data = prepared(tmp_path, features=AS_RECORDED, silence_share=3, **NAMED)
    assert data.classes.labels == ["_silence_", "no", "yes"]
    heard = {}
    for split, items in data.items.items():
        cuts = np.flatnonzero(items.label == 0)
        heard[split] = {
            (items.utterances[items.utterance[cut]].audio.stem, sample)
            for cut in cuts
            for sample in range(*items.spans[cut])
        }
        assert len(cuts) == 3 * (len(items) - len(cuts))
    assert sum(map(len, heard.values())) == len(set.union(*heard.values()))
    added = []
    for name, end in (("long", 153600), ("short", 16000), ("shorter", 24000)):
        added.append(
            soundfile.read(tmp_path / "_background_noise_" / f"{name}.wav", end, dtype="int16")[0]
        )
        assert all(at >= end for own, at in heard["val"] | heard["test"] if own == name)
    np.testing.assert_array_equal(data.augmentation.noise, np.concatenate(added))


def test_shifts_fill_with_zeros_and_reach_both_limits():
    torch.manual_seed(0)
    shift = Augmentation(2, 0.8, 0.1, torch.zeros(0), torch.zeros(0, 2))
    shifted = shift(torch.tensor([[1, 2, 3, 4]], dtype=torch.int16).expand(200, -1))
    expected = {(0, 0, 1, 2), (0, 1, 2, 3), (1, 2, 3, 4), (2, 3, 4, 0), (3, 4, 0, 0)}
    assert set(map(tuple, shifted.tolist())) == expected


def test_noise_has_its_share_and_gain_and_stays_within_a_recording():
    torch.manual_seed(0)
    noise = torch.tensor([1000] * 6 + [-1000] * 5, dtype=torch.int16)
    add = Augmentation(0, 0.8, 0.1, noise, torch.tensor([[0, 3], [6, 2]]))
    waves = add(torch.zeros(4000, 4, dtype=torch.int16))
    assert (waves == waves[:, :1]).all()
    assert (waves[:, 0] != 0).float().mean() == pytest.approx(0.8, abs=0.02)
    assert (waves.min(), waves.max()) == pytest.approx((-100, 100), abs=0.5)


@pytest.mark.slow
def test_the_first_version_is_split_as_its_lists_say(real_speech):
    data = prepared(real_speech / "speech-commands-v1-sample", words="all")
    assert [len(items) for items in data.items.values()] == [205, 44, 51]
    assert len(data.classes.labels) == 30


@pytest.mark.slow
def test_the_test_archive_keeps_every_clip(real_speech):
    data = prepared(real_speech / "speech-commands")
    assert sum(map(len, data.items.values())) == 3722
    assert (len(data.corpus.speakers), len(data.classes.labels)) == (180, 12)
    assert "not comparable" in data.splits.method
