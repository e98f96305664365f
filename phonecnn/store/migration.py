"""From format 1 to format 2. Files are migrated as they are read, and stay as they are on disk."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

from phonecnn.store.corrections import CORRECTIONS

Plain = dict[str, Any]

# Where the code that format 1 named has gone, within the package.
_MOVED = {
    "models.phone_cnn.PhoneCNN": "models.phone_cnn.model.PhoneCNN",
    "models.phone_resnet.PhoneResNet": "models.phone_resnet.model.PhoneResNet",
    "models.keyword_cnn.KeywordCNN": "models.keyword_cnn.model.KeywordCNN",
    "models.sparse_ae.SparseAutoencoder": "models.autoencoders.sparse_ae.SparseAutoencoder",
    "models.tanh_ae.TanhAutoencoder": "models.autoencoders.tanh_ae.TanhAutoencoder",
    "callbacks.questions.layers.Layers": "analyses.profile.analysis.LayerProfile",
    "callbacks.questions.units.Units": "analyses.selectivity.analysis.UnitSelectivity",
    "callbacks.questions.causes.Ablation": "analyses.causes.analysis.UnitAblation",
    "callbacks.questions.causes.Removal": "analyses.causes.analysis.LayerRemoval",
    "callbacks.questions.continua.Continua": "analyses.continua.analysis.Continua",
    "callbacks.questions.tokens.TokenFiles": "analyses.tokens.analysis.TokenFiles",
    "report.sections.genealogy.genealogy_section": (
        "analyses.genealogy.analysis.genealogy_section"
    ),
    "report.sections.widths.widths_section": "analyses.morphing.report.widths.widths_section",
    "report.sections.layerwise.models.models_section": (
        "analyses.profile.report.models.models_section"
    ),
}
# The plots that have moved into an analysis's package, with that package and their name there.
_MOVED_PLOTS = {
    "by_width": ("genealogy", "by_width"),
    "checks": ("deconvnet", "checks"),
    "confusion": ("scores", "confusion"),
    "filter_grid": ("genealogy", "filters"),
    "filter_tree": ("genealogy", "tree"),
    "forming": ("deconvnet", "forming"),
    "kl_curves": ("kl", "curves"),
    "projections": ("deconvnet", "projections"),
    "rays": ("morphing", "rays"),
    "shares": ("selectivity", "shares"),
    "traces": ("morphing", "traces"),
    "widths": ("morphing", "widths"),
}
# The analysis of each callback, under whose name its state now lies.
_ANALYSES = {
    "BottleneckKL": "kl",
    "Deconvnet": "deconvnet",
    "Generation": "generation",
    "Morphing": "morphing",
    "Reconstruction": "reconstruction",
    "Scores": "scores",
}
# A block of a config is known by the end of its `_target_`, or else by its name.
# These are the options that format 1 lacked, with the values that do what it did.
_ADDED: dict[str, Plain] = {
    "features": {"level": "absolute"},
    **{
        kind: {"skip_bad": False}
        for kind in ("SegmentData", "ContextData", "FrameData", "ClipData", "data")
    },
    "Continua": {"stimuli": None, "ends": None, "symbols": None},
    "Generation": {"required": False},
    "TanhAutoencoder": {"init": "orthogonal"},
    "probes": {"method": "ridge", "control_tokens": None},
    "LayerRemoval": {"fit_tokens": 1000, "layers": None},
    "UnitAblation": {"layers": None},
    "UnitSelectivity": {"layers": None},
}
_NEW_ANALYSES = {"lens", "erasure", "steering", "dictionary", "recordings"}
_CAVEAT = re.compile("was trained on LibriSpeech|phone labels are automatic")
_REMOVED = {"LayerProfile": ("kl_components",)}
# Each default of format 2, and then that of format 1.
_CHANGED: dict[str, dict[str, tuple[Any, Any]]] = {
    "BottleneckKL": {"split": (None, "train")},
    "Continua": {"vowels": (["ih", "eh"], ["iy", "eh"])},
    "data": {"batch_size": (None, 1)},
    "probes": {"targets": (None, ["phone", "manner", "place", "voicing"])},
}
# What each `experiment=` sets now, and left to the other choices then.
_SET_SINCE = {
    "kemper2015": ("features.compression",),
    "kemper2015_designs": ("model.channels", "model.dense"),
    "tenbosch2018_morph": ("model.variation",),
}


def migrate_config(config: Plain) -> Plain:
    """Give a job's config with `first_format: 1`, which stays with the folder for good.

    `provenance.format` marks results of that format, until the job is tested again.
    """
    if config["format_version"] > 1:
        return config
    config = deepcopy(config) | {"typed": [], "first_format": 1}
    config.setdefault("features", {})  # An analysis had none.
    if "source" in config:
        config |= {"revision": None, "language": None}
    for _, _, block in _blocks(config):
        if moved := _MOVED.get(str(block.get("_target_")).removeprefix("phonecnn.")):
            block["_target_"] = f"phonecnn.{moved}"
    for _, kind, block in _blocks(config):
        _migrate_block(kind, block)
    if "provenance" in config:
        config["provenance"]["format"] = 1
    return config


def with_former_defaults(
    config: Plain, experiment: str | None, without_experiment: Callable[[], Plain]
) -> Plain:
    """Give the config that a command stood for in format 1. What was typed stays.

    `without_experiment` gives the config of the same command without its `experiment=`.
    """
    config = deepcopy(config) | {"first_format": 1}
    for name, kind, block in _blocks(config):
        changed = _CHANGED.get(kind, {}).items()
        former = {key: old for key, (new, old) in changed if block.get(key) == new}
        for key, value in (former | _ADDED.get(kind, {})).items():
            if f"{name}.{key}" not in config["typed"]:
                block[key] = deepcopy(value)
    if "ask" in config and "ask" not in config["typed"]:
        config["ask"] = "all"
        for name in (config["analyses"] or {}).keys() & _NEW_ANALYSES:
            if not any(key.startswith(f"analyses.{name}") for key in config["typed"]):
                config["analyses"][name] = None
    if experiment in _SET_SINCE:
        plain = without_experiment()
        for name, key in (option.split(".") for option in _SET_SINCE[experiment]):
            config[name][key] = plain[name][key]
    return config


def migrate_checkpoint(checkpoint: Plain) -> Plain:
    """Change the checkpoint in place, since its tensors may be large."""
    ours, states = checkpoint["phonecnn"], checkpoint.get("callbacks", {})
    if ours["format_version"] > 1:
        return checkpoint
    _migrate_block("features", ours["front_end"]["settings"])
    if log := states.get("EpochLog"):
        log["rows"] = [migrate_metrics(row) for row in log["rows"]]
    if kl := states.get("BottleneckKL"):
        for row in kl["history"]:
            row["paper_kl"] = row.pop("kl")
        if ours["kind"] == "phone_resnet":  # Its values took in the neighbouring phones.
            kl["history"] = []
        elif ours["kind"] == "phone_cnn" and kl["history"]:
            last = kl["history"][-1]
            if ours["settings"]["kernels"][0][1] and not last["layer"].startswith("dense"):
                kl["outdated"] = {"kl": f"Up to epoch {last['epoch']}: {CORRECTIONS['kl curves']}"}
    if features := states.get("Deconvnet"):
        last = max((row["epoch"] for row in features["history"]), default=0)
        features["outdated"] = (
            {"forming": f"Up to epoch {last}: {CORRECTIONS['forming']}"} if last else {}
        )
    for key in states.keys() & _ANALYSES.keys():
        state = states[key]
        states[key] = {_ANALYSES[key]: {"rows": state.pop("history"), **state}}
    ours["format_version"] = 2
    return checkpoint


def migrate_metrics(metrics: Plain) -> Plain:
    """Name the KL of format 1 as the paper's estimator, which it was."""
    return {re.sub(r"^kl/", "kl_paper/", key): value for key, value in metrics.items()}


