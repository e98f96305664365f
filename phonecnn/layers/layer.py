"""A place in a network whose values can be read and edited."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from phonecnn.errors import require
from phonecnn.layers.fields import Fields
from phonecnn.layers.timing import Timing

Edit = Callable[[Tensor], Tensor]
"""Maps a layer's frames, (items, frames, units), to those that the network goes on with."""


@dataclass(frozen=True)
class Layer:
    """The output of a `module`, or with `before` its input.

    `kind` is "conv", "dense", "pool", "relu" or "other". `shape` is that of one item: its units,
    then any rows and frames. `time_axis` is None for a layer without frames. A tensor that is not
    `batched` belongs to one recording, and all its other axes are units. `timing` places the frames
    in the audio, and `fields` in the rows and frames of a spectrogram. `rectified` says that a ReLU
    comes next, so that a unit fires only above zero.
    """

    name: str
    module: str
    before: bool = False
    kind: str = "other"
    shape: tuple[int, ...] = ()
    time_axis: int | None = None
    batched: bool = True
    timing: Timing | None = None
    fields: Fields | None = None
    parameters: int = 0
    rectified: bool = False

    def __str__(self) -> str:
        return f"{'input' if self.before else 'output'} of {self.module}"

    @property
    def units(self) -> int:
        return self.shape[0]

    def frames(self, values: Tensor) -> Tensor:
        """Give its tensor as (items, frames, units). A channel counts once for each row."""
        ordered = self._time_second(values)
        return ordered.reshape(*ordered.shape[:2], -1)

    def upright(self, values: Tensor) -> Tensor:
        """Give a convolution's tensor as (items, units, rows, frames)."""
        return self.frames(values).mT.unflatten(1, self.shape[:2])

    def edited(self, values: Tensor, edit: Edit) -> Tensor:
        """Give a copy of its tensor, with the frames that the edit makes of it."""
        frames, result = self.frames(values).clone(), values.clone()
        shape, changed = frames.shape, edit(frames)
        require(
            isinstance(changed, Tensor) and changed.shape == shape,
            f"The edit of the layer {self.name!r} must give a tensor of the shape that it gets, "
            f"which is {tuple(shape)}: items, frames and units.",
        )
        ordered = self._time_second(result)
        ordered.copy_(changed.reshape(ordered.shape))
        return result

    def _time_second(self, values: Tensor) -> Tensor:
        if self.time_axis is None:
            return values[:, None]
        if self.batched:
            return values.movedim(self.time_axis, 1)
        return values.movedim(self.time_axis, 0)[None]


def layer_names(names: Any, known: Collection[str], option: str = "layers") -> list[str]:
    """Give the `known` layers that a user's list names, in their own order. None names them all."""
    if names is None:
        return list(known)
    require(isinstance(names, list | tuple) and names, f"{option} is a list, as in {option}=[a,b].")
    wanted = [str(name) for name in names]  # A hub model's may come as numbers.
    for name in wanted:
        require(name in known, f"There is no layer {name!r}. The layers are: {', '.join(known)}.")
    return [name for name in known if name in wanted]
