"""A job's Lightning loggers other than W&B, each with a folder of its own under `logs/`."""

import csv
import inspect
import re
import shutil
from pathlib import Path
from typing import Any

from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger

from phonecnn.building import build, find
from phonecnn.errors import UserError, require
from phonecnn.report.section import Section
from phonecnn.report.sharing import shareable

_MARK = ".phonecnn"
_NO_LOGGER = "{}._target_ is not a logger of pytorch_lightning."


def split_loggers(block: Any) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Give the W&B options of the config's `logger`, and each other logger's block by its name."""
    require(isinstance(block or {}, dict), f"logger is {block!r}. Give a name, such as csv.")
    block = block or {}
    require(
        "_target_" not in block,
        "Give the logger a name, as in +logger.mine._target_=my_package.MyLogger.",
    )
    others = {name: each for name, each in block.items() if isinstance(each, dict)}
    wandb = {key: value for key, value in block.items() if key not in others and value is not None}
    return wandb, others


def require_loggers(block: Any) -> None:
    """Refuse what shows without starting a logger, which has to wait for the corpus."""
    for name, each in split_loggers(block)[1].items():
        _kind_of(name, each)


def _kind_of(name: str, block: dict[str, Any]) -> Any:
    option = f"logger.{name}"
    require(re.fullmatch(r"[\w-]+", name), f"{option} needs a name of letters and digits.")
    require("save_dir" not in block, f"{option}.save_dir is set by phonecnn. Remove it.")
    kind = find(option, block.get("_target_"))
    require(
        not (isinstance(kind, type) and issubclass(kind, WandbLogger)),
        f"{option} would send W&B this machine's name and paths. Give logger=wandb.",
    )
    may_be_logger = issubclass(kind, Logger) if isinstance(kind, type) else callable(kind)
    require(may_be_logger, _NO_LOGGER.format(option))
    return kind


def open_logger(name: str, block: dict[str, Any], folder: Path, settings: dict[str, Any]) -> Logger:
    """Start a logger anew. What it held is logged again from the checkpoint."""
    option, home = f"logger.{name}", folder / "logs" / name
    place = {"save_dir": str(home)} if _takes_folder(_kind_of(name, block)) else {}
    if place:
        _empty(home)
    try:
        logger = build(option, block, **place)
        require(isinstance(logger, Logger), _NO_LOGGER.format(option))
        logger.log_hyperparams(settings)
    except ImportError as error:
        raise UserError(f"{option} needs a package that is not installed: {error}") from None
    except (TypeError, ValueError) as error:
        raise UserError(f"The {option}.* options do not work: {error}") from None
    return logger


def log_results(logger: Logger, saved: list[Section]) -> None:
    """Log the metrics of a shareable report, at the training's last step.

    One that has a curve gets `final/` in front, since the tested epoch need not be the last.
    """
    sections = shareable(saved)
    tables = [table for section in sections for table in section.tables]
    rows = [row for table in tables if table.name == "learning_curves" for row in table.rows]
    curves = {name for row in rows for name in row}
    metrics = {
        f"final/{name}" if name in curves else name: value
        for section in sections
        for name, value in section.metrics.items()
        if isinstance(value, int | float)
    }
    if isinstance(logger, CSVLogger):
        _read_columns(logger)
    logger.log_metrics(metrics, int(rows[-1]["step"]) - 1 if rows else 0)
    logger.save()


def _takes_folder(kind: Any) -> bool:
    """A subclass may pass its `**options` on to a parent that takes `save_dir`."""
    for each in getattr(kind, "__mro__", [kind]):
        parameters = inspect.signature(each).parameters
        if "save_dir" in parameters:
            return True
        if not any(x.kind is x.VAR_KEYWORD for x in parameters.values()):
            break
    return False


def _empty(home: Path) -> None:
    mark = home.with_name(f"{_MARK}-{home.name}")
    if home.exists():
        require(
            mark.exists(),
            f"{home} was not written by phonecnn, and a logger would replace it. Move it, or give "
            "another output_dir.",
        )
        shutil.rmtree(home)
    home.parent.mkdir(exist_ok=True)
    mark.touch()
    home.mkdir()


def _read_columns(logger: CSVLogger) -> None:
    """Under `ddp_spawn` another process wrote the rows, so this one does not know their columns."""
    file = Path(logger.experiment.metrics_file_path)
    if file.exists():
        with file.open(newline="") as lines:
            logger.experiment.metrics_keys = next(csv.reader(lines))
