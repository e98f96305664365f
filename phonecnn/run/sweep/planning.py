"""Which folder each job of a command gets. Nothing is written until every job has passed."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phonecnn.errors import require
from phonecnn.report.written_files import DRAWN, require_replaceable
from phonecnn.run.config.arguments import NOTHING, InMemory
from phonecnn.run.config.asking import with_asked
from phonecnn.run.config.composing import Composer, Overrides
from phonecnn.run.config.styling import restyled
from phonecnn.run.config.values import flatten
from phonecnn.run.job.resume import (
    adds_epochs,
    adopt,
    is_same_job,
    require_continuable,
    require_unused,
)
from phonecnn.store.migration import with_former_defaults
from phonecnn.store.run_folder import RunFolder
from phonecnn.store.sweep_folder import SweepRecord


@dataclass(frozen=True)
class Plan:
    folder: RunFolder
    overrides: Overrides
    config: dict[str, Any]


def check_run(composer: Composer, output: Path, given: InMemory = NOTHING) -> Plan:
    """Plan a single run, and write nothing."""
    require(
        not SweepRecord.file(output).exists(),
        f"{output} holds a sweep. Add -m to extend it, or give another output_dir.",
    )
    folder, (overrides,) = RunFolder(output), composer.jobs()
    if folder.config_file.exists():
        folder.read_config()
    else:
        require_unused(output)
    config, _ = _job(composer, overrides, [], old := _of_format_1(folder))
    # A folder without results is open to any command, and a different one gets today's defaults.
    if old and not folder.has_results and not is_same_job(folder.read_config(), config):
        config, _ = _job(composer, overrides, [], of_format_1=False)
    config = _in_saved_style(config, output)
    require_continuable(folder, config, given)
    return Plan(folder, overrides, config)


def plan_sweep(composer: Composer, output: Path) -> list[Plan]:
    """Give this command's jobs, each in the folder that has its settings, or else a new one."""
    if SweepRecord.file(output).exists():
        earlier = SweepRecord.read(output)
        require_replaceable(output, (*DRAWN, "summary.csv"))
    else:
        require_unused(output)
        earlier = SweepRecord()
    record = SweepRecord(list(dict.fromkeys([*earlier.swept, *composer.swept])))
    old = any(_of_format_1(job.folder) for job in earlier.jobs(output))
    jobs = composer.jobs()
    shared = {key: text for key, text in jobs[0].items() if key not in record.swept}

    # Results may stay only if this command, given their swept values, would have made them.
    too_short = []
    for name, overrides in earlier.overrides.items():
        if (folder := RunFolder(output / name)).has_results:
            own = {key: text for key, text in overrides.items() if key in record.swept}
            config, settings = _job(composer, shared | own, record.swept, old)
            require_continuable(folder, _in_saved_style(config, folder.path))
            record.overrides[name], record.settings[name] = shared | own, settings
            if adds_epochs(folder.read_config(), config):
                too_short.append(name)

    plans: dict[str, Plan] = {}
    for overrides in jobs:
        config, settings = _job(composer, overrides, record.swept, old)
        known = (
            name for name, each in (earlier.settings | record.settings).items() if each == settings
        )
        name = next(known, None) or _new_name(settings, {*earlier.settings, *record.settings})
        record.overrides[name], record.settings[name] = overrides, settings
        folder = RunFolder(output / name)
        config = _in_saved_style(config, folder.path if folder.has_results else output)
        plans[name] = Plan(folder, overrides, config)
        require_continuable(folder, config)

    left = [name for name in too_short if name not in plans]
    require(
        not left,
        f"This would leave {', '.join(left)} with fewer epochs than the other jobs in {output}. "
        "Sweep over their values too, or give another output_dir.",
    )
    record.settings = dict(sorted(record.settings.items()))
    record.write(output)
    for plan in plans.values():
        adopt(plan.folder, plan.config)
    return list(plans.values())


def _job(
    composer: Composer, overrides: Overrides, swept: list[str], of_format_1: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Give a job's config, and the value that each swept key has in it.

    A job that joins results begun in format 1 gets the defaults of that time.
    """
    config, groups = composer.compose(overrides)
    del config["output_dir"]
    if of_format_1:
        plain = {key: text for key, text in overrides.items() if key != "experiment"}
        plain |= {"model": f"model={groups.get('model')}"}
        experiment = groups.get("experiment")
        config = with_former_defaults(config, experiment, lambda: composer.compose(plain)[0])
    values = flatten(config) | groups
    if "ask" in config:
        config = with_asked(config)
    typed = {key: text.partition("=")[2] for key, text in overrides.items()}
    settings = {key: values.get(key, typed.get(key)) for key in swept}
    return config, {key: str(v) if isinstance(v, list | dict) else v for key, v in settings.items()}


def _of_format_1(folder: RunFolder) -> bool:
    begun = folder.has_results or folder.splits_file.exists()
    return begun and folder.read_config().get("first_format") == 1


def _in_saved_style(config: dict[str, Any], folder: Path) -> dict[str, Any]:
    return config | {"report": restyled(config["report"], config["typed"], folder)}


def _new_name(settings: dict[str, Any], taken: set[str]) -> str:
    number = max((int(name.partition("-")[0]) + 1 for name in taken), default=0)
    parts = [f"{re.split('[./]', key)[-1]}-{str(value)[-24:]}" for key, value in settings.items()]
    words = re.sub(r"[^A-Za-z0-9_.-]+", "_", "-".join(parts))[:60]
    return f"{number:03d}-{words}".rstrip("-_.")
