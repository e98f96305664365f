"""A keyword network of the user's own: a residual network that convolves over time alone."""

from itertools import pairwise

from torch import Tensor, nn


class Block(nn.Module):
    """Two convolutions around a shortcut. A `stride` of 2 halves the frames."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv1d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        self.norm1 = nn.BatchNorm1d(outputs)
        self.conv2 = nn.Conv1d(outputs, outputs, kernel, 1, kernel // 2, bias=False)
        self.norm2 = nn.BatchNorm1d(outputs)
        self.shortcut = nn.Conv1d(inputs, outputs, 1, stride, bias=False)

    def forward(self, frames: Tensor) -> Tensor:
        hidden = self.norm1(self.conv1(frames)).relu()
        return (self.norm2(self.conv2(hidden)) + self.shortcut(frames)).relu()


class TemporalResNet(nn.Module):
    """The bands are its channels, as in Choi et al. (2019). `width` is the first layer's."""

    def __init__(
        self,
        input_shape: tuple[int, int, int],
        classes: int,
        width: int = 24,
        kernel: int = 9,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        channels, rows, _ = input_shape
        widths = [width * halves // 2 for halves in (2, 3, 4, 6)]
        self.stem = nn.Conv1d(channels * rows, width, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm1d(width)
        self.blocks = nn.Sequential(*(Block(*pair, kernel, 2) for pair in pairwise(widths)))
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(widths[-1], classes)

    def forward(self, spectrograms: Tensor) -> Tensor:
        frames = self.norm(self.stem(spectrograms.flatten(1, 2))).relu()
        return self.output(self.dropout(self.blocks(frames).mean(2)))
