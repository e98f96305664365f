"""A residual network (He et al. 2016) that is narrow over frequency and time, then wide in time."""

from collections import OrderedDict
from collections.abc import Sequence

from torch import Tensor, nn

from phonecnn.errors import require, require_count, require_number

Pair = tuple[int, int]
_BRANCH_GAIN = 0.2


class ResidualBlock(nn.Module):
    def __init__(self, width: int, kernel: Pair) -> None:
        super().__init__()
        self.conv1, self.norm1, self.relu1 = _unit(width, width, kernel).children()
        self.conv2, self.norm2, self.relu2 = _unit(width, width, kernel).children()
        self.reset_parameters()

    def reset_parameters(self) -> None:
        assert isinstance(self.norm2, nn.BatchNorm2d)
        nn.init.constant_(self.norm2.weight, _BRANCH_GAIN)

    def forward(self, x: Tensor) -> Tensor:
        branch = self.norm2(self.conv2(self.relu1(self.norm1(self.conv1(x)))))
        return self.relu2(x + branch)


def resnet(
    input_shape: tuple[int, ...],
    outputs: int,
    channels: Sequence[int],
    blocks: Sequence[int],
    dropout: float,
) -> nn.Sequential:
    """Build the network for inputs (n, channels, rows, frames).

    After `stem` come three stages, each a convolution and its number of residual `blocks`. `local`
    works on a quarter of the rows and half of the frames. `spectral` starts with filters that span
    all rows, and `temporal` halves the frames again. `channels` has the widths of all four.
    """
    require_number("model.dropout", dropout, least=0, below=1)
    for name, values, length, least in (("channels", channels, 4, 1), ("blocks", blocks, 3, 0)):
        require(
            isinstance(values, list | tuple) and len(values) == length,
            f"model.{name} is {values!r}. Give a list of {length} numbers.",
        )
        for value in values:
            require_count(f"An entry of model.{name}", value, least)
    planes, rows, frames = input_shape
    stem, local, spectral, temporal = channels
    entries = {
        "local": (_unit(stem, local, (3, 3), (2, 2)), local, (3, 3)),
        "spectral": (_unit(local, spectral, (-(-rows // 4), 1), padded=False), spectral, (1, 3)),
        "temporal": (_unit(spectral, temporal, (1, 3), (1, 2)), temporal, (1, 3)),
    }
    layers: OrderedDict[str, nn.Module] = OrderedDict(stem=_unit(planes, stem, (5, 5), (2, 1)))
    for (name, (entry, width, kernel)), count in zip(entries.items(), blocks, strict=True):
        layers[name] = entry
        layers.update({f"{name}{n + 1}": ResidualBlock(width, kernel) for n in range(count)})
    layers["flatten"] = nn.Flatten()
    layers["dropout"] = nn.Dropout(dropout)
    layers["output"] = nn.Linear(temporal * -(-frames // 4), outputs)
    return nn.Sequential(layers)


def _unit(
    inputs: int, outputs: int, kernel: Pair, stride: Pair = (1, 1), padded: bool = True
) -> nn.Sequential:
    padding = (kernel[0] // 2, kernel[1] // 2) if padded else (0, 0)
    conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(OrderedDict(conv=conv, norm=nn.BatchNorm2d(outputs), relu=nn.ReLU()))
