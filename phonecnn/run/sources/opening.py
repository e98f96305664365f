"""From `source=` to a model and the data that it is analysed on."""

import hashlib
import json
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import nn

from phonecnn.corpus.capping import cap_utterances
from phonecnn.data.tokens import TokenData
from phonecnn.encoders.base import Encoder, weights_digest
from phonecnn.encoders.hub import open_hub_model
from phonecnn.encoders.own import OwnEncoder
from phonecnn.encoders.sequence import Hearing
from phonecnn.encoders.weights import load_weights
from phonecnn.errors import UserError, require
from phonecnn.run.config.values import build
from phonecnn.run.sources.runs import Source, open_run
from phonecnn.seeding import seeded
from phonecnn.store.user_text import read_user_text

lent_module: ContextVar[nn.Module] = ContextVar("lent_module")
"""What `source: {in_memory: ...}` stands for, while `phonecnn.analyze` runs."""

_OWN = ("frame_rate", "first_frame_ms", "normalize")
_OF_MODEL = ("source", "layers", *_OWN, "weights", "weights_prefix")
_NOT_OF_CORPUS = ("max_utterances", "batch_size", "new_speakers")


def open_source(config: dict[str, Any], device: torch.device) -> Source:
    """Load the model and read the corpus. `Source.prepare` does the rest."""
    config = _with_file(config)
    source, options = config["source"], config["data"]
    require(
        source is not None,
        "Name the model: source=outputs/my-run, source=hf:facebook/wav2vec2-base-960h, or "
        "+source._target_=my_package.Net.",
    )
    reading = {key: value for key, value in options.items() if key not in _NOT_OF_CORPUS}
    level = config["features"]["level"]
    hearing = Hearing(config["pooling"], config["piece_seconds"], options["batch_size"], level)
    if isinstance(source, str):
        _refuse(config, _OWN, "your own nn.Module")
    if isinstance(source, str) and not source.startswith("hf:"):
        _refuse(config, ("weights", "weights_prefix"), "a model that is not one of our runs")
        require(
            "features.level" not in config["typed"],
            "A run keeps the features.level that it was trained with. Leave it out.",
        )
        opened = open_run(config, reading, device)
    else:
        require(not config.get("callbacks"), "callbacks= is for our own runs. Leave it out.")
        require(config["weights"] or not config["weights_prefix"], "weights_prefix needs weights.")
        data = build("data", reading, TokenData, seed=config["seed"])
        opened = Source(_encoder(config, hearing, device), data, reading)
    data = opened.data
    data.corpus, data.splits = cap_utterances(data.corpus, data.splits, options["max_utterances"])
    data.notes += [note for note in data.corpus.notes if note not in data.notes]
    content = [weights_digest(opened.encoder.network), *(config[key] for key in _OF_MODEL)]
    opened.fingerprint = hashlib.sha256(json.dumps(content).encode()).hexdigest()
    return opened


def _encoder(config: dict[str, Any], hearing: Hearing, device: torch.device) -> Encoder:
    source, weights, prefix = config["source"], config["weights"], config["weights_prefix"] or ""
    if isinstance(source, str):
        name = source.removeprefix("hf:")
        folder = Path(name).expanduser()
        hub = open_hub_model(str(folder) if folder.is_dir() else name, hearing, weights, prefix)
        hub.choose_layers(config["layers"])
        hub.network.to(device)
        return hub
    if "in_memory" in source:
        network = lent_module.get(None)
        require(network is not None, "This job's model was in memory. Call phonecnn.analyze again.")
    else:
        with seeded(config["seed"], "own module"):
            network = build("source", source)
    require(
        isinstance(network, nn.Module),
        f"source gives a {type(network).__name__}, not an nn.Module.",
    )
    assert network is not None
    if weights is not None:
        load_weights(network, weights, prefix)
    if "in_memory" not in source:
        network.to(device).eval()
    encoder = OwnEncoder(network, config["layers"], *(config[key] for key in _OWN), hearing)  # type: ignore[call-arg]
    if weights is None and "in_memory" not in source:
        encoder.notes = ["No weights= were given, so the model is as its constructor leaves it."]
    return encoder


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
        isinstance(described, dict) and "source" in described and described.keys() <= {*_OF_MODEL},
        f"{source} must hold source, and may hold {', '.join(_OF_MODEL[1:])}. For one of our "
        "runs, give its folder.",
    )
    for key in ("source", "weights"):
        if isinstance(value := described.get(key), str) and not value.startswith("hf:"):
            described[key] = str(Path(source).parent / Path(value).expanduser())
    typed = {
        key: config[key] for key in _OF_MODEL[1:] if _is_set(config, key) or key in config["typed"]
    }
    return config | described | typed
