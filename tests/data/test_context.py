import pickle
from dataclasses import replace

import numpy as np
import pytorch_lightning as pl
import torch

from phonecnn.corpus.audio import read_audio
from phonecnn.data.context import LOG_MEL, ContextData
from phonecnn.features.context import cut_windows, recording_frames


def unprepared(**options):
    return ContextData(synthetic_speakers=6, synthetic_utterances=2, **options)


def prepared(**options):
    data = unprepared(**options)
    data.setup()
    return data


def frames_of(data, utterance):
    return recording_frames(data.front_end, read_audio(utterance.audio))


def test_every_segment_is_an_item_made_of_its_own_recording_alone():
    data = prepared(frames=100)
    intervals = sum(len(each.intervals) for each in data.corpus.utterances)
    assert sum(map(len, data.items.values())) == intervals
    for items in data.items.values():
        for index in np.unique(items.utterance):
            chosen = np.flatnonzero(items.utterance == index)
            frames = frames_of(data, items.utterances[index])
            read = items.read(chosen)
            assert torch.equal(read, cut_windows(data.front_end, frames, items.spans[chosen]))
            assert not read[0, 0, :, 0].any() and not read[-1, 0, :, -1].any()
    assert torch.equal(pickle.loads(pickle.dumps(items)).read(chosen), read)


def test_the_cache_holds_each_frame_once_whatever_the_window():
    narrow, wide = prepared(frames=8), prepared(frames=64)
    path = narrow.items["train"].store.path
    assert path == wide.items["train"].store.path
    hops = sum(np.ceil(each.num_samples / 160) for each in wide.corpus.utterances)
    assert np.load(path).shape == (hops, 40)


def test_the_scale_is_that_of_the_training_speakers():
    data = prepared()
    own = [
        frames_of(data, each)[start // 160 : int(np.ceil(end / 160))]
        for each in data.corpus.utterances
        if each.speaker in data.splits.train
        for start, end, _ in each.intervals
    ]
    torch.testing.assert_close(data.front_end.scale, torch.cat(own).square().mean().sqrt())


def test_speakers_of_one_recording_share_its_frames_and_are_pointed_out():
    plain, data = prepared(), unprepared()
    utterances = data.corpus.utterances
    host = next(each for each in utterances if each.speaker in data.splits.train)
    guest = replace(host, id="guest", speaker=data.splits.test[0], intervals=host.intervals[:3])
    data.corpus = replace(data.corpus, utterances=(*utterances, guest), fingerprint="interview")
    data.setup()
    items = data.items["test"]
    assert len(np.load(items.store.path)) == len(np.load(plain.items["test"].store.path))
    expected = cut_windows(data.front_end, frames_of(data, host), items.spans[-3:])
    assert torch.equal(items.read(np.arange(len(items))[-3:]), expected)
    assert "share 1 of the recordings" in data.notes[-1]
    assert not any("share" in note for note in plain.notes)


def test_training_frames_carry_the_labels_of_training_speakers_alone():
    data = unprepared(batch_size=2, frames=64)
    host, *others = sorted(data.corpus.utterances, key=lambda u: u.speaker not in data.splits.train)
    guest = replace(host, id="guest", speaker=data.splits.test[0], intervals=host.intervals[1::2])
    host = replace(host, intervals=host.intervals[::2])
    data.corpus = replace(data.corpus, utterances=(host, guest, *others), fingerprint="turns")
    data.setup()
    data.trainer = pl.Trainer(accelerator="cpu", logger=False)
    chosen = np.arange(len(host.intervals))
    stored = data.train_dataloader().items.read(chosen)
    assert torch.equal(stored[:, :2], data.items["train"].read(chosen))
    for (start, end, _), item in zip(host.intervals, stored, strict=True):
        centres = ((start + end) // 320 - 32 + np.arange(64)) * 160 + 80
        expected = np.full(64, -1)
        for first, last, label in host.intervals:
            expected[(first <= centres) & (centres < last)] = data.classes.labels.index(label)
        assert (item[2].numpy() == expected).all()


def test_without_a_hop_frames_are_10_ms_apart():
    assert unprepared(features=replace(LOG_MEL, hop=None)).front_end.hop == 160
