import shutil
from pathlib import Path

import numpy as np
import pytest
import pytorch_lightning as pl
import torch

import phonecnn
from benchmarks.classifiers import open_runs, read_units
from phonecnn.corpus.audio import read_audio
from phonecnn.data.context import ContextData
from phonecnn.errors import UserError
from phonecnn.layers.units import unit_layers
from phonecnn.models.phone_resnet.model import PhoneResNet
from tests.commands import (
    QUICK,
    ROOT,
    SMALL_CORPUS,
    assert_same_weights,
    checkpoint,
    finish,
    metrics,
    rows,
    start,
    train,
)

SMALL = [
    "model=phone_resnet",
    *SMALL_CORPUS,
    *QUICK,
    "callbacks=none",
    "model.channels=[4,4,16,16]",
    "model.adamw_lr=0.02",
    "data.batch_size=32",
    "trainer.max_epochs=4",
]


class Interrupt(pl.Callback):
    """Fails in the third epoch, unless `mark` shows that it has."""

    def __init__(self, mark):
        self.mark = Path(mark)

    def on_train_batch_start(self, trainer, model, batch, index):
        if (trainer.current_epoch, index) == (2, 1) and not self.mark.exists():
            self.mark.touch()
            raise UserError("Interrupted")


class Recorder(pl.Callback):
    """Saves what each rank trained on and how it validated."""

    def __init__(self):
        self.seen = {"sizes": [], "rates": [], "draws": [], "val": []}

    def on_train_batch_end(self, trainer, model, outputs, batch, index):
        self.seen["sizes"].append(len(batch.labels))
        self.seen["rates"].append(trainer.optimizers[0].param_groups[0]["lr"])
        ahead = torch.Generator().set_state(torch.get_rng_state())
        self.seen["draws"].append(torch.rand((), generator=ahead).item())

    def on_train_epoch_end(self, trainer, model):
        self.seen["val"].append(trainer.callback_metrics["val/loss"].item())
        torch.save(self.seen, Path(trainer.default_root_dir) / f"rank-{trainer.global_rank}")


RECORDER = "+callbacks.mine._target_=tests.models.phone_resnet.test_model.Recorder"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("resnet") / "run", *SMALL, RECORDER)


@pytest.fixture(scope="module")
def data():
    data = ContextData(synthetic_speakers=6, synthetic_utterances=2)
    data.setup()
    return data


def test_it_learns_and_labels_recordings_as_the_test_did(run, data, monkeypatch):
    monkeypatch.setattr("phonecnn.models.classifier._INTERVALS_AT_ONCE", 7)
    model, items, labels = phonecnn.load(run), data.items["test"], []
    for index in np.unique(items.utterance):
        spans = items.spans[items.utterance == index]
        labels += model.label_intervals(items.utterances[index].audio, spans / 16_000)
    scored_as = np.array(model.classes.scored_as)
    assert labels == list(scored_as[model(items.read(np.arange(len(items)))).argmax(1)])
    accuracy = np.mean(labels == scored_as[items.label])
    assert accuracy == pytest.approx(metrics(run)["test/accuracy"])
    assert accuracy > 2 * np.bincount(items.label).max() / len(items)


def test_intervals_may_have_any_length_but_need_their_recording(run):
    model, wave = phonecnn.load(run), np.zeros(160_000, dtype=np.float32)
    labels = model.label_intervals(wave, [(0, 10), (0, 0.001), (9.999, 10)], 16_000)
    assert len(labels) == 3 and set(labels) <= set(model.classes.scored)
    assert model.label_intervals(wave, [], 16_000) == []
    for method in (model.label, model.probabilities):
        with pytest.raises(UserError, match="label_intervals"):
            method(wave[:1600], 16_000)


def test_locate_gives_the_samples_that_the_window_holds(run, data):
    model = phonecnn.load(run)
    wave = model.front_end.levelled(read_audio(data.corpus.utterances[0].audio)[:16_000])
    origin, first, last = model.form.locate(8003, 9000)
    direct = model.front_end.spectrogram(torch.from_numpy(wave[first:last]))
    stored = model.form.stored(wave, np.array([[8003, 9000]]))[0, 0]
    assert origin == first
    assert (direct - stored).std(1).max() < 1e-4  # In a recording of 1 s, the mean is one vector.


