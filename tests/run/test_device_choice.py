import pytest
import torch

from phonecnn.errors import UserError
from phonecnn.run.devices import choose_device, device_name
from phonecnn.run.job import cluster
from phonecnn.stats.whitening import principal_axes
from phonecnn.store.run_folder import RunFolder
from tests.commands import TINY, train
from tests.mock_gpu import MockGpu


@pytest.fixture
def broken_gpu(monkeypatch):
    ones = torch.ones

    def without_kernels(*args, device=None, **options):
        if device is not None and torch.device(device).type == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available\nMore advice.")
        return ones(*args, device=device, **options)

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch, "ones", without_kernels)


def test_a_gpu_that_cannot_run_is_named_and_one_device_takes_the_cpu(broken_gpu, capsys):
    assert choose_device("auto").type == "cpu"
    assert "no kernel image" in capsys.readouterr().out


@pytest.mark.parametrize("asked", ["trainer.accelerator=cuda", "trainer.devices=4"])
def test_a_gpu_that_was_asked_for_and_cannot_run_is_refused(
    broken_gpu, monkeypatch, tmp_path, asked
):
    monkeypatch.setattr(cluster, "ranks_are_started", lambda: True)  # So the job stays in here.
    with pytest.raises(UserError, match="no kernel image"):
        train(tmp_path, *TINY, "trainer.accelerator=auto", asked)


def test_several_devices_without_a_gpu_are_announced(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert device_name(choose_device("auto", several=True), 4) == "4 x CPU"
    assert "There is no GPU" in capsys.readouterr().out
    with pytest.raises(UserError, match="There is no GPU"):
        choose_device("cuda")


def test_a_gpu_that_runs_is_taken(monkeypatch):
    with MockGpu(monkeypatch):
        assert device_name(choose_device("auto", index=3)) == "Mock GPU"


def test_the_device_is_recorded(tiny_run):
    assert RunFolder(tiny_run).read_config()["provenance"]["device"] == "CPU"


def test_principal_axes_are_drawn_on_the_cpu(monkeypatch):
    seen, pca = [], torch.pca_lowrank
    monkeypatch.setattr(torch, "pca_lowrank", lambda x, **k: seen.append(x.is_cpu) or pca(x, **k))
    with MockGpu(monkeypatch):
        assert principal_axes(torch.randn(20, 8).cuda(), 2).is_cuda
    assert seen == [True]


def test_only_srun_starts_ranks(monkeypatch):
    monkeypatch.setenv("SLURM_JOB_NAME", "job")
    monkeypatch.setenv("SLURM_NTASKS", "4")
    assert not cluster.ranks_are_started()
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    assert cluster.ranks_are_started()
