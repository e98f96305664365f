"""One command from start to end: a single run, or a sweep and its summary."""

import shutil
from datetime import datetime
from itertools import count
from pathlib import Path

from phonecnn.errors import UserError, require
from phonecnn.progress import console
from phonecnn.run.config.arguments import NOTHING, Arguments, InMemory
from phonecnn.run.config.composing import Composer, show_config
from phonecnn.run.config.styling import restyled
from phonecnn.run.job import cluster
from phonecnn.run.job.resume import adds_epochs, adopt, forget_corpora
from phonecnn.run.job.running import run_job
from phonecnn.run.sweep.launching import launch
from phonecnn.run.sweep.planning import check_run, plan_sweep
from phonecnn.store.cache import using_cache
from phonecnn.store.run_folder import locked
from phonecnn.store.sweep_folder import SweepRecord


def run_command(config_name: str, arguments: Arguments, given: InMemory = NOTHING) -> Path | None:
    """Give the folder that was written, if one was."""
    forget_corpora()
    composer = Composer(config_name, arguments)
    config, groups = composer.compose(composer.jobs()[0])
    if arguments.show_config:
        show_config(config)
        return None
    if cluster.command_is_repeated(config.get("trainer", {})):
        require(
            config["output_dir"] and not composer.multirun,
            "Several tasks run this command together, so it needs an output_dir and cannot be a "
            "sweep. For a sweep on a cluster, use hydra/launcher=submitit_slurm.",
        )
    require(not (composer.multirun and given.objects), "A sweep names callbacks by their _target_.")
    label = groups.get("experiment") or groups.get("model") or config_name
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
    first, _ = composer.compose(composer.jobs()[0])
    style = restyled(first["report"], first["typed"], output)
    plans = plan_sweep(composer, output)
    waiting = [plan for plan in plans if not plan.folder.finished]
    console.print(f"{len(plans)} jobs in {output}, {len(plans) - len(waiting)} already finished.")
    if waiting:
        launch(composer, waiting, output)

    from phonecnn.run.sweep.reducing import (
        reduce_sweep,  # Bad overrides should not wait for matplotlib.
    )

    jobs = SweepRecord.read(output).jobs(output)
    failures = reduce_sweep(output, jobs, plans[0].config | {"report": style})
    failures += [
        f"{plan.folder.path.name}: {plan.folder.read_failure() or 'it did not finish'}"
        for plan in plans
        if not plan.folder.finished
    ]
    require(not failures, "\n  ".join(["The sweep is not complete.", *failures]))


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
