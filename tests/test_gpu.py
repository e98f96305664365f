"""Every model and its analyses on a GPU. These are skipped without one."""

import shutil

import pytest
import torch

from phonecnn.models.optim.replay import Replay
from phonecnn.store.run_folder import RunFolder
from tests.any_models import BRIEF, FAMILIES, OWN, analyze, save_tiny
from tests.commands import QUICK, SMALL_CORPUS, assert_same_weights, metrics, rows, train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

ON_GPU = [*SMALL_CORPUS, *QUICK, "trainer.accelerator=cuda", "trainer.max_epochs=4"]
PHONES = ["data.per_class=20", "model.dropout=0.5"]
MEMBERS = "model.members=3"
JOBS = {
    "phone_cnn": PHONES,
    "phone_cnn_both": [*PHONES, "model/design=both"],
    "keyword_cnn": ["model=keyword_cnn", "data.batch_size=16", "model.lr_drop_step=12"],
    "sparse_ae": ["model=sparse_ae", MEMBERS, "trainer.max_epochs=20", "model.planned_epochs=20"],
    "tanh_ae": ["model=tanh_ae", MEMBERS, "trainer.max_epochs=8"],
    "tanh_ae_adam": [
        "model=tanh_ae",
        MEMBERS,
        "model.optimizer=adam",
        "data.batch_size=256",
        "trainer.max_epochs=8",
    ],
    "phone_resnet": ["model=phone_resnet", "model.planned_epochs=4"],
}


@pytest.mark.parametrize("job", JOBS)
def test_a_run_with_its_analyses_equals_a_resumed_one_without_them(tmp_path, job):
    whole, parts = train(tmp_path / "whole", *ON_GPU, *JOBS[job]), tmp_path / "parts"
    epochs = metrics(whole)["train/epochs"]
    for reach in (epochs - 1, epochs):
        train(parts, *ON_GPU, *JOBS[job], "callbacks=none", f"trainer.max_epochs={reach}")
    assert_same_weights(whole, parts)


@pytest.mark.parametrize("job", [job for job in JOBS if job != "phone_resnet"])
def test_replayed_steps_resume_exactly_and_equal_lightnings_own(tmp_path, job, monkeypatch):
    replays, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: replays.append(replay(graph)))
    options = [*ON_GPU, *JOBS[job], "callbacks=none", "model.cuda_graph=true"]
    replayed, parts = train(tmp_path / "replayed", *options), tmp_path / "parts"
    assert replays
    train(parts, *options, f"trainer.max_epochs={metrics(replayed)['train/epochs'] - 1}")
    assert_same_weights(replayed, train(parts, *options))
    replays.clear()
    for module in ("classifier", "autoencoders.base"):
        monkeypatch.setattr(f"phonecnn.models.{module}.Replay", lambda step: None)
    plain = train(tmp_path / "plain", *options)
    assert not replays
    assert_same_weights(replayed, plain)
    assert rows(replayed / "tables/learning_curves.csv") == rows(
        plain / "tables/learning_curves.csv"
    )


def test_each_replay_draws_new_random_numbers():
    drawn, seen = torch.zeros((), device="cuda"), set()
    replay = Replay(lambda: drawn.copy_(torch.rand((), device="cuda")))
    for _ in range(5):
        replay()
        seen.add(drawn.item())
    assert len(seen) == 5


@pytest.mark.parametrize("job", ["phone_cnn", "keyword_cnn"])
@pytest.mark.parametrize("devices", [("cpu", "cuda"), ("cuda", "cpu")])
def test_a_run_moves_between_devices_and_scores_the_same(tmp_path, job, devices):
    options = [*ON_GPU, *JOBS[job], "callbacks=none"]
    first = train(tmp_path / "first", *options, f"trainer.accelerator={devices[0]}")
    moved = RunFolder(shutil.copytree(first, tmp_path / "moved"))
    config = moved.read_config()
    config["trainer"]["accelerator"] = devices[1]
    moved.write_config(config)
    moved.metrics_file.unlink()
    options.append(f"trainer.accelerator={devices[1]}")
    assert metrics(train(moved.path, *options)) == metrics(first)
    assert metrics(train(moved.path, *options, "trainer.max_epochs=5"))["train/epochs"] == 5


