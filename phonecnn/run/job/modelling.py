"""The model that a training config names."""

from functools import partial
from typing import Any

from phonecnn.building import build, find
from phonecnn.data.module import SpeechData
from phonecnn.errors import require
from phonecnn.models.base import SpeechModel
from phonecnn.models.classifier import Classifier
from phonecnn.models.loading import restore
from phonecnn.models.optim.choice import Optimisation
from phonecnn.store.checkpoints import read_checkpoint
from phonecnn.store.run_folder import RunFolder

_OF_SCHEDULE = ("lr_drop_step", "lr_drop", "planned_epochs")
_OF_OPTIMIZER = ("optimizer", "lr", "adamw_lr", "eps", "weight_decay")


def build_model(config: dict[str, Any], data: SpeechData) -> SpeechModel:
    """Make the model for this data, with any optimiser and schedule that the config chooses."""
    settings = dict(config["model"])
    target = settings.pop("_target_", None)
    kind = find("model", target)
    require(
        isinstance(kind, type) and issubclass(kind, SpeechModel),
        f"{target} is no subclass of phonecnn.Classifier. Make it one, which takes front_end, "
        "classes and seed, sets self.network and has configure_optimizers. For a plain nn.Module, "
        f"give model=classifier +model.network._target_={target}.",
    )
    assert isinstance(kind, type) and issubclass(kind, SpeechModel)
    require(data.form in ("", *kind.takes), f"{kind.kind} takes data={' or '.join(kind.takes)}.")
    fitted = {"front_end": data.front_end, "classes": data.classes, "seed": config["seed"]}
    # The settings pass as they are, since a model builds any objects in them under its seed.
    model = build("model", dict.fromkeys(settings), kind, **fitted | settings)
    data.whole_batches |= model.is_users
    model._log_hyperparams = False  # Loggers get the config, without its names and paths.
    if config.get("optimizer") or config.get("scheduler"):
        _replace_optimisation(model, config)
    return model


def replaced_options(config: dict[str, Any]) -> tuple[str, ...]:
    """Name the options of `model` that a chosen optimiser or schedule leaves without effect."""
    if config.get("optimizer"):
        return (*_OF_SCHEDULE, *_OF_OPTIMIZER)
    return _OF_SCHEDULE if config.get("scheduler") else ()


def _replace_optimisation(model: Any, config: dict[str, Any]) -> None:
    require(
        isinstance(model, Classifier),
        "optimizer= and scheduler= are for classifiers. An autoencoder has model.optimizer.",
    )
    chosen = Optimisation(config.get("optimizer"), config.get("scheduler"))
    for option in replaced_options(config):
        require(
            f"model.{option}" not in config["typed"],
            f"model.{option} is of the model's own optimiser or schedule, which you have replaced. "
            "Give the options of optimizer.* and scheduler.* instead.",
        )
    model.optimisation = chosen
    vars(model)["configure_optimizers"] = partial(
        chosen.configure, model, model.configure_optimizers
    )


def require_same_code(folder: RunFolder, config: dict[str, Any]) -> None:
    """Refuse to pass off, or train on, what a user's model learned under other code."""
    path = folder.checkpoint("last")
    if path.exists() and _holds_users_code(settings := dict(config["model"])):
        kind = find("model", settings.pop("_target_"))
        restore(kind, settings, read_checkpoint(path), path)


def require_room_in_schedule(folder: RunFolder, epochs: int) -> None:
    """Refuse more epochs than a schedule was made for. It would fail, or start to rise again."""
    if not folder.checkpoint("last").exists():
        return
    saved = read_checkpoint(folder.checkpoint("last"))
    for state in saved["lr_schedulers"]:
        length, done = state.get("total_steps") or state.get("T_max"), state.get("last_epoch", 0)
        require(
            not (length and done <= length < done * epochs // (saved["epoch"] + 1)),
            f"The schedule of {folder.path} ends before epoch {epochs}. Give another output_dir.",
        )


def _holds_users_code(model: dict[str, Any]) -> bool:
    return "network" in model or not str(model["_target_"]).startswith("phonecnn.")
