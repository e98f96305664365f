"""From a run folder back to its trained model."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from phonecnn.building import require_trusted
from phonecnn.data.classes import Classes
from phonecnn.errors import UserError, require, require_choice
from phonecnn.features.front_end import FrontEnd
from phonecnn.models.contract import require_same_answers
from phonecnn.models.making import Making
from phonecnn.store.checkpoints import read_checkpoint
from phonecnn.store.run_folder import RunFolder

# Ours are named by their kind, so that opening one imports nothing of a checkpoint's choosing.
_KINDS = {
    "classifier": "phonecnn.models.network_classifier:NetworkClassifier",
    "phone_cnn": "phonecnn.models.phone_cnn.model:PhoneCNN",
    "phone_resnet": "phonecnn.models.phone_resnet.model:PhoneResNet",
    "keyword_cnn": "phonecnn.models.keyword_cnn.model:KeywordCNN",
    "sparse_ae": "phonecnn.models.autoencoders.sparse_ae:SparseAutoencoder",
    "tanh_ae": "phonecnn.models.autoencoders.tanh_ae:TanhAutoencoder",
}


def load(folder: str | Path, checkpoint: str | None = None, trust: Sequence[str] = ()) -> Any:
    """Give a run's model on the CPU, in eval mode, with its front end and labels.

    `checkpoint` is "best" or "last". By default it is the one that the run was tested with.
    `trust` names the packages from which a model of your own may be imported.
    """
    run = RunFolder(Path(folder).expanduser())
    which = checkpoint or run.read_config().get("test_checkpoint", "")
    require(which, f"{run.path} holds an analysis and no model. Give the folder of a trained run.")
    require_choice("checkpoint", which, ("best", "last"))
    return load_checkpoint(run.checkpoint(which), run, trust)


def load_checkpoint(path: Path, run: RunFolder, trust: Sequence[str] = ()) -> Any:
    """Give the model in any checkpoint of a run, as `load` does."""
    saved = read_checkpoint(path)
    ours = saved["phonecnn"]
    require(
        ours["kind"] in _KINDS,
        f"{path} holds a model of the kind {ours['kind']!r}, which this phonecnn does not have.",
    )
    settings, own_class = ours["settings"], ours.get("class")
    require(settings is not None, f"{path} holds a model that was made of objects in memory.")
    require_trusted([settings, {"_target_": own_class} if own_class else None], trust, run.path)
    kind = resolve_name(own_class or _KINDS[ours["kind"]])
    require(isinstance(kind, Making), f"{path} names {own_class}, which is no class of models.")
    return restore(kind, settings, saved, path)


def restore(kind: Any, settings: dict[str, Any], saved: dict[str, Any], path: Path) -> Any:
    """Make a model with a checkpoint's weights. Refuse code that has changed what they do."""
    ours = saved["phonecnn"]
    front_end, classes = FrontEnd.restore(ours["front_end"]), Classes(**ours["classes"])
    model = kind(front_end=front_end, classes=classes, seed=ours["seed"], **settings)
    try:
        model.load_state_dict(saved["state_dict"])
    except RuntimeError as error:
        raise UserError(f"The weights of {path} do not fit the model's code: {error}") from None
    if "answers" in ours:
        require_same_answers(model, ours["answers"], path)
    return model.eval()
