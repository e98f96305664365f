"""Whether a config may take over a folder, and what changes in the folder if it does."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from phonecnn.building import build
from phonecnn.errors import require
from phonecnn.report.saved_style import save_style, saved_style
from phonecnn.report.written_files import DRAWN, EXPORTED, require_replaceable
from phonecnn.run.config.arguments import NOTHING, InMemory
from phonecnn.run.config.values import flatten
from phonecnn.store.own_files import OwnFiles
from phonecnn.store.run_folder import RunFolder, locked

# These change no result.
_FREE = (
    "format_version",
    "first_format",
    "typed",
    "provenance",
    "logger",
    "report",
    "reducers",
    "optimized_metric",
    "trust",
)
_FREE_KEYS = ("trainer.enable_progress_bar", "trainer.log_every_n_steps")
_WRITTEN = (
    "metrics.json",
    "summary.csv",
    *DRAWN,
    "checkpoints",
    "sections",
    "splits.json",
    "corpus.json",
    "failure.txt",
    *EXPORTED,
)


def require_unused(folder: Path) -> None:
    """Refuse a folder that is not ours, if it holds anything that a run would overwrite."""
    taken = [name for name in ("config.yaml", *_WRITTEN) if (folder / name).exists()]
    require(
        not taken,
        f"{folder} already holds {', '.join(taken)}, which this command would overwrite. "
        "Give another output_dir.",
    )


def require_continuable(
    folder: RunFolder, wanted: dict[str, Any], given: InMemory = NOTHING
) -> None:
    """Refuse a config or a corpus other than that which gave the folder's results."""
    if not folder.finished:
        require_replaceable(folder.path)
    if not folder.has_results:
        return
    saved = folder.read_config()
    # A failed analysis must not hold the trained model hostage.
    free = (*_FREE, "callbacks") if folder.read_failure() and not folder.finished else _FREE
    old, new = _settings(saved, free), _settings(wanted, free)
    movable = adds_epochs(saved, wanted) or _can_stop_sooner(folder, saved, wanted)
    extended = ("trainer.max_epochs",) if movable else ()
    differences = [
        f"  {key}: {old.get(key, 'not set')} there, {new.get(key, 'not set')} now"
        for key in {**old, **new}
        if key not in (*_FREE_KEYS, *extended) and old.get(key) != new.get(key)
    ]
    require(
        not differences,
        f"{folder.path} holds the results of a different config:\n"
        + "\n".join(differences)
        + "\nGive another output_dir, or repeat the settings that it was made with.",
    )
    # What would fail later is refused here, while the folder still has its metrics and its report.
    if saved_style(folder.path) != wanted["report"]:
        from phonecnn.report.style import Style

        build("report", wanted["report"], Style)
        require_replaceable(folder.path, DRAWN)
    if _is_redone(saved, wanted):
        require_replaceable(folder.path, (*DRAWN, *EXPORTED, *["metrics.json"] * folder.finished))
        _epochs_trained(folder)
    _require_same_inputs(folder, saved, wanted, given)


def _require_same_inputs(
    folder: RunFolder, saved: dict[str, Any], wanted: dict[str, Any], given: InMemory
) -> None:
    # Only a folder with results waits for torch.
    from phonecnn.run.job import provenance
    from phonecnn.run.job.modelling import require_room_in_schedule, require_same_code
    from phonecnn.run.sources.opening import open_subject

    provenance.require_same_stimuli(folder, saved, wanted)
    if "analyses" in wanted:
        subject = open_subject(wanted | {"trainer": {"accelerator": "cpu"}}, given)
        provenance.require_same_subject(folder, saved, wanted, subject)
        return
    fingerprint, splits = _corpus(json.dumps({key: wanted[key] for key in ("data", "features")}))
    provenance.require_same_corpus(folder, saved, fingerprint)
    provenance.require_same_splits(folder, splits)
    require_same_code(folder, wanted)
    if adds_epochs(saved, wanted):
        require_room_in_schedule(folder, wanted["trainer"]["max_epochs"])


def is_same_job(saved: dict[str, Any], wanted: dict[str, Any]) -> bool:
    return _settings(saved, _FREE) == _settings(wanted, _FREE)


def _settings(config: dict[str, Any], free: tuple[str, ...]) -> dict[str, Any]:
    return flatten({key: value for key, value in config.items() if key not in free})


def adds_epochs(saved: dict[str, Any], wanted: dict[str, Any]) -> bool:
    old, new = (config.get("trainer", {}).get("max_epochs") for config in (saved, wanted))
    return isinstance(old, int) and isinstance(new, int) and 0 <= old < new


def _is_redone(saved: dict[str, Any], wanted: dict[str, Any]) -> bool:
    """No config tells whether an edit or an analysis in memory is still the same."""
    groups = (wanted.get(name) or {} for name in ("analyses", "callbacks"))
    blocks = [wanted, *(block for group in groups for block in group.values() if block)]
    return adds_epochs(saved, wanted) or any("in_memory" in block for block in blocks)


def _can_stop_sooner(folder: RunFolder, saved: dict[str, Any], wanted: dict[str, Any]) -> bool:
    """Let a higher `max_epochs` be taken back, as far as training has not passed the lower one."""
    return (
        adds_epochs(wanted, saved)
        and not folder.finished
        and _epochs_trained(folder) <= wanted["trainer"]["max_epochs"]
    )


def _epochs_trained(folder: RunFolder) -> int:
    """Refuse checkpoints from which training could not go on."""
    from phonecnn.store.checkpoints import read_checkpoint

    if not folder.checkpoint("last").exists():
        return 0
    return 1 + max(read_checkpoint(folder.checkpoint(each))["epoch"] for each in ("last", "best"))


def adopt(folder: RunFolder, wanted: dict[str, Any]) -> None:
    """Make `wanted` the folder's config, once `require_continuable` has let it through."""
    with locked(folder.path, "job"):
        if not folder.has_results:
            folder.write_config(wanted)
            return
        saved = folder.read_config()
        if folder.finished and _is_redone(saved, wanted):
            OwnFiles(folder.path).remove(folder.metrics_file)
        if not folder.finished:
            save_style(folder.path, wanted["report"], folder.path)
        elif saved_style(folder.path) != wanted["report"]:
            from phonecnn.report.style import Style
            from phonecnn.report.writing import write_report

            write_report(folder.path, build("report", wanted["report"], Style))
        folder.write_config(wanted | {"provenance": saved["provenance"]})


def forget_corpora() -> None:
    """A command reads a corpus once for all its jobs, but files may change before the next."""
    _corpus.cache_clear()


@cache
def _corpus(source: str) -> tuple[str, dict[str, Any]]:
    from phonecnn.run.sources.data import open_data

    data = open_data(json.loads(source) | {"seed": 0})
    return data.corpus.fingerprint, data.splits.by_name()
