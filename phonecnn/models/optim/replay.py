"""A whole training step as one CUDA graph, since a small network waits on launches, not on sums."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import pytorch_lightning as pl
import torch
from pytorch_lightning.strategies import SingleDeviceStrategy
from pytorch_lightning.utilities.model_helpers import is_overridden
from torch import Tensor

_SKIPPED_HOOKS = (
    "on_before_zero_grad",
    "on_before_backward",
    "on_after_backward",
    "on_before_optimizer_step",
)


def can_replay(trainer: pl.Trainer) -> bool:
    """Tell whether the trainer is on one GPU and wants nothing done inside the step."""
    return (
        isinstance(trainer.strategy, SingleDeviceStrategy)
        and trainer.strategy.root_device.type == "cuda"
        and trainer.precision in ("32-true", "64-true")
        and trainer.accumulate_grad_batches == 1
        and not trainer.gradient_clip_val
        and not torch.is_anomaly_enabled()
        and not any(
            is_overridden(hook, callback, pl.Callback)
            for callback in trainer.callbacks  # type: ignore[attr-defined]
            for hook in _SKIPPED_HOOKS
        )
    )


@dataclass
class _Recording:
    constants: Hashable
    graph: torch.cuda.CUDAGraph | None = None
    inputs: tuple[Tensor, ...] = ()


class Replay:
    """Runs `step` as it is the first time that it meets a shape, and as a graph from then on.

    `step` must leave its results in tensors that outlive it, and never wait for the device. Random
    numbers come out as they would without the graph. Python values are frozen into a graph, so any
    that may change, such as the learning rate, are passed as `constants`.
    """

    def __init__(self, step: Callable[..., None]) -> None:
        self._step = step
        self._stream = torch.cuda.Stream()
        self._recordings: dict[Hashable, _Recording] = {}

    def __call__(self, *inputs: Tensor, constants: Hashable = ()) -> None:
        shapes = tuple(tensor.shape for tensor in inputs)
        recording = self._recordings.get(shapes)
        if recording is None or recording.constants != constants:
            self._recordings[shapes] = _Recording(constants)
            self._rehearse(inputs)
            return
        if recording.graph is None:
            recording.inputs = tuple(tensor.clone() for tensor in inputs)
            recording.graph = torch.cuda.CUDAGraph()
            # Other threads may go on using the GPU: one writes checkpoints, others are W&B's.
            with torch.cuda.graph(
                recording.graph, stream=self._stream, capture_error_mode="thread_local"
            ):
                self._step(*recording.inputs)
        for fixed, tensor in zip(recording.inputs, inputs, strict=True):
            fixed.copy_(tensor)
        recording.graph.replay()

    def _rehearse(self, inputs: tuple[Tensor, ...]) -> None:
        """Take a real step on the recording stream, so that all that is made lazily gets made."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            self._step(*inputs)
        torch.cuda.current_stream().wait_stream(self._stream)
