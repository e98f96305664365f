"""Receptive fields along one axis of the input."""

from typing import NamedTuple


class Field(NamedTuple):
    """Position p of a layer sees the `size` input cells from `start + p * stride` on.

    `start` is negative where the input is padded. A stride that is not whole is rounded down.
    """

    size: int = 1
    stride: float = 1
    start: int = 0

    def through(self, kernel: int, stride: int, padding: int = 0, dilation: int = 1) -> "Field":
        """Give the field after a convolution or a pool, with `padding` cells before the first."""
        return Field(
            size=self.size + round((kernel - 1) * dilation * self.stride),
            stride=self.stride * stride,
            start=self.start - round(padding * self.stride),
        )

    def union(self, other: "Field") -> "Field":
        """Give the field of a sum of two branches."""
        assert self.stride == other.stride
        start = min(self.start, other.start)
        end = max(self.start + self.size, other.start + other.size)
        return Field(end - start, self.stride, start)

    def first(self, position: int) -> int:
        return self.start + int(position * self.stride)

    def cells(self, position: int, extent: int) -> slice:
        """Give the cells that a position sees, of an input with `extent` cells."""
        first = self.first(position)
        return slice(max(first, 0), min(first + self.size, extent))

    def centre(self, position: int) -> float:
        return self.start + position * self.stride + (self.size - 1) / 2


Fields = tuple[Field, Field]
"""Those over a spectrogram's rows and over its frames."""
