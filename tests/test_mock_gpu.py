"""Every model and analysis keeps its tensors on the right device, checked without a GPU."""

import pytest
import torch

from tests.any_models import BRIEF, OWN, analyze, blank_figures, save_tiny  # noqa: F401
from tests.commands import SMALL_CORPUS, metrics, train
from tests.mock_gpu import MockGpu
from tests.test_gpu import JOBS, ON_GPU, PHONES

pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture
def gpu(monkeypatch):
    with MockGpu(monkeypatch) as mock:
        yield mock


def test_the_mock_refuses_what_cuda_refuses(gpu):
    here, there = torch.ones(2), torch.ones(2, device="cuda")
    assert (there[:1] * torch.tensor(2)).is_cuda and here.to(there).is_cuda
    assert there.cpu().numpy().sum() == 2 and here.is_cpu
    for fault in (lambda: here + there, there.numpy, lambda: here[there.long()]):
        with pytest.raises((RuntimeError, TypeError), match=r"GPU|both devices"):
            fault()


@pytest.mark.slow
@pytest.mark.parametrize("job", JOBS)
def test_a_model_trains_resumes_and_is_analysed(tmp_path, gpu, job):
    epochs = metrics(train(tmp_path / "run", *ON_GPU, *JOBS[job]))["train/epochs"]
    if job != "phone_resnet":
        train(tmp_path / "run", *ON_GPU, *JOBS[job], f"trainer.max_epochs={epochs + 1}")
    assert gpu.operations
    gpu.operations = 0
    options = [*BRIEF, "analyses.ablation.draws=2", "trainer.accelerator=cuda", "cache=false"]
    analyze(tmp_path / "analysis", f"source={tmp_path / 'run'}", *options, corpus=[])
    assert gpu.operations


@pytest.mark.slow
@pytest.mark.parametrize("option", ["callbacks.deconvnet.every_n_epochs=2", "callbacks=kl"])
def test_callbacks_follow_the_training(tmp_path, gpu, option):
    train(tmp_path, *ON_GPU, *PHONES, option)
    assert gpu.operations


@pytest.mark.slow
@pytest.mark.parametrize("source", ["own", "wav2vec2", "wavlm", "whisper"])
def test_another_model_is_analysed(tmp_path, gpu, source):
    model = OWN if source == "own" else [f"source=hf:{save_tiny(source, tmp_path / 'model')}"]
    options = [*model, *BRIEF, "trainer.accelerator=cuda", "cache=false"]
    analyze(tmp_path / "analysis", *options, corpus=SMALL_CORPUS)
    assert gpu.operations
