"""Running a sweep's jobs through the launcher that Hydra's config names."""

import gc
import traceback
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn
from hydra.types import HydraContext
from omegaconf import DictConfig

from phonecnn.errors import UserError, require
from phonecnn.progress import console
from phonecnn.run.config.composing import Composer, Overrides
from phonecnn.run.config.overrides import quoted
from phonecnn.run.job import cluster
from phonecnn.run.job.running import run_job
from phonecnn.run.sweep.planning import Plan
from phonecnn.store.atomic import write_text
from phonecnn.store.run_folder import RunFolder

_WAITING, _RUNNING = "waiting", "running"


def launch(composer: Composer, plans: list[Plan], output: Path, first_number: int = 0) -> None:
    """Return when all jobs have ended, however they did. What became of each is in its folder."""
    try:
        for plan in plans:
            write_text(_state_file(plan.folder), _WAITING)
        returned = _hand_over(composer, plans, output, first_number)
    except Exception as error:
        if queued := _submitit_jobs(error):
            _wait_for(queued, plans)
        else:
            _launch_the_rest(composer, plans, output, first_number, error)
        return
    finally:
        for plan in plans:
            _state_file(plan.folder).unlink(missing_ok=True)
    for each in returned:
        each.return_value  # noqa: B018 (raises what the job's wrapper raised)


def _hand_over(
    composer: Composer, plans: list[Plan], output: Path, first_number: int
) -> list[JobReturn]:
    config = composer.with_hydra(plans[0].overrides | _no_hydra_files(output))
    side_by_side = "joblib" in config.hydra.launcher._target_
    folders = dict(enumerate((plan.folder for plan in plans), first_number))
    own = [[v for k, v in plan.overrides.items() if not k.startswith("hydra")] for plan in plans]
    with composer.resolving(config):
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(composer.loader, Callbacks(config)),
            task_function=partial(_run, folders, side_by_side),
            config=config,
        )
        return list(launcher.launch(own, initial_job_idx=first_number))


def _run(folders: dict[int, RunFolder], side_by_side: bool, config: DictConfig) -> None:
    folder, leader = folders[HydraConfig.get().job.num], cluster.is_leader()
    console.print(f"\nJob {folder.path.name}")
    if leader:
        write_text(_state_file(folder), _RUNNING)
    try:
        run_job(folder, share_gpus=side_by_side)
    except UserError as error:
        console.print(f"Job {folder.path.name} failed: {error}")
    if leader:
        _state_file(folder).unlink(missing_ok=True)
    gc.collect()  # A model and its trainer hold each other, and the next job needs their memory.


def _submitit_jobs(error: Exception) -> list[Any]:
    """submitit's launcher raises at its first dead job, and has the others only in its frame."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if "submitit_launcher" in frame.f_globals["__name__"] and "jobs" in frame.f_locals:
            return list(frame.f_locals["jobs"])
    return []


def _wait_for(queued: list[Any], plans: list[Plan]) -> None:
    console.print("A job has died. Waiting for the others.")
    for job, plan in zip(queued, plans, strict=True):
        job.wait()
        if _state(plan.folder):
            _record_death(plan.folder, f"See {job.paths.stderr}.")


def _launch_the_rest(
    composer: Composer, plans: list[Plan], output: Path, first_number: int, error: Exception
) -> None:
    """One killed worker ends all of joblib's. Those that were running go on one at a time."""
    numbered = list(enumerate(plans, first_number))
    for plan in plans:
        with FileLock(plan.folder.path / ".job.lock"):
            pass  # Another launcher may have left it running.
    running = [(number, plan) for number, plan in numbered if _state(plan.folder) == _RUNNING]
    waiting = [(number, plan) for number, plan in numbered if _state(plan.folder) == _WAITING]
    require(running, f"The launcher stopped: {type(error).__name__}: {error}")
    if len(running) == 1:
        _record_death(running[0][1].folder, "It may have run out of memory.")
    else:
        console.print("A job has died, and stopped the others. Each now goes on alone.")
        for number, plan in running:
            launch(composer, [plan], output, number)
    if waiting:
        launch(composer, [plan for _, plan in waiting], output, waiting[0][0])


def _record_death(folder: RunFolder, hint: str) -> None:
    if not folder.finished:
        write_text(folder.failure_file, f"Its process was killed. {hint}\n")


def _state_file(folder: RunFolder) -> Path:
    """It is there from a job's launch until its end, so a job that died leaves it behind."""
    return folder.path / ".launched"


def _state(folder: RunFolder) -> str | None:
    return _state_file(folder).read_text() if _state_file(folder).exists() else None


def _no_hydra_files(output: Path) -> Overrides:
    settings = {
        "hydra.sweep.dir": quoted(str(output)),
        "hydra.sweep.subdir": "'.'",
        "hydra.output_subdir": "null",
        "hydra.job.chdir": "false",
        "hydra/job_logging": "none",
        "hydra/hydra_logging": "none",
    }
    return {key: f"{key}={value}" for key, value in settings.items()}
