"""One of our own runs as the source: its model, its kind of data, and its callbacks."""

from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pytorch_lightning as pl
import torch
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.types import RunMode
from omegaconf import OmegaConf

from phonecnn.data.module import SpeechData
from phonecnn.data.speaker_levels import speaker_levels
from phonecnn.encoders.base import Encoder
from phonecnn.encoders.trained import AutoencoderEncoder, ClassifierEncoder
from phonecnn.errors import require
from phonecnn.features.training_level import TrainingLevel
from phonecnn.models.autoencoders.base import Autoencoder
from phonecnn.models.base import SpeechModel
from phonecnn.models.loading import load
from phonecnn.run.config.arguments import CONF
from phonecnn.run.config.values import build_each, flatten
from phonecnn.run.sources.run_corpus import asked_options, open_corpus, own_corpus
from phonecnn.store.checkpoints import read_checkpoint
from phonecnn.store.run_folder import RunFolder


@dataclass
class Source:
    """`reading` holds the corpus's options. Only a run of ours has a `model` and `callbacks`."""

    encoder: Encoder
    data: SpeechData
    reading: dict[str, Any]
    model: SpeechModel | None = None
    callbacks: list[pl.Callback] = field(default_factory=list)
    fingerprint: str = ""

    def prepare(self) -> None:
        if self.model is None:
            self.data.setup()
        else:
            self.data.setup_for(self.model.front_end, self.model.classes)


def open_run(config: dict[str, Any], reading: dict[str, Any], device: torch.device) -> Source:
    run = RunFolder(Path(config["source"]))
    require(
        run.path.is_dir(),
        f"source is {run.path}, which is not a folder. A model on the hub starts with hf:.",
    )
    trained = run.read_config()
    require("model" in trained, f"{run.path} holds an analysis. Give the folder of a training run.")
    model = load(run.path).to(device)
    asked = asked_options(reading, config["typed"], trained["data"])
    require(
        _is_ours(trained["data"] | asked, SpeechData),
        f"{run.config_file} names a data module that is not ours.",
    )
    data, options = open_corpus(run, trained, asked, config["data"]["new_speakers"])
    require(
        data.corpus.phone_set == model.classes.phone_set,
        f"The model's labels are {model.classes.phone_set} and the corpus's are "
        f"{data.corpus.phone_set}. Give a corpus like the model's, or set data.phone_set.",
    )
    if data.corpus.fingerprint != trained["provenance"]["corpus"]:
        _restore_training_level(model, run, trained)
    name, layers = f"{model.kind} ({run.path.name})", config["layers"]
    given = name, model, config["pooling"], layers
    encoder = (AutoencoderEncoder if isinstance(model, Autoencoder) else ClassifierEncoder)(*given)
    callbacks = _callbacks(run, trained, config.get("callbacks"), model.kind, data)
    return Source(encoder, data, options, model, callbacks)


def _restore_training_level(model: SpeechModel, run: RunFolder, trained: dict[str, Any]) -> None:
    """Let a model of format 1, which did not note its level, refuse a corpus at another."""
    front_end = model.front_end
    if front_end.settings.level != "absolute" or front_end.training_level is not None:
        return
    corpus = own_corpus(run, trained)
    found = speaker_levels(corpus) if corpus else {}
    if levels := [found[name] for name in run.read_splits()["train"] if name in found]:
        front_end.training_level = TrainingLevel.of(levels)


def _callbacks(
    run: RunFolder, trained: dict[str, Any], asked: Any, kind: str, data: SpeechData
) -> list[pl.Callback]:
    """Give those that the run trained with or, if it had none, those that its model brings."""
    wanted = trained["callbacks"] if asked is None else asked
    if asked is None and not wanted:
        wanted = _usual_callbacks(kind)
    saved = {**trained["results"], **(wanted if asked is None else {})}
    foreign = [name for name, each in saved.items() if each and not _is_ours(each, pl.Callback)]
    if foreign:
        data.notes.append(
            f"These callbacks of the run are not ours, and were not run: {', '.join(foreign)}."
        )
    chosen = {name: each for name, each in saved.items() if name not in foreign} | (asked or {})
    callbacks = build_each("callbacks", chosen)
    states = read_checkpoint(run.checkpoint("last"))["callbacks"]
    # What a callback saw in training fits only its own settings and the run's own corpus.
    if asked is None and data.corpus.fingerprint == trained["provenance"]["corpus"]:
        for callback in callbacks:
            if state := states.get(callback.state_key):
                callback.load_state_dict(state)
    return callbacks


def _usual_callbacks(kind: str) -> Any:
    loader = ConfigLoaderImpl(create_config_search_path(str(CONF.resolve())))
    config = loader.load_configuration("train", [f"model={kind}"], RunMode.RUN)
    return OmegaConf.to_container(config.callbacks, resolve=True)


def _is_ours(config: dict[str, Any], base: type) -> bool:
    """A run folder may come from anyone, so its config does not choose what code runs."""
    target = str(config.get("_target_"))
    if (
        not target.startswith("phonecnn.")
        or sum("_target_" in repr(x) for x in flatten(config).items()) > 1
    ):
        return False
    found = resolve_name(target)
    return (
        isinstance(found, type)
        and issubclass(found, base)
        and found.__module__.startswith("phonecnn.")
    )
