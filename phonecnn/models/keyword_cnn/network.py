"""The network of TensorFlow's `speech_commands` example, which ten Bosch & Boves (2018) use."""

import warnings
from collections import OrderedDict
from collections.abc import Sequence

from torch import nn

from phonecnn.errors import require, require_count, require_number

# Even kernels are the paper's, and the copy that torch warns of is small.
warnings.filterwarnings("ignore", message="Using padding='same' with even kernel")


class _FirstConvolution(nn.Conv2d):
    """Filters that start small, so that training and not the start decides their shape."""

    def __init__(self, filters: int, kernel: tuple[int, int], init_sd: float) -> None:
        self.init_sd = init_sd
        super().__init__(1, filters, kernel, padding="same")

    def reset_parameters(self) -> None:
        super().reset_parameters()
        assert self.bias is not None
        nn.init.normal_(self.weight, std=self.init_sd)
        nn.init.zeros_(self.bias)


def keyword_network(
    input_shape: tuple[int, int],
    outputs: int,
    widths: tuple[int, int],
    kernels: Sequence[Sequence[int]],
    dropout: float,
    init_sd: float,
) -> nn.Sequential:
    """Build the network for inputs (n, 1, rows, frames). Kernels are [frequency, time]."""
    require_number("model.dropout", dropout, least=0, below=1)
    require_number("model.init_sd", init_sd, least=1e-9)
    require(
        isinstance(kernels, list | tuple)
        and [isinstance(size, list | tuple) and len(size) for size in kernels] == [2, 2],
        "model.kernels is two sizes of [frequency, time], as in model.kernels=[[8,20],[4,10]].",
    )
    for cells in (*kernels[0], *kernels[1]):
        require_count("A size in model.kernels", cells)
    rows, frames = input_shape
    require(rows > 1 and frames > 1, f"An input of {rows} x {frames} is too small. Check features.")
    (height, width), (height2, width2) = kernels
    return nn.Sequential(
        OrderedDict(
            conv1=_FirstConvolution(widths[0], (height, width), init_sd),
            relu1=nn.ReLU(),
            dropout1=nn.Dropout(dropout),
            pool1=nn.MaxPool2d(2),
            conv2=nn.Conv2d(*widths, (height2, width2), padding="same"),
            relu2=nn.ReLU(),
            dropout2=nn.Dropout(dropout),
            flatten=nn.Flatten(),
            output=nn.Linear(widths[1] * (rows // 2) * (frames // 2), outputs),
        )
    )
