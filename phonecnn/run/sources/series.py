"""The checkpoints that a list or a pattern in `source=` or `weights=` names, in training order."""

import re
from dataclasses import dataclass
from glob import escape, glob
from pathlib import Path
from typing import Any

from phonecnn.corpus.account import some
from phonecnn.encoders.weights import read_saved
from phonecnn.errors import UserError, require
from phonecnn.run.config.overrides import OF_CHECKPOINTS
from phonecnn.run.sources.trainer_state import trainer_state
from phonecnn.store.checkpoints import read_checkpoint
from phonecnn.store.own_files import digest_of

_STEP_KEYS = ("global_step", "step", "steps", "num_updates")
# What a name counts, by the word before its number. A bare number says only what came first.
_COUNTERS = {
    "step": r"(?:steps?[-_=]?|checkpoint-)(\d+)(?![^\W_]|\.\d)",
    "epoch": r"epochs?[-_=]?(\d+)(?![^\W_]|\.\d)",
    "checkpoint": r"^\D*(\d+)\D*$",
}


@dataclass(frozen=True)
class Checkpoint:
    """One `value` of the config's `option`. `step` counts the `unit`s of training behind it."""

    option: str
    value: str
    step: int = 0
    unit: str = "step"

    @property
    def path(self) -> Path:
        return _path(self.value)

    def chosen_in(self, config: dict[str, Any]) -> dict[str, Any]:
        return config | {self.option: self.value}

    def digest(self) -> list[str]:
        """Hash its file, or the weights in its folder."""
        patterns = "*.safetensors", "pytorch_model*.bin"
        inside = sorted(file for each in patterns for file in self.path.glob(each))
        return [digest_of(file) for file in (inside if self.path.is_dir() else [self.path])]


def find_checkpoints(config: dict[str, Any]) -> list[Checkpoint]:
    """Give them by rising step, or none if the config has neither a list nor a pattern."""
    options = [key for key in OF_CHECKPOINTS if _names_several(config[key])]
    if not options:
        return []
    (option, *others), given = options, config[options[0]]
    require(not others, "Give the checkpoints as source or as weights, not as both.")
    entries = given if isinstance(given, list) else [given]
    values = list(dict.fromkeys(x for entry in entries for x in _matches(option, str(entry))))
    require(values, f"{option} is an empty list. Name some checkpoints.")
    if len(values) == 1:
        return [Checkpoint(option, values[0])]
    if option == "source":
        _require_one_kind(values)
        require(config["weights"] is None, "weights would replace those of every checkpoint.")
    unit, steps = _steps(option, [_path(value) for value in values])
    found = [Checkpoint(option, x, step, unit) for x, step in zip(values, steps, strict=True)]
    return sorted(found, key=lambda each: each.step)


def at_last_checkpoint(config: dict[str, Any]) -> dict[str, Any]:
    """Give the config of one model."""
    checkpoints = find_checkpoints(config)
    return checkpoints[-1].chosen_in(config) if checkpoints else config


def _path(value: str) -> Path:
    return Path(value.removeprefix("hf:")).expanduser()


def _names_several(value: Any) -> bool:
    is_pattern = isinstance(value, str) and "*" in value and not _path(value).exists()
    return is_pattern or isinstance(value, list)


def _matches(option: str, entry: str) -> list[str]:
    """Only a star is a wildcard, so that a path may hold any other character."""
    pattern = "*".join(map(escape, str(_path(entry)).split("*")))
    found = sorted(glob(pattern))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    require(found, f"{option} names {entry}, which matches nothing on this machine.")
    return ["hf:" * entry.startswith("hf:") + path for path in found]


def _require_one_kind(values: list[str]) -> None:
    of_hub = values[0].startswith("hf:")
    odd = [x for x in values if x.startswith("hf:") != of_hub or _path(x).is_dir() != of_hub]
    require(
        not odd,
        "Several sources must be the .ckpt files of one of our runs, or hf: and the folders of "
        f"one training. These are not: {some(odd, 3)}. To compare models, part them by commas, "
        "without brackets, and add -m.",
    )


def _steps(option: str, paths: list[Path]) -> tuple[str, list[int]]:
    """Take what all the checkpoints say themselves, and else what all their names say."""
    saved = [_saved_step(option, path) for path in paths]
    if None not in saved:
        return "step", [step for step in saved if step is not None]
    names = [path.stem if path.is_file() else path.name for path in paths]
    if len({path.name for path in paths}) == 1:
        names = [path.parent.name for path in paths]
    if counted := _counted_by_name(names):
        return counted
    silent = [str(path) for path, step in zip(paths, saved, strict=True) if step is None]
    raise UserError(
        f"The order of the checkpoints is not known, since there is no step in {some(silent, 2)}, "
        "and the names do not give one order. Save global_step beside the state dict, or name "
        "each file like step-500.pt."
    )


def _counted_by_name(names: list[str]) -> tuple[str, list[int]] | None:
    counts = {}
    for unit, pattern in _COUNTERS.items():
        found = [re.findall(pattern, name, re.IGNORECASE) for name in names]
        if all(len(numbers) == 1 for numbers in found):
            counts[unit] = [int(number) for (number,) in found]
    if len({re.sub(r"\d+", "0", name) for name in names}) > 1:
        counts.pop("checkpoint", None)  # The numbers of net_500 and net_1k count different things.
    if {"step", "epoch"} <= counts.keys():
        steps = [step for _, step in sorted(zip(counts["epoch"], counts["step"], strict=True))]
        if steps != sorted(steps):  # They start again in each epoch.
            return None
    return next(iter(counts.items()), None)


def _saved_step(option: str, path: Path) -> int | None:
    if option == "source" and path.is_file():
        return int(read_checkpoint(path)["global_step"])
    saved = read_saved(path) if path.is_file() and path.suffix != ".safetensors" else {}
    for record in (saved, trainer_state(path)):
        steps = [record.get(key) for key in _STEP_KEYS] if isinstance(record, dict) else []
        for step in steps:
            if isinstance(step, int):
                return step
    return None
