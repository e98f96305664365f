"""The device that a job runs on, and its name for the console and the record."""

import torch

from phonecnn.errors import require, require_choice
from phonecnn.progress import console

ACCELERATORS = ("auto", "cpu", "cuda", "gpu")


def choose_device(accelerator: str, index: int = 0, several: bool = False) -> torch.device:
    """Give a GPU that can run, or else the CPU. `index` counts around the machine's GPUs.

    Lightning's own choice on a Mac is MPS, which has no float64. `several` says that the job
    asks for more than one device.
    """
    require_choice("trainer.accelerator", accelerator, ACCELERATORS)
    if accelerator == "cpu":
        return torch.device("cpu")
    if not (count := torch.cuda.device_count()):
        require(accelerator == "auto", "There is no GPU. Leave out trainer.accelerator.")
        if several:
            console.print("There is no GPU, so each of trainer.devices is a process on the CPU.")
        return torch.device("cpu")
    gpu = torch.device("cuda", index % count)
    if not (fault := _fault(gpu)):
        return gpu
    problem = f"torch {torch.__version__} cannot run on {gpu}: {fault}"
    require(
        accelerator == "auto" and not several,
        f"{problem}\nInstall a torch that fits the card and its driver, or give "
        "trainer.accelerator=cpu.",
    )
    console.print(f"{problem}\nThe job runs on the CPU.")
    return torch.device("cpu")


def device_name(device: torch.device, count: int = 1) -> str:
    """Give a name such as "CPU" or "4 x NVIDIA H100"."""
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()
    return name if count == 1 else f"{count} x {name}"


def _fault(gpu: torch.device) -> str | None:
    """Try a kernel. torch counts a card that it has no kernels for, or whose driver is too old."""
    try:
        (torch.ones(2, device=gpu) + 1).sum().item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None
