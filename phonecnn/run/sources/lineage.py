"""Whether checkpoints are moments of one training."""

from collections.abc import Callable, Sequence
from math import sqrt

import torch
from torch import Tensor, nn

from phonecnn.encoders.base import weights_digest
from phonecnn.errors import UserError, require
from phonecnn.run.sources.series import Checkpoint
from phonecnn.run.sources.trainer_state import logged_losses
from phonecnn.store.run_folder import run_of

_INSTEAD = (
    "Give the checkpoints of one training. To compare models, part them by commas, without "
    "brackets, and add -m."
)
_LEAST_KINSHIP = 4.0


def of_one_training(
    checkpoints: Sequence[Checkpoint], load: Callable[[Checkpoint], nn.Module]
) -> list[Checkpoint]:
    """Refuse those of other runs or architectures, and keep one of the copies of each step.

    `checkpoints` are in order. Each is compared with the one before it.
    """
    kept, before = [checkpoints[0]], load(checkpoints[0])
    for checkpoint in checkpoints[1:]:
        earlier, network = kept[-1], load(checkpoint)
        pair = f"{earlier.path} and {checkpoint.path}"
        require(_build(before) == _build(network), f"{pair} differ in architecture. {_INSTEAD}")
        if reason := _other_run(earlier, checkpoint, before, network):
            raise UserError(f"{pair} seem to be of different runs, since {reason}. {_INSTEAD}")
        if earlier.step == checkpoint.step:
            kept.pop()
        kept.append(checkpoint)
        before = network
    require(len(kept) > 1, f"All these checkpoints are of one {kept[0].unit}. Give just one.")
    return kept


def _build(network: nn.Module) -> tuple[str, dict[str, torch.Size]]:
    return str(network), {name: weights.shape for name, weights in network.named_parameters()}


def _other_run(one: Checkpoint, other: Checkpoint, before: nn.Module, after: nn.Module) -> str:
    """Say what shows it, if anything does."""
    if one.step == other.step and weights_digest(before) != weights_digest(after):
        return f"both are of {one.unit} {one.step:,}, and their weights differ"
    if one.option == "source" and one.path.is_file():  # Ours were each checked against their run.
        return "they lie in the folders of two" * (run_of(one.path) != run_of(other.path))
    paths = one.path, other.path
    homes = [x.parent.parent if paths[0].name == paths[1].name else x.parent for x in paths]
    if homes[0] != homes[1]:
        return "they do not lie side by side in one folder"
    losses, later = map(logged_losses, paths)
    if any(later.get(step, loss) != loss for step, loss in losses.items()):
        return "their trainer_state.json files log different losses for the same step"
    return "their weights are no more alike than by chance" * _unrelated(before, after)


@torch.no_grad()
def _unrelated(one: nn.Module, other: nn.Module) -> bool:
    """Test the correlation between each weight matrix and its twin, pooled by Stouffer's method.

    Runs that start from different random weights stay uncorrelated, however alike they behave.
    """
    scores = []
    for pair in zip(one.parameters(), other.parameters(), strict=True):
        if sum(size > 1 for size in pair[0].shape) > 1:
            first, second = map(_centred, pair)
            if first.any() and second.any():
                correlation = float(torch.cosine_similarity(first, second, dim=0))
                scores.append(correlation * sqrt(len(first)))
    return bool(scores) and sum(scores) / sqrt(len(scores)) < _LEAST_KINSHIP


def _centred(weights: Tensor) -> Tensor:
    """Take out the means of rows and columns, which the same data can teach to any run."""
    matrix = weights.real.squeeze().flatten(1).float()
    matrix = matrix - matrix.mean(0)
    return (matrix - matrix.mean(1, keepdim=True)).flatten()
