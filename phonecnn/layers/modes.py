"""The state of torch and of a network during an analysis, which is put back afterwards."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch
from torch import nn
from torch.backends import cuda, cudnn, mkldnn

from phonecnn.seeding import seeded


@contextmanager
def analysing(network: nn.Module, seed: int, purpose: str) -> Iterator[None]:
    """Set all that an analysis's numbers could otherwise take from its caller."""
    with (
        torch.inference_mode(False),
        evaluating(network),
        full_precision(),
        seeded(seed, purpose),
    ):
        yield


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Put every module in eval mode, and afterwards each back in the mode that it had."""
    modes = [(module, module.training) for module in network.modules()]
    if any(training for _, training in modes):
        network.eval()
    try:
        yield
    finally:
        for module, training in modes:  # Parents come first, and set their parts too.
            if module.training != training:
                module.train(training)  # More than a flag: an adapter may unmerge its weights.


@contextmanager
def full_precision(in_cudnn: bool = True) -> Iterator[None]:
    """Compute float32 as float32, so that a GPU agrees with a CPU. Training leaves out cuDNN.

    torch has older and newer switches for this, and raises on reading an older one that the newer
    contradict. So both are set.
    """
    backends: Any = mkldnn
    switches = [cuda.matmul, backends.matmul, backends.conv, backends.rnn]
    backends = cudnn
    switches += [backends.conv, backends.rnn] if in_cudnn else []
    with ExitStack() as undo:
        for switch in switches:
            undo.callback(_restore_precision, switch, switch.fp32_precision)
        with suppress(RuntimeError):
            undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            torch.set_float32_matmul_precision("highest")
        if in_cudnn:
            undo.enter_context(cudnn_flags(deterministic=True, benchmark=False))
            with suppress(RuntimeError):
                undo.enter_context(cudnn_flags(allow_tf32=False))
        for switch in switches:
            switch.fp32_precision = "ieee"
        for device in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
            undo.enter_context(torch.autocast(device, enabled=False))
        yield


@contextmanager
def cudnn_flags(**flags: bool) -> Iterator[None]:
    """Set these flags alone. torch's own context also reads those of precision, and may raise."""
    with ExitStack() as undo:
        for name, value in flags.items():
            undo.callback(setattr, cudnn, name, getattr(cudnn, name))
            setattr(cudnn, name, value)
        yield


def _restore_precision(switch: Any, value: str) -> None:
    switch.fp32_precision = "none"  # It then follows torch's general setting, as it may have done.
    if switch.fp32_precision != value:
        switch.fp32_precision = value
