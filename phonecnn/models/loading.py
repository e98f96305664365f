"""From a run folder back to its trained model."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from phonecnn.data.classes import Classes
from phonecnn.errors import require, require_choice
from phonecnn.features.front_end import FrontEnd
from phonecnn.store.checkpoints import read_checkpoint
from phonecnn.store.run_folder import RunFolder

# A checkpoint names a kind and never a class, so that opening one imports nothing of its choosing.
_KINDS = {
    "phone_cnn": "phonecnn.models.phone_cnn.model:PhoneCNN",
    "phone_resnet": "phonecnn.models.phone_resnet.model:PhoneResNet",
    "keyword_cnn": "phonecnn.models.keyword_cnn.model:KeywordCNN",
    "sparse_ae": "phonecnn.models.autoencoders.sparse_ae:SparseAutoencoder",
    "tanh_ae": "phonecnn.models.autoencoders.tanh_ae:TanhAutoencoder",
}


def load(folder: str | Path, checkpoint: str | None = None) -> Any:
    """Give a run's model on the CPU, in eval mode, with its front end and labels.

    `checkpoint` is "best" or "last". By default it is the one that the run was tested with.
    """
    run = RunFolder(Path(folder).expanduser())
    which = checkpoint or run.read_config().get("test_checkpoint", "")
    require(which, f"{run.path} holds an analysis and no model. Give the folder of a trained run.")
    require_choice("checkpoint", which, ("best", "last"))
    path = run.checkpoint(which)
    saved = read_checkpoint(path)
    ours = saved["phonecnn"]
    require(
        ours["kind"] in _KINDS,
        f"{path} holds a model of the kind {ours['kind']!r}, which this phonecnn does not have.",
    )
    front_end, classes = FrontEnd.restore(ours["front_end"]), Classes(**ours["classes"])
    model = resolve_name(_KINDS[ours["kind"]])(front_end, classes, ours["seed"], **ours["settings"])
    model.load_state_dict(saved["state_dict"])
    return model.eval()
