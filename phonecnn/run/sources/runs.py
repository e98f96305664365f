"""One of our own runs as the source: its model, its kind of data, and its callbacks."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pytorch_lightning as pl
import torch

from phonecnn.analyses.base import Analysis
from phonecnn.data.module import SpeechData
from phonecnn.data.speaker_levels import speaker_levels
from phonecnn.encoders.base import Encoder
from phonecnn.encoders.families import encoder_of
from phonecnn.errors import require
from phonecnn.features.training_level import TrainingLevel
from phonecnn.models.base import SpeechModel
from phonecnn.models.loading import load, load_checkpoint
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.config.composing import single_config
from phonecnn.run.config.values import build_each, flatten
from phonecnn.run.sources.run_corpus import asked_options, open_corpus, own_corpus
from phonecnn.store.checkpoints import read_checkpoint, restore_callbacks
from phonecnn.store.run_folder import RunFolder, run_of
from phonecnn.subject.subject import Subject


def open_run(
    config: dict[str, Any], reading: dict[str, Any], device: torch.device
) -> tuple[Encoder, SpeechData, dict[str, Any]]:
    """Give the run's model, its corpus or the one that is asked for, and that corpus's options."""
    run, encoder = run_of(Path(config["source"])), run_encoder(config, device)
    trained, model = run.read_config(), encoder.model
    assert model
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
    return encoder, data, options


def run_encoder(config: dict[str, Any], device: torch.device) -> Encoder:
    """Give the model that a run was tested with, or that of one of its checkpoints."""
    source, trust = Path(config["source"]), config["trust"]
    run = run_of(source)
    require(
        "model" in run.read_config(),
        f"{run.path} holds an analysis. Give the folder of a training run.",
    )
    if source.is_dir():
        model, which = load(run.path, trust=trust), ""
    else:
        saved = read_checkpoint(source)
        require(
            _same_start(saved, read_checkpoint(run.checkpoint("last"))),
            f"{source} is of another run than {run.path}: its model, seed or training data "
            "differ. Put it into the folder of its own run.",
        )
        model, which = load_checkpoint(source, run, trust), f", step {saved['global_step']:,}"
    encoder = encoder_of(model.to(device))
    encoder.name = f"{model.kind} ({run.path.name}{which})"
    encoder.choose_layers(config["layers"])
    return encoder


def _same_start(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Compare what training leaves alone. The front end was fitted to the training speakers."""
    described = "kind", "class", "seed", "classes", "settings"
    if any(one["phonecnn"].get(key) != other["phonecnn"].get(key) for key in described):
        return False
    fitted = (key for key in one["state_dict"] if key.startswith("front_end."))
    return all(torch.equal(one["state_dict"][key], other["state_dict"][key]) for key in fitted)


def _restore_training_level(model: SpeechModel, run: RunFolder, trained: dict[str, Any]) -> None:
    """Let a model of format 1, which did not note its level, refuse a corpus at another."""
    front_end = model.front_end
    if front_end.settings.level != "absolute" or front_end.training_level is not None:
        return
    corpus = own_corpus(run, trained)
    found = speaker_levels(corpus) if corpus else {}
    if levels := [found[name] for name in run.read_splits()["train"] if name in found]:
        front_end.training_level = TrainingLevel.of(levels)


def run_callbacks(config: dict[str, Any], subject: Subject) -> list[pl.Callback]:
    """Give those that the run trained with or, if it had none, those that its model brings."""
    run, data, model = run_of(Path(config["source"])), subject.data, subject.encoder.model
    assert model
    trained, asked = run.read_config(), config.get("callbacks")
    saved = dict(trained["results"])
    if asked is None:
        usual = Arguments([f"model={model.kind}"])
        # Lightning's own, such as EarlyStopping, have no part in an analysis.
        own = {
            name: each
            for name, each in (trained["callbacks"] or {}).items()
            if not str((each or {}).get("_target_")).startswith("pytorch_lightning.")
        }
        saved |= own or (single_config("train", usual) or {})["callbacks"]
    foreign = [name for name, each in saved.items() if each and not _is_ours(each, pl.Callback)]
    note = f"These callbacks of the run are not ours, and were not run: {', '.join(foreign)}."
    if foreign and note not in data.notes:
        data.notes.append(note)
    chosen = {name: each for name, each in saved.items() if name not in foreign} | (asked or {})
    callbacks = build_each("callbacks", chosen)
    # What a callback saw in training fits only its own settings, model and corpus.
    same = data.corpus.fingerprint == trained["provenance"]["corpus"] and not subject.variant
    if asked is None and same:
        restore_callbacks(callbacks, read_checkpoint(run.checkpoint("last")))
    return callbacks


def _is_ours(config: dict[str, Any], base: type) -> bool:
    """A run folder may come from anyone, so its config does not choose what code runs."""
    targets = [x for key, x in flatten(config).items() if key.rpartition(".")[2] == "_target_"]
    if (
        "in_memory" in config
        or "_target_" not in config
        or repr(config).count("_target_") != len(targets)
    ):
        return False
    return all(_names_ours(x, base if x == config.get("_target_") else Analysis) for x in targets)


def _names_ours(target: Any, base: type) -> bool:
    # In a checkout, phonecnn.* also reaches outputs/, and so the files of the folder itself.
    if not str(target).startswith(("phonecnn.analyses.", "phonecnn.callbacks.", "phonecnn.data.")):
        return False
    try:
        found = resolve_name(target)
    except (ImportError, AttributeError, ValueError):
        return False
    return (
        isinstance(found, type)
        and issubclass(found, base)
        and found.__module__.startswith("phonecnn.")
    )
