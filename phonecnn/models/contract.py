"""What a user's classifier must do, and whether its code is still that which was trained."""

from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor, nn

from phonecnn.errors import UserError, require
from phonecnn.layers.modes import analysing
from phonecnn.layers.untrained import snapshot
from phonecnn.models.making import is_ours

# Seeding, the scores and the checkpoints depend on these.
_SHARED_HOOKS = (
    "on_train_start",
    "on_train_epoch_start",
    "on_train_epoch_end",
    "on_validation_start",
    "on_validation_epoch_end",
    "on_save_checkpoint",
    "on_load_checkpoint",
)
_ITEMS = 3
# Wider than the rounding of another machine.
_TOLERANCE = 0.002


def require_contract(model: Any) -> None:
    """Say what is missing. One pass also gives any lazy layers their weights."""
    kind, name = type(model), type(model).__name__
    require(hasattr(model, "form"), f"{name} must call super().__init__(front_end, classes, seed).")
    require(
        isinstance(getattr(model, "network", None), nn.Module),
        f"{name} must set self.network to an nn.Module.",
    )
    require(
        kind.configure_optimizers is not pl.LightningModule.configure_optimizers,
        f"{name} must have a method configure_optimizers.",
    )
    own = {
        key: x
        for each in reversed(kind.__mro__)
        if _is_users(each)
        for key, x in vars(each).items()
    }
    require(
        not own.keys() & {"forward", "inputs", "fitting_logits"},
        f"{name} must not override forward, inputs or fitting_logits, since the scores and the "
        "analyses run self.network. Put that code into the network.",
    )
    require(
        str(model.monitor).startswith("val/"),
        f"{name}.monitor chooses the checkpoint that is tested, so it must start with val/.",
    )
    for hidden in (key for key, _ in model.named_children() if hasattr(kind, key)):
        raise UserError(f"{name} has a method {hidden}, which hides self.{hidden}. Rename that.")
    for hook in own.keys() & _SHARED_HOOKS:
        require(hook in own[hook].__code__.co_names, f"{name}.{hook} must call super().{hook}.")
    network, wanted = model.network, (_ITEMS, len(model.classes.labels))
    inputs = _noise(model.input_shape).to(next(network.parameters(), torch.zeros(())).device)
    said = (
        f"{type(network).__name__} must map (items, channels, rows, frames), here "
        f"{tuple(inputs.shape)}, to logits {wanted}"
    )
    try:
        logits = _logits(network, inputs)
    except (RuntimeError, TypeError, ValueError, IndexError, AssertionError) as error:
        raise UserError(f"{said}. It fails: {error}") from error
    given = tuple(logits.shape) if isinstance(logits, Tensor) else f"a {type(logits).__name__}"
    require(given == wanted, f"{said}. It gives {given}.")
    require(
        not ((logits >= 0).all() and torch.allclose(logits.sum(1), logits.new_ones(()))),
        f"{said}. It gives probabilities, so take out its softmax.",
    )
    require(
        torch.allclose(_logits(network, inputs[1:]), logits[1:], 0, _margin(logits)),
        f"In eval mode, {type(network).__name__} must give an item the same logits in any batch. "
        "Does it draw random numbers, normalise over the batch, or lack batch_first=True?",
    )
    labels = logits.argmin(1)
    with analysing(model, 0, "contract"):
        once = model.summed_loss(logits, labels)
        twice = model.summed_loss(logits.repeat(2, 1), labels.repeat(2))
    require(
        once.ndim == 0 and torch.isclose(twice, 2 * once, rtol=0.1),
        f'{name}.summed_loss must give the sum over the items, as with reduction="sum".',
    )


def answers(blank: nn.Module, input_shape: tuple[int, ...], state: dict[str, Tensor]) -> Tensor:
    """Give the logits for fixed noise of a network that is loaded with a model's `state`.

    That need not be the one in training, whose weights a callback may have averaged or cast.
    """
    network = snapshot(blank).cpu()
    own = {
        key.removeprefix("network."): x for key, x in state.items() if key.startswith("network.")
    }
    network.load_state_dict(own, strict=False)
    return _logits(network, _noise(input_shape))


def require_same_answers(model: Any, saved: Tensor, holder: object) -> None:
    now = _logits(model.network, _noise(model.input_shape))
    require(
        torch.allclose(now, saved, 0, _margin(saved), equal_nan=True),
        f"With the weights of {holder}, {type(model.network).__name__} no longer gives the outputs "
        "that it gave then. Put its code back as it was, or train again in a new output_dir.",
    )


def _is_users(kind: type) -> bool:
    return not (is_ours(kind) or kind in pl.LightningModule.__mro__)


def _noise(shape: tuple[int, ...]) -> Tensor:
    """Give inputs that draw on no generator, since torch's may change between versions."""
    cells = torch.arange(_ITEMS * torch.Size(shape).numel(), dtype=torch.float64, device="cpu")
    return cells.square().sin().view(_ITEMS, *shape).float()


def _logits(network: nn.Module, inputs: Tensor) -> Any:
    with analysing(network, 0, "contract"), torch.no_grad():
        return network(inputs.clone())


def _margin(logits: Tensor) -> float:
    return _TOLERANCE * float(logits.nan_to_num().std()) + 1e-6