def test_a_corpus_too_large_for_the_gpu_streams_to_the_same_weights(tmp_path, monkeypatch):
    resident = train(tmp_path / "resident", *ON_GPU, *PHONES, "callbacks=none")
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (1000, 1000))
    assert_same_weights(train(tmp_path / "streamed", *ON_GPU, *PHONES, "callbacks=none"), resident)


@pytest.mark.parametrize(
    "option",
    [
        "trainer.precision=bf16-mixed",
        "trainer.precision=16-mixed",
        "trainer.gradient_clip_val=1",
        "callbacks.deconvnet.every_n_epochs=2",
        "callbacks=kl",
    ],
)
def test_other_settings_still_learn(tmp_path, option):
    curve = rows(train(tmp_path, *ON_GPU, *PHONES, option) / "tables/learning_curves.csv")
    assert float(curve[-1]["train/loss"]) < float(curve[0]["train/loss"])


@pytest.mark.parametrize("job", ["keyword_cnn", "phone_resnet"])
def test_float16_ends_near_the_loss_of_float32(tmp_path, job):
    options = [*ON_GPU, *JOBS[job], "callbacks=none"]
    full, half = (
        metrics(train(tmp_path / precision, *options, f"trainer.precision={precision}"))
        for precision in ("32-true", "16-mixed")
    )
    assert half["val/loss"] == pytest.approx(full["val/loss"], rel=0.2)


@pytest.mark.parametrize(
    ("devices", "strategy"), [(1, "ddp"), (1, "ddp_spawn"), (2, "ddp"), (2, "ddp_spawn")]
)
def test_ddp_takes_the_steps_of_one_device(tmp_path, devices, strategy):
    """One device is enough to go through NCCL."""
    if devices > torch.cuda.device_count():
        pytest.skip(f"needs {devices} GPUs")
    options = [*ON_GPU, *PHONES, "callbacks=none", "model.dropout=0", "model.eps=1"]
    ranks = [f"trainer.devices={devices}", f"trainer.strategy={strategy}"]
    shared = train(tmp_path / "shared", *options, *ranks)
    assert_same_weights(shared, train(tmp_path / "alone", *options), tolerance=1e-3)
    assert torch.cuda.get_device_name() in RunFolder(shared).read_config()["provenance"]["device"]


def test_ddp_resumes_exactly_in_float16(tmp_path):
    options = [*ON_GPU, *PHONES, "callbacks=none", "trainer.precision=16-mixed"]
    options += ["trainer.strategy=ddp", f"trainer.devices={min(torch.cuda.device_count(), 2)}"]
    train(tmp_path / "parts", *options, "trainer.max_epochs=2")
    assert_same_weights(train(tmp_path / "parts", *options), train(tmp_path / "whole", *options))


@pytest.mark.parametrize("source", ["own", *FAMILIES, "phone_cnn", "keyword_cnn", "phone_resnet"])
def test_an_analysis_on_a_gpu_agrees_with_one_on_a_cpu(tmp_path, source):
    options = [*OWN, *SMALL_CORPUS]
    if source in FAMILIES:
        options = [f"source=hf:{save_tiny(source, tmp_path / 'model')}", *SMALL_CORPUS]
    elif source in JOBS:
        run = train(tmp_path / "run", *ON_GPU, *JOBS[source], "callbacks=none")
        options = [f"source={run}", "analyses.ablation.draws=2"]
    options += [*BRIEF, "cache=false"]
    on_cpu, on_gpu = (
        metrics(analyze(tmp_path / device, *options, f"trainer.accelerator={device}", corpus=[]))
        for device in ("cpu", "cuda")
    )
    # The corpus is small, so one phone that falls the other way moves a score by a hundredth.
    assert on_gpu == pytest.approx(on_cpu, rel=0.02, abs=0.02)
