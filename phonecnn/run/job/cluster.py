"""This process's place among those of a job, as SLURM, torchrun or Lightning announce it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

_RANKS = ("RANK", "LOCAL_RANK", "NODE_RANK", "GROUP_RANK", "SLURM_PROCID")


def is_leader() -> bool:
    """Tell whether this is rank 0, which alone locks and writes."""
    return all(os.environ.get(name, "0") == "0" for name in _RANKS)


def local_rank() -> int:
    """Give this process's number on its machine."""
    return int(os.environ.get("LOCAL_RANK") or os.environ.get("SLURM_LOCALID") or 0)


def is_distributed(trainer: dict[str, Any]) -> bool:
    """Tell whether these Trainer settings may take more than one process."""
    devices = trainer.get("devices", 1)
    one_device = len(devices) == 1 if isinstance(devices, list) else devices == 1
    one_node = trainer.get("num_nodes", 1) == 1
    return not (one_device and one_node and trainer.get("strategy", "auto") == "auto")


def slurm_tasks() -> int:
    """Count the tasks that `srun` started. A shell is one, whatever `SLURM_NTASKS` it was given."""
    interactive = os.environ.get("SLURM_JOB_NAME") in ("bash", "interactive")
    return 1 if interactive else int(os.environ.get("SLURM_STEP_NUM_TASKS", "1"))


def under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def ranks_are_started() -> bool:
    """Tell whether something else has started every rank, so that we must start none."""
    return slurm_tasks() > 1 or under_torchrun()


def command_is_repeated(trainer: dict[str, Any]) -> bool:
    """Tell whether other processes run the same command line as part of the same job."""
    by_hand = "NODE_RANK" in os.environ
    return not is_leader() or (is_distributed(trainer) and (ranks_are_started() or by_hand))


@contextmanager
def slot(folder: Path) -> Iterator[int]:
    """Hold the lowest number that no other job running in the folder holds."""
    for number in count():
        lock = FileLock(folder / f".slot-{number}.lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            continue
        try:
            yield number
        finally:
            lock.release()
        return
