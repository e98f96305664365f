from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.fft import dct

from phonecnn.corpus.audio import read_audio
from phonecnn.corpus.records import Interval
from phonecnn.data.frames import FrameData
from phonecnn.errors import UserError
from tests.autoencoders import small_data


def with_intervals(*intervals):
    data = FrameData(synthetic_speakers=6, synthetic_utterances=2)
    utterances = tuple(replace(each, intervals=intervals) for each in data.corpus.utterances)
    data.corpus = replace(data.corpus, utterances=utterances, fingerprint=str(intervals))
    data.setup()
    return data


def test_a_frame_is_the_mfcc_around_its_centre_minus_the_mean_of_the_labelled_ones():
    # Centres lie at 200, 360, 520 and so on. None is in "t", and two are in the gap after "aa".
    data = with_intervals(
        Interval(0, 3240, "s"),
        Interval(3240, 3600, "aa"),
        Interval(3890, 3990, "t"),
        Interval(3990, 4300, "s"),
    )
    items = data.items["test"]
    chosen = np.flatnonzero(items.utterance == items.utterance[0])
    assert [data.classes.labels[i] for i in items.label[chosen]] == [*"s" * 19, *["aa"] * 3, *"ss"]
    assert items.spans[chosen[19]].tolist() == [3240, 3600]
    assert (data.left_out[-1].count, data.left_out[-1].unit) == (12, "segments")

    audio = data.front_end.levelled(read_audio(items.utterances[items.utterance[0]].audio))
    windows = [audio[160 * n :][:400] * np.hanning(401)[:400] for n in [*range(22), 24, 25]]
    bands = np.abs(np.fft.rfft(windows, 512)) ** 2 @ data.front_end.bank.numpy()
    expected = dct(np.log(bands + 1e-6), norm="ortho")[:, :13]
    np.testing.assert_allclose(items.read(chosen), expected - expected.mean(0), atol=2e-3)


def test_labels_that_hold_no_frame_are_refused():
    with pytest.raises(UserError, match="No frame lies"):
        with_intervals(Interval(0, 50, "s"), Interval(50, 150, "aa"))


def test_training_takes_one_fixed_draw_of_the_training_speakers_frames():
    data = small_data()
    items, frames = data.items["train"], data.training_frames()
    assert frames.shape == (256, 13)
    assert torch.equal(frames, small_data().training_frames())
    assert not torch.equal(frames, small_data(seed=1).training_frames())
    assert np.isin(frames[:, 0], items.read(np.arange(len(items)))[:, 0]).all()
    assert len(small_data(max_frames=None).training_frames()) == len(items)
