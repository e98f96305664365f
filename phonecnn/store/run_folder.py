"""Where a job keeps its files, and what they say of its state."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from phonecnn.errors import UserError, require
from phonecnn.store.atomic import write_text
from phonecnn.store.migration import migrate_config
from phonecnn.store.version import FORMAT_VERSION, require_readable


@dataclass(frozen=True)
class RunFolder:
    """The folder of one run, or of one job of a sweep."""

    path: Path

    @property
    def config_file(self) -> Path:
        return self.path / "config.yaml"

    @property
    def metrics_file(self) -> Path:
        return self.path / "metrics.json"

    @property
    def splits_file(self) -> Path:
        return self.path / "splits.json"

    @property
    def corpus_file(self) -> Path:
        return self.path / "corpus.json"

    @property
    def failure_file(self) -> Path:
        return self.path / "failure.txt"

    def checkpoint(self, which: str) -> Path:
        return self.path / "checkpoints" / f"{which}.ckpt"

    @property
    def finished(self) -> bool:
        """Tell whether it has metrics. If they are damaged, the job is simply tested again."""
        try:
            self.read_metrics()
        except UserError:
            return False
        return True

    @property
    def has_results(self) -> bool:
        return self.metrics_file.exists() or self.checkpoint("last").exists()

    @property
    def outdated(self) -> bool:
        """Tell whether its results came from methods that have since been corrected."""
        return self.finished and self.read_config().get("provenance", {}).get("format") == 1

    def read_config(self) -> dict[str, Any]:
        require(
            self.config_file.is_file(),
            f"{self.path} is not a run folder: it has no config.yaml. "
            "For a sweep, name the folder of one of its jobs.",
        )
        try:
            config = yaml.safe_load(self.config_file.read_bytes())
        except yaml.YAMLError as error:
            raise UserError(f"{self.config_file} is damaged: {error}") from error
        version = config.get("format_version") if isinstance(config, dict) else None
        require_readable(version, self.config_file)
        if self.has_results and self.splits_file.exists():
            provenance = config.get("provenance")  # It comes last, so a file cut short lacks it.
            require(
                isinstance(provenance, dict) and "corpus" in provenance, damaged(self.config_file)
            )
        return migrate_config(config)

    def write_config(self, config: dict[str, Any]) -> None:
        settings = {key: value for key, value in config.items() if key != "format_version"}
        whole = {"format_version": FORMAT_VERSION, **settings}
        write_text(self.config_file, yaml.safe_dump(whole, sort_keys=False, allow_unicode=True))

    def read_metrics(self) -> dict[str, float]:
        return read_record(self.metrics_file)

    def read_splits(self) -> dict[str, list[str]]:
        return read_record(self.splits_file, train=list, val=list, test=list)

    def has_splits(self, splits: Mapping[str, Sequence[str]]) -> bool:
        return self.read_splits() == {name: list(speakers) for name, speakers in splits.items()}

    def read_corpus_record(self) -> dict[str, Any] | None:
        """Give what the run noted of its recordings. Format 1 noted nothing."""
        return read_record(self.corpus_file) if self.corpus_file.exists() else None

    def read_failure(self) -> str | None:
        if not self.failure_file.exists():
            return None
        return self.failure_file.read_text("utf-8", "replace").strip()


@dataclass(frozen=True)
class SweepJob:
    """A job as a reducer sees it: its folder, and the value of each swept setting."""

    folder: RunFolder
    settings: dict[str, Any]

    @property
    def name(self) -> str:
        return self.folder.path.name

    @property
    def status(self) -> str:
        if self.folder.finished:
            return "finished"
        return "failed" if self.folder.failure_file.exists() else "unfinished"


def read_record(path: Path, **kinds: type) -> dict[str, Any]:
    """Read one of a folder's JSON files, which must have an entry of each type in `kinds`."""
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise UserError(f"{path} is missing. Restore it from a copy.") from None
    except ValueError:
        record = None
    require(isinstance(record, dict), damaged(path))
    require(all(isinstance(record.get(key), kind) for key, kind in kinds.items()), damaged(path))
    return record


def damaged(path: Path) -> str:
    return (
        f"{path} is damaged, or was not written by phonecnn. Restore it from a copy, or give "
        "another output_dir."
    )


@contextmanager
def locked(folder: Path, name: str) -> Iterator[None]:
    """Hold one of the folder's locks. The system frees it however the process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / f".{name}.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UserError(
            f"Another command is writing to {folder}. Wait for it, or give another output_dir."
        ) from None
    try:
        yield
    finally:
        lock.release()


def run_of(source: Path) -> RunFolder:
    """Give the run that a source is, or in whose folder it lies as a checkpoint."""
    require(
        source.exists(),
        f"source is {source}, which is not a folder or a checkpoint. A model on the hub starts "
        "with hf:.",
    )
    if source.is_dir():
        return RunFolder(source)
    runs = [run for run in map(RunFolder, source.parents) if run.checkpoint("last").is_file()]
    require(
        runs,
        f"{source} is not in the folder of one of our runs, which alone says whom it was trained "
        "on. Put it there or, for another model, name that as source and this file as weights.",
    )
    return runs[0]
