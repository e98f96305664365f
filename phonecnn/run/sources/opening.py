"""From `source=` to a subject: a model, and the data that it is analysed on."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import nn

from phonecnn.building import build
from phonecnn.callbacks.analyze import Analyze
from phonecnn.corpus.capping import cap_utterances
from phonecnn.data.tokens import TokenData
from phonecnn.encoders.base import Encoder, weights_digest
from phonecnn.encoders.hub import open_hub_model
from phonecnn.encoders.hub_loading import Release
from phonecnn.encoders.own import OwnEncoder
from phonecnn.encoders.sequence import Chunking
from phonecnn.encoders.weights import load_weights
from phonecnn.errors import UserError, require, require_choice, require_count
from phonecnn.layers.untrained import snapshot
from phonecnn.run.config.arguments import NOTHING, InMemory
from phonecnn.run.config.values import NOT_OF_CORPUS, build_each
from phonecnn.run.devices import choose_device
from phonecnn.run.sources.lineage import of_one_training
from phonecnn.run.sources.runs import open_run, run_callbacks, run_encoder
from phonecnn.run.sources.series import Checkpoint, at_last_checkpoint, find_checkpoints
from phonecnn.seeding import seeded
from phonecnn.store.user_text import read_user_text
from phonecnn.subject.options import POOLINGS, ProbeSettings
from phonecnn.subject.subject import Subject

_WAS_IN_MEMORY = "This job's model was in memory. Call phonecnn.analyze again."
_OWN = ("frame_rate", "first_frame_ms", "normalize")
_OF_MODEL = ("source", "layers", *_OWN, "weights", "weights_prefix")
_OF_HUB = ("revision", "language")
_IN_FILE = (*_OF_MODEL, *_OF_HUB)


def open_subject(
    config: dict[str, Any], given: InMemory = NOTHING, slot: int | None = None
) -> Subject:
    """Load the model, or the last of its checkpoints, and prepare the corpus.

    `slot` spreads jobs over the machine's GPUs.
    """
    require_count("seed", config["seed"], least=0)
    probing, device = build("probes", config["probes"], ProbeSettings), _device(config, slot)
    if isinstance(given.source, Subject):
        require(
            "first_format" not in config, "That folder is of format 1. Give another output_dir."
        )
        return (
            given.source
            if probing == given.source.probing
            else replace(given.source, probing=probing)
        )
    config = at_last_checkpoint(_with_file(config))
    source, options = config["source"], config["data"]
    require(
        source is not None,
        "Name the model: source=outputs/my-run, source=hf:facebook/wav2vec2-base-960h, or "
        "+source._target_=my_package.Net.",
    )
    require("in_memory" not in config, _WAS_IN_MEMORY)
    require_choice("pooling", config["pooling"], POOLINGS)
    reading = {key: value for key, value in options.items() if key not in NOT_OF_CORPUS}
    chunking = _chunking(config)
    if isinstance(source, str):
        _refuse(config, _OWN, "your own nn.Module")
    if not str(source).startswith("hf:"):
        _refuse(config, _OF_HUB, "a source that starts with hf:")
    if isinstance(source, str) and not source.startswith("hf:"):
        _refuse(config, ("weights", "weights_prefix"), "a model that is not one of our runs")
        require(
            "features.level" not in config["typed"],
            "A run keeps the features.level that it was trained with. Leave it out.",
        )
        encoder, data, reading = open_run(config, reading, device)
    else:
        require(config["weights"] or not config["weights_prefix"], "weights_prefix needs weights.")
        # Format 1 aligned all of a download, and its folders know the corpus by that.
        most = None if "first_format" in config else options["max_utterances"]
        data = build("data", reading, TokenData, seed=config["seed"], most=most)
        encoder = _encoder(config, chunking, device, given.source)
    data.corpus, data.splits = cap_utterances(data.corpus, data.splits, options["max_utterances"])
    data.notes += [note for note in data.corpus.notes if note not in data.notes]
    if encoder.model:
        data.setup_for(encoder.model.front_end, encoder.model.classes)
    else:
        data.setup()
    settings = {key: config[key] for key in ("pooling", "seed", "cache")}
    return Subject(encoder, data, probing=probing, reading=reading, **settings)


def checkpoint_subjects(
    config: dict[str, Any], last: Subject, given: InMemory = NOTHING, slot: int | None = None
) -> Iterator[tuple[Checkpoint, Subject]]:
    """Give each checkpoint on the tokens of the `last`, in the order of training.

    All are checked before the first is given. One at a time is then loaded.
    """
    config, device = _with_file(config), _device(config, slot)

    def encoder(checkpoint: Checkpoint) -> Encoder:
        own = checkpoint.chosen_in(config)
        if last.encoder.model:
            return run_encoder(own, device)
        return _encoder(own, _chunking(own), device, given.source)

    *earlier, final = of_one_training(find_checkpoints(config), lambda x: encoder(x).network)
    for checkpoint in earlier:
        # Their vectors are used once, and would crowd the cache.
        yield checkpoint, replace(last, encoder=encoder(checkpoint), cache=False, _stored={})
    yield final, last


def has_checkpoints(config: dict[str, Any]) -> bool:
    """Tell whether the source is several checkpoints, and not one model."""
    return len(find_checkpoints(_with_file(config))) > 1


def source_callbacks(config: dict[str, Any], subject: Subject) -> list[Any]:
    """Give those that `callbacks=` names and, for one of our runs, those that it brings."""
    if subject.encoder.model:
        return run_callbacks(at_last_checkpoint(_with_file(config)), subject)
    callbacks = build_each("callbacks", config.get("callbacks"))
    require(
        all(isinstance(each, Analyze) for each in callbacks),
        "This model is not a run of ours, so callbacks= can only name analyses, such as kl.",
    )
    return callbacks


def model_fingerprint(config: dict[str, Any], encoder: Encoder) -> str:
    config = _with_file(config)
    content = [weights_digest(encoder.network), *(config[key] for key in _OF_MODEL)]
    content += [(key, value) for key in _OF_HUB if (value := config[key])]
    content += [(each.step, each.digest()) for each in find_checkpoints(config)[:-1]]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _encoder(
    config: dict[str, Any], chunking: Chunking, device: torch.device, module: nn.Module | None
) -> Encoder:
    source, weights, prefix = config["source"], config["weights"], config["weights_prefix"] or ""
    if isinstance(source, str):
        name = source.removeprefix("hf:")
        folder = Path(name).expanduser()
        name, release = str(folder) if folder.is_dir() else name, _release(config)
        hub = open_hub_model(name, chunking, weights, prefix, release)
        hub.choose_layers(config["layers"])
        hub.network.to(device)
        return hub
    require(module is not None or "in_memory" not in source, _WAS_IN_MEMORY)
    with seeded(config["seed"], "own module"):
        # A copy, since the user's module may be trained further while its subject lives.
        network = build("source", source) if module is None else snapshot(module)
    require(
        isinstance(network, nn.Module),
        f"source gives a {type(network).__name__}, not an nn.Module.",
    )
    if weights is not None:
        load_weights(network, weights, prefix)
    if module is None:
        network.to(device)
    options = {key: config[key] for key in _OWN}
    encoder = OwnEncoder(network.eval(), config["layers"], chunking=chunking, **options)
    if weights is None and module is None:
        encoder.caveats = ["No weights= were given, so the model is as its constructor leaves it."]
    return encoder


def _release(config: dict[str, Any]) -> Release:
    revision = config["revision"]  # A short hash may be all digits.
    return Release(str(revision) if type(revision) is int else revision, config["language"])


def _chunking(config: dict[str, Any]) -> Chunking:
    level = config["features"]["level"]
    return Chunking(config["piece_seconds"], config["data"]["batch_size"], level)


def _device(config: dict[str, Any], slot: int | None) -> torch.device:
    require(
        len(config["trainer"]) == 1,
        "An analysis takes trainer.accelerator alone. Remove the others.",
    )
    return choose_device(config["trainer"]["accelerator"], slot or 0)


def _refuse(config: dict[str, Any], options: tuple[str, ...], meant: str) -> None:
    for option in options:
        require(not _is_set(config, option), f"{option} is only for {meant}. Leave it out.")


def _is_set(config: dict[str, Any], option: str) -> bool:
    return config[option] is not None and config[option] is not False


def _with_file(config: dict[str, Any]) -> dict[str, Any]:
    """Take the model's options from a YAML file, whose paths start at its own folder."""
    source = config["source"]
    if not isinstance(source, str) or Path(source).suffix not in (".yaml", ".yml"):
        return config
    try:
        described = yaml.safe_load(read_user_text(Path(source)))
    except yaml.YAMLError as error:
        raise UserError(f"{source} is not valid YAML: {error}") from None
    require(
        isinstance(described, dict) and "source" in described and described.keys() <= {*_IN_FILE},
        f"{source} must hold source, and may hold {', '.join(_IN_FILE[1:])}. For one of our "
        "runs, give its folder.",
    )

    def located(value: Any) -> Any:
        if isinstance(value, list):
            return [located(each) for each in value]
        is_path = isinstance(value, str) and not value.startswith("hf:")
        return str(Path(source).parent / Path(value).expanduser()) if is_path else value

    described |= {key: located(described[key]) for key in ("source", "weights") if key in described}
    typed = {
        key: config[key] for key in _IN_FILE[1:] if _is_set(config, key) or key in config["typed"]
    }
    return config | described | typed
