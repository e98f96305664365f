"""The mistakes in a config that show without torch, whose import alone takes seconds."""

import re
from pathlib import Path
from typing import Any, TypeGuard

from phonecnn.building import build
from phonecnn.errors import require, require_choice, require_count, require_file, require_path
from phonecnn.features.settings import FeatureSettings
from phonecnn.run.config.values import NOT_OF_CORPUS
from phonecnn.store.run_folder import run_of
from phonecnn.subject.options import BUILT_IN, MEASURES, POOLINGS, ProbeSettings, name_and_kind

_HUB_LAYER = re.compile(r"(conv|res)?\d+|lstm|latent")
_CORPUS_PATHS = {
    "root": require_path,
    "labels": require_path,
    "speakers": require_file,
    "phones": require_file,
}


def check_early(configs: list[dict[str, Any]], runs_here: bool = True) -> None:
    """Check a command's jobs. A cluster's nodes may see files that this machine does not."""
    for config in configs:
        _check_options(config)
    if runs_here:
        for config in configs:
            _check_paths(config)
        probed = (each for each in configs if _reads_phone_labels(each))
        for config in {repr([x["data"], x["probes"]["targets"]]): x for x in probed}.values():
            _check_targets(config)


def _check_options(config: dict[str, Any]) -> None:
    require_count("seed", config["seed"], least=0)
    if "source" not in config:
        build("features", config["features"], FeatureSettings)
        return
    require_choice("pooling", config["pooling"], POOLINGS)
    build("probes", config["probes"], ProbeSettings)
    if str(config["source"]).startswith("hf:"):
        for block in (config, *(config["analyses"] or {}).values()):
            if block is config or (isinstance(block, dict) and _is_ours(block)):
                _check_hub_layers(block.get("layers"))


def _check_paths(config: dict[str, Any]) -> None:
    data, source, weights = config["data"], config.get("source"), config.get("weights")
    if _is_one_path(source) and Path(source).suffix not in (".yaml", ".yml"):
        run_of(Path(source))
    if _is_one_path(weights):
        require_file("weights", Path(weights))
    if "_target_" in data and not _is_ours(data):
        return
    for key, check in _CORPUS_PATHS.items():
        if _is_one_path(data.get(key)) and not (key == "root" and data.get("download")):
            check(f"data.{key}", Path(data[key]))


def _reads_phone_labels(config: dict[str, Any]) -> bool:
    """One of our runs brings the options of its own corpus, and a data module its own reader."""
    source, data = config.get("source"), config["data"]
    is_named = isinstance(source, dict) or str(source).startswith("hf:")
    return is_named and "_target_" not in data and not data["download"]


def _is_one_path(value: Any) -> TypeGuard[str]:
    return isinstance(value, str) and "*" not in value and not value.startswith("hf:")


def _is_ours(block: dict[str, Any]) -> bool:
    return str(block.get("_target_")).startswith("phonecnn.")


def _check_hub_layers(names: Any) -> None:
    """Which of these names a model has, only the model can tell."""
    for name in map(str, names if isinstance(names, list) else ()):
        require(
            _HUB_LAYER.fullmatch(name),
            f"There is no layer {name!r}. The layers are called 0, 1, 2 and so on, and some models "
            "have conv1, conv2..., res1, res2..., lstm or latent.",
        )


def _check_targets(config: dict[str, Any]) -> None:
    asked = build("probes", config["probes"], ProbeSettings).asked
    others = [x for x in asked if x not in BUILT_IN and x.lower() not in MEASURES]
    if not others:
        return
    # Only such a target waits for the corpus.
    from phonecnn.data.source import CorpusSource
    from phonecnn.subject.user_labels import UserLabels

    reading = {key: value for key, value in config["data"].items() if key not in NOT_OF_CORPUS}
    labels = UserLabels(build("data", reading, CorpusSource).open()[0], reading)
    for name, _ in map(name_and_kind, others):
        if not (labels.heading(name) or labels.has_tier(name)):
            labels.tier(name)  # It says why not.
