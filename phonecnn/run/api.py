"""`phonecnn.analyze`: the command as a function, which also takes a model in memory."""

import csv
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

from phonecnn.layers.capture import evaluating
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.config.overrides import quoted
from phonecnn.run.sources.opening import lent_module
from phonecnn.run.sweep.running import run_command
from phonecnn.store.run_folder import RunFolder


@dataclass(frozen=True)
class Analysed:
    """A finished analysis. Its other results are files in `folder`."""

    folder: Path

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def metrics(self) -> dict[str, float]:
        return RunFolder(self.folder).read_metrics()

    @property
    def layers(self) -> dict[str, dict[str, float]]:
        """Give the numbers of `tables/layers.csv`, by layer and column."""
        with (self.folder / "tables" / "layers.csv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        texts = ("layer", "is", "corpus")
        return {
            row["layer"]: {key: float(x or "nan") for key, x in row.items() if key not in texts}
            for row in rows
        }


def analyze(
    source: str | Path | nn.Module, root: str | Path | None = None, **options: Any
) -> Analysed:
    """Analyse a run folder, "hf:<name>" or a module on the corpus in `root`.

    `options` are those of the command, with groups as dicts: `data={"max_utterances": 66}`. A
    module stays on its device, and is left as it was.
    """
    with ExitStack() as stack:
        overrides = _overrides({} if root is None else {"data": {"root": root}})
        overrides += _overrides(options)
        if isinstance(source, nn.Module):
            stack.enter_context(evaluating(source))
            stack.callback(lent_module.reset, lent_module.set(source))
            overrides.append(f"+source.in_memory={quoted(type(source).__name__)}")
        else:
            overrides += _overrides({"source": source})
        folder = run_command("analyze", Arguments(overrides))
    assert folder is not None
    return Analysed(folder)


def _overrides(options: dict[str, Any], prefix: str = "") -> list[str]:
    found = []
    for key, value in options.items():
        if isinstance(value, dict) and key not in ("labels", "names"):
            found += _overrides(value, f"{prefix}{key}.")
        elif key in ("logger", "callbacks") and not prefix:
            found.append(f"{key}={value or 'none'}")
        else:
            found.append(f"{'+' * (key == 'names')}{prefix}{key}={_written(value)}")
    return found


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{_written(each)}' for key, each in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_written, value))}]"
    if isinstance(value, str | Path):
        return quoted(str(value))
    return "null" if value is None else str(value)