def migrate_section(section: Plain) -> Plain:
    """Find its plots, and say which of its figures came from methods since corrected."""
    if section["format_version"] > 1:
        return section
    section["redactions"] = section.pop("stand_ins")
    section["metrics"] = migrate_metrics(section["metrics"])
    section["caveats"] = [text for text in section["findings"] if _CAVEAT.search(text)]
    for figure in section["figures"]:
        if moved := _MOVED_PLOTS.get(figure["plot"]):
            figure["plot"] = "phonecnn.analyses.{}.report.plot_{}:draw".format(*moved)
    has_intervals = any(key.endswith("_low") for key in section["metrics"])
    if section["error"] or (section["name"] in ("scores", "reconstruction") and not has_intervals):
        return section
    return section | {"outdated": CORRECTIONS.get(section["name"], "")}


def _migrate_block(kind: str, block: Plain) -> None:
    block |= deepcopy(_ADDED.get(kind, {}))
    for option in _REMOVED.get(kind, ()):
        block.pop(option, None)


def _blocks(config: Plain, prefix: str = "") -> Iterator[tuple[str, str, Plain]]:
    """Give each block at any depth, with its dotted name and its kind."""
    for key, block in config.items():
        if isinstance(block, dict):
            name = f"{prefix}{key}"
            target = str(block.get("_target_", ""))
            yield name, target.rpartition(".")[2] if target.startswith("phonecnn.") else name, block
            yield from _blocks(block, f"{name}.")