def test_batches_are_full_and_the_rate_rises_then_falls_to_zero(run):
    seen = torch.load(run / "rank-0")
    assert seen["sizes"] == [32] * 4 * int(np.ceil(metrics(run)["data/train_items"] / 32))
    done = (np.arange(len(seen["rates"])) + 0.5) / len(seen["rates"])
    np.testing.assert_allclose(seen["rates"], np.interp(done, [0, 0.05, 1], [0, 0.02, 0]))


def test_a_resumed_run_equals_an_uninterrupted_one(run, tmp_path):
    stop = [RECORDER.replace("Recorder", "Interrupt"), f"+callbacks.mine.mark={tmp_path}/mark"]
    with pytest.raises(UserError, match="Interrupted"):
        train(tmp_path / "run", *SMALL, *stop)
    assert checkpoint(tmp_path / "run")["epoch"] == 1
    assert_same_weights(train(tmp_path / "run", *SMALL, *stop), run)
    assert metrics(tmp_path / "run") == metrics(run)


def test_a_finished_schedule_is_not_extended(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "copy")
    with pytest.raises(UserError, match="planned_epochs"):
        train(copy, *SMALL, RECORDER, "trainer.max_epochs=5")


@pytest.mark.parametrize(("frames", "blocks"), [(32, [1, 1, 1]), (9, [0, 2, 0])])
def test_every_convolution_has_a_receptive_field(frames, blocks, data):
    front_end = ContextData(frames=frames, synthetic_speakers=6, synthetic_utterances=2).front_end
    model = PhoneResNet(front_end, data.classes, blocks=blocks)
    layers = unit_layers(model.network, model.input_shape)
    assert len(layers) == 4 + 2 * sum(blocks)
    assert all(layer.fields and "norm" in layer.module for layer in layers)


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ({"channels": [8, 8]}, "model.channels"),
        ({"blocks": [1, -1, 1]}, "model.blocks"),
        ({"warp": 2}, "model.warp"),
        ({"lr": "fast"}, "model.lr"),
        ({"planned_epochs": None}, "trainer.max_epochs"),
    ],
)
def test_a_bad_setting_is_named(setting, named, data):
    with pytest.raises(UserError, match=named):
        PhoneResNet(data.front_end, data.classes, **setting)


def test_runs_are_compared_on_the_items_that_both_take(run, tiny_run):
    (thesis, short), (model, items) = open_runs([tiny_run, run])
    assert len(items) == metrics(tiny_run)["data/test_items"] < metrics(run)["data/test_items"]
    assert (items.spans == short.spans).all() and (items.utterance == short.utterance).all()
    logits, _ = read_units(thesis, thesis.network, short)
    hits = thesis.classes.fold[logits.argmax(1)] == thesis.classes.fold[short.label]
    assert hits.mean() == pytest.approx(metrics(tiny_run)["test/accuracy"])
    stem = model.network.stem(model.inputs(items.read(np.arange(5)))).detach()
    responses = read_units(model, model.network, items)[1]["stem.conv"]
    np.testing.assert_allclose(responses[:5], stem[..., 16].amax(2), atol=1e-5)


@pytest.mark.slow
def test_its_default_analyses_run(tmp_path):
    options = [each for each in SMALL if each != "callbacks=none"]
    train(tmp_path, *options, "model.channels=[2,2,4,4]", "callbacks.deconvnet.max_cards=4")
    layers = [row["layer"] for row in rows(tmp_path / "tables" / "selectivity.csv")]
    assert layers == ["stem.conv", "local.conv", "spectral.conv", "temporal.conv"]
    assert list((tmp_path / "audio").rglob("*.wav"))


@pytest.mark.slow
def test_two_ranks_draw_apart_and_validate_alike(tmp_path, data):
    ddp = ["trainer.devices=2", "trainer.strategy=ddp", "trainer.max_epochs=2"]
    finish(start(*SMALL[:-1], *ddp, RECORDER, f"output_dir={tmp_path}", cwd=ROOT))
    one, other = (torch.load(tmp_path / f"rank-{rank}") for rank in (0, 1))
    assert set(one["sizes"] + other["sizes"]) == {16}
    assert len(set(one["draws"] + other["draws"])) == 2 * len(one["draws"])
    assert one["val"] == other["val"]
    model = phonecnn.load(tmp_path, "last")
    val = data.items["val"]
    logits = model(val.read(np.arange(len(val))))
    loss = torch.nn.functional.cross_entropy(logits, torch.from_numpy(val.label))
    assert loss.item() == pytest.approx(one["val"][-1], rel=1e-5)
