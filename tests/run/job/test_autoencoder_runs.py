from itertools import product

import numpy as np
import pytest
import torch

import phonecnn
from phonecnn.analyses.kl.report.section import METRICS
from phonecnn.errors import UserError
from phonecnn.models.autoencoders.base import Autoencoder
from phonecnn.phonetics.classes import BROAD_CLASSES
from tests.autoencoders import SMALL, SPARSE, TANH, small_data
from tests.commands import (
    REFERENCE_SPLIT,
    assert_same_weights,
    finish,
    metrics,
    rows,
    start,
    train,
)
from tests.wandb_files import offline_runs


@pytest.fixture(scope="module")
def sparse_run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("sparse") / "run", *SPARSE, "logger=wandb")


def test_the_kl_table_has_every_stage_epoch_member_and_class(sparse_run):
    table, found = rows(sparse_run / "tables" / "kl.csv"), metrics(sparse_run)
    assert list(table[0])[:5] == ["stage", "epoch", "member", "class", "kl"]
    moments = dict.fromkeys(f"{row['stage']}:{row['epoch']}" for row in table)
    assert list(moments) == ["1:0", "1:1", "1:2", "2:2", "2:3", "2:4"]
    assert found.keys() >= {"kl/vowels", "kl_accuracy/vowels_vs_plosives"}
    for name, (column, prefix) in product({row["class"] for row in table}, METRICS.items()):
        last = [row[column] for row in table if (row["epoch"], row["class"]) == ("4", name)]
        if f"{prefix}/{name}" in found:
            assert found[f"{prefix}/{name}"] == pytest.approx(np.mean(list(map(float, last))))
        else:
            assert last == [""] * 3


def test_wandb_gets_the_kl_of_each_epoch_and_the_figures(sparse_run):
    (run,) = offline_runs(sparse_run)
    assert sum("kl/vowels" in row and "train/loss" in row for row in run.history) == 4
    assert any("kl_curves" in name for name in run.files)


def test_a_loaded_model_gives_the_tested_variance_from_audio(sparse_run):
    model, items = phonecnn.load(sparse_run), small_data().items["test"]
    files = [items.utterances[index].audio for index in np.unique(items.utterance)]
    frames = torch.cat([model.frames(file) for file in files])
    outputs = torch.cat([model.reconstruct(file) for file in files], dim=1)
    explained = 1 - (outputs - frames).square().mean() / frames.var(0, correction=0).mean()
    assert float(explained) == pytest.approx(metrics(sparse_run)["test/explained_variance"], 1e-5)
    assert model.encode(files[0]).shape == (3, len(model.frames(files[0])), 5)
    with pytest.raises(UserError, match="shorter than one frame"):
        model.encode(np.zeros(100, dtype=np.float32), 16_000)


def test_a_run_stopped_in_each_stage_and_between_them_ends_the_same(
    sparse_run, tmp_path, monkeypatch
):
    step, stops = Autoencoder.training_step, [1, 2, 3]

    def stopping(model, batch, index):
        if stops and (model.current_epoch, index) == (stops[0], 3):
            raise UserError(f"Stopped in epoch {stops.pop(0)}.")
        return step(model, batch, index)

    monkeypatch.setattr(Autoencoder, "training_step", stopping)
    for _ in range(3):
        with pytest.raises(UserError, match="Stopped"):
            train(tmp_path, *SPARSE)
    assert metrics(train(tmp_path, *SPARSE)) == metrics(sparse_run)
    assert_same_weights(tmp_path, sparse_run)
    for table in ("kl.csv", "learning_curves.csv"):
        assert rows(tmp_path / "tables" / table) == rows(sparse_run / "tables" / table)
    with pytest.raises(UserError, match=r"model\.planned_epochs: 4 there, 6 now"):
        train(tmp_path, *SPARSE, "trainer.max_epochs=6")


def test_a_collapsed_bottleneck_fails_its_run_with_the_reason(tmp_path):
    with pytest.raises(UserError, match="collapsed in 3 of 3 members"):
        train(tmp_path, *SMALL, "model=sparse_ae", "model.l2=1e6", "callbacks=none")
    assert not (tmp_path / "metrics.json").exists()
    assert "collapsed" in (tmp_path / "report.html").read_text("utf-8")


def test_a_sweep_over_widths_ends_with_one_table_and_figure(tmp_path):
    train(tmp_path, *TANH, "model.n_h=3,2", multirun=True)
    narrow, wide = rows(tmp_path / "tables" / "widths.csv")
    (job,) = tmp_path.glob("*n_h-2")
    assert (narrow["n_h"], wide["n_h"]) == ("2", "3")
    assert float(narrow["pca_explained_variance"]) < float(wide["pca_explained_variance"])
    pairs = rows(job / "tables" / "morph_pairs.csv")
    assert len(pairs) == 6
    for key in ("matched_r", "linear_r", "tanh_r", "safe_fraction"):
        mean = np.mean([float(pair[key]) for pair in pairs if pair[key]])
        assert float(narrow[key]) == metrics(job)[f"morph/{key}"] == pytest.approx(mean)
    assert (tmp_path / "figures" / "widths.png").exists()


def assert_like(folder, reference):
    """Sums are rounded in another order, and conjugate gradient magnifies that as it goes."""
    assert_same_weights(folder, reference, tolerance=1e-4)
    assert metrics(folder) == pytest.approx(metrics(reference), rel=1e-3)


@pytest.mark.slow
def test_two_devices_split_the_members_and_give_the_same_result(sparse_run, tmp_path):
    finish(start(*SPARSE, "trainer.devices=2", "trainer.strategy=ddp", f"output_dir={tmp_path}"))
    assert_like(tmp_path, sparse_run)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("model", [SPARSE, TANH])
def test_a_gpu_gives_the_cpus_result(tmp_path, model):
    on_gpu = train(tmp_path / "gpu", *model, "trainer.accelerator=cuda")
    assert_like(on_gpu, train(tmp_path / "cpu", *model))


@pytest.mark.slow
@pytest.mark.parametrize("model", ["sparse_ae", "tanh_ae"])
def test_on_real_speech_both_models_come_close_to_pca(real_speech, tmp_path, model):
    corpus = [f"data.root={real_speech / 'mini-librispeech'}", *REFERENCE_SPLIT]
    few = ["model.members=3", "data.max_frames=4096", "logger=none", "report.dpi=40"]
    found = metrics(train(tmp_path, f"model={model}", *corpus, *few))
    assert found["test/explained_variance"] >= 0.95 * found["test/pca_explained_variance"]
    if model == "tanh_ae":
        assert found["morph/tanh_r"] >= 0.96 > found["morph/matched_r"]
    else:
        assert all(found[f"kl_accuracy/{name}"] > 0.5 for name in BROAD_CLASSES)
        assert found["kl_accuracy/vowels"] > found["kl_accuracy/nasals"] and found["kl/vowels"] > 2
        assert "zh (86)" in (tmp_path / "report.html").read_text("utf-8")
