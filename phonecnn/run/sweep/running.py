"""One command from start to end: a single run, or a sweep and its summary."""

import shutil
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path

from hydra.core.utils import env_override

from phonecnn.errors import UserError, require, require_count
from phonecnn.progress import console
from phonecnn.run.config.arguments import NOTHING, Arguments, InMemory
from phonecnn.run.config.composing import Composer
from phonecnn.run.config.styling import restyled
from phonecnn.run.job import cluster
from phonecnn.run.job.resume import adds_epochs, adopt, forget_corpora
from phonecnn.run.job.running import run_job
from phonecnn.run.sweep.early_checks import check_early
from phonecnn.run.sweep.launching import launch
from phonecnn.run.sweep.objective import grid_objectives, require_validation_metric
from phonecnn.run.sweep.planning import SweepPlanner, check_run
from phonecnn.run.sweep.searching import Search
from phonecnn.store.cache import using_cache
from phonecnn.store.run_folder import locked
from phonecnn.store.sweep_folder import SweepRecord


def run_command(config_name: str, arguments: Arguments, given: InMemory = NOTHING) -> Path | None:
    """Give the folder that was written, if one was."""
    forget_corpora()
    composer = Composer(config_name, arguments)
    if composer.show(arguments):
        return None
    with env_override(composer.environment()):
        return _run_in_folder(composer, given)


def _run_in_folder(composer: Composer, given: InMemory) -> Path | None:
    config, groups = composer.compose(composer.first)
    require_validation_metric(config.get("optimized_metric"))
    if cluster.command_is_repeated(config.get("trainer", {})):
        require(
            config["output_dir"] and not composer.multirun,
            "Several tasks run this command together, so it needs an output_dir and cannot be a "
            "sweep. For a sweep on a cluster, use hydra/launcher=submitit_slurm.",
        )
    require(not (composer.multirun and given.objects), "A sweep names callbacks by their _target_.")
    if given.source is None and not composer.multirun:
        check_early([config])
    label = groups.get("experiment") or groups.get("model") or Path(composer.config_name).stem
    with using_cache():
        output = Path(config["output_dir"] or _new_folder(label))
        if not cluster.is_leader():
            _follow(composer, output)
            return None
        try:
            with locked(output, "command"):
                if composer.multirun:
                    _run_sweep(composer, output)
                else:
                    _run_single(composer, output, given)
        except UserError:
            # Bad input leaves no folder behind, unless the user named it or it holds results.
            kept = ("checkpoints", "sections", SweepRecord.file(output).name)
            if not config["output_dir"] and not any((output / name).exists() for name in kept):
                shutil.rmtree(output)
            raise
    return output


def _run_single(composer: Composer, output: Path, given: InMemory) -> None:
    plan = check_run(composer, output, given)
    adopt(plan.folder, plan.config)
    run_job(plan.folder, given=given)


def _follow(composer: Composer, output: Path) -> None:
    """Join the leader's job as another of its ranks, and write nothing."""
    plan = check_run(composer, output)
    folder = plan.folder
    # In this order, because the leader removes the metrics before it writes the longer config.
    extending = folder.has_results and adds_epochs(folder.read_config(), plan.config)
    if extending or not folder.finished:
        run_job(folder, plan.config)


def _run_sweep(composer: Composer, output: Path) -> None:
    first, _ = composer.compose(composer.first)
    style = restyled(first["report"], first["typed"], output)
    planner, failures = SweepPlanner(composer, output), []
    varied = [composer.compose(job)[0] for job in composer.variations()]
    require(
        all(each["output_dir"] == first["output_dir"] for each in varied),
        "The sweep's folder depends on a swept option. Each job gets a folder of its own in it.",
    )
    launcher = composer.with_hydra(composer.first).hydra.launcher._target_
    check_early(varied, runs_here="submitit" not in launcher)
    if composer.searches:
        search = Search(planner, varied)
        objectives, run = [search.objective], search.run
    else:
        objectives, run = grid_objectives(varied), partial(_run_grid, planner)
    try:
        run()
    except UserError as error:
        if not planner.planned:
            raise
        failures.append(str(error))

    from phonecnn.run.sweep.reducing import (
        reduce_sweep,  # Bad overrides should not wait for matplotlib.
    )

    jobs = SweepRecord.read(output).jobs(output)
    plans = list(planner.planned.values())
    commanded = [plans[0].config | {"report": style}, *(plan.config for plan in plans[1:])]
    failures += reduce_sweep(output, jobs, commanded, objectives)
    failures += [
        f"{plan.folder.path.name}: {plan.folder.read_failure() or 'it did not finish'}"
        for plan in plans
        if not plan.folder.finished
    ]
    require(not failures, "\n  ".join(["The sweep is not complete.", *failures]))


def _run_grid(planner: SweepPlanner) -> None:
    composer, output = planner.composer, planner.output
    size = composer.with_hydra(composer.first).hydra.sweeper.max_batch_size
    if size not in (None, -1):
        require_count("hydra.sweeper.max_batch_size", size)
    planner.plan(composer.jobs())
    plans = planner.planned.values()
    waiting = [plan for plan in plans if not plan.folder.finished]
    console.print(f"{len(plans)} jobs in {output}, {len(plans) - len(waiting)} already finished.")
    size = len(plans) if size in (None, -1) else size
    for start in range(0, len(waiting), size):
        launch(composer, waiting[start : start + size], output, start)


def _new_folder(label: str) -> Path:
    stem = f"{datetime.now():%Y-%m-%d-%H%M%S}-{label}"
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    while True:
        folder = Path.cwd() / "outputs" / next(names)
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        return folder
