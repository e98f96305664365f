"""Which folder each job of a command gets. Nothing is written until every job has passed."""

import re
from copy import deepcopy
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
from phonecnn.run.sweep.saved_code import require_commanded, require_plain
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
    folder, overrides = RunFolder(output), composer.first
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


class SweepPlanner:
    """Gives a sweep's jobs their folders, all at once or batch by batch."""

    def __init__(self, composer: Composer, output: Path) -> None:
        self.composer, self.output = composer, output
        if SweepRecord.file(output).exists():
            self.earlier = SweepRecord.read(output)
            require_replaceable(output, (*DRAWN, "summary.csv"))
        else:
            require_unused(output)
            self.earlier = SweepRecord()
        self.old = any(_of_format_1(job.folder) for job in self.earlier.jobs(output))
        self.record: SweepRecord | None = None
        self.planned: dict[str, Plan] = {}

    def plan(self, jobs: list[Overrides]) -> list[Plan]:
        """Give each job the folder that has its settings, or else a new one."""
        searched = [key for job in jobs for key in job if key not in self.composer.choices]
        known_keys = (self.record or self.earlier).swept
        swept = list(dict.fromkeys([*known_keys, *self.composer.swept, *searched]))
        composed = [_job(self.composer, job, swept, self.old) for job in jobs]
        too_short: list[str] = []
        if self.record and self.record.swept == swept:
            record = deepcopy(self.record)
        else:
            record, too_short = self._kept(swept, jobs[0], [config for config, _ in composed])

        plans = []
        for overrides, (config, settings) in zip(jobs, composed, strict=True):
            taken = self.earlier.settings | record.settings
            known = (name for name, each in taken.items() if each == settings)
            name = next(known, None) or _new_name(settings, set(taken))
            record.overrides[name], record.settings[name] = overrides, settings
            folder = RunFolder(self.output / name)
            styled = _in_saved_style(config, folder.path if folder.has_results else self.output)
            require_continuable(folder, styled)
            plans.append(Plan(folder, overrides, styled))

        by_name = {plan.folder.path.name: plan for plan in plans}
        left = [name for name in too_short if name not in by_name]
        require(
            not left,
            f"This would leave {', '.join(left)} with fewer epochs than the other jobs in "
            f"{self.output}. Sweep over their values too, or give another output_dir.",
        )
        record.settings = dict(sorted(record.settings.items()))
        record.write(self.output)
        for plan in by_name.values():
            adopt(plan.folder, plan.config)
        self.record = record
        self.planned |= by_name
        return plans

    def _kept(
        self, swept: list[str], first: Overrides, commanded: list[dict[str, Any]]
    ) -> tuple[SweepRecord, list[str]]:
        """Give the record of the jobs that stay, and the names of those with too few epochs.

        Results may stay only if this command, given their swept values, would have made them.
        """
        record, too_short = SweepRecord(swept), []
        shared = {key: text for key, text in first.items() if key not in swept}
        planned = {name: plan.overrides for name, plan in self.planned.items()}
        for name, overrides in (self.earlier.overrides | planned).items():
            folder = RunFolder(self.output / name)
            if not (folder.has_results or name in planned):
                continue
            own = {key: text for key, text in overrides.items() if key in swept}
            require_plain(own, SweepRecord.file(self.output))
            config, settings = _job(self.composer, shared | own, swept, self.old)
            if name not in planned:
                require_commanded(config, commanded, folder.path)
            require_continuable(folder, _in_saved_style(config, folder.path))
            record.overrides[name], record.settings[name] = shared | own, settings
            if adds_epochs(folder.read_config(), config):
                too_short.append(name)
        return record, too_short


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
    parts = [f"{re.split('[./]', key)[-1]}-{_short(value)}" for key, value in settings.items()]
    words = re.sub(r"[^A-Za-z0-9_.-]+", "_", "-".join(parts))[:60]
    return f"{number:03d}-{words}".rstrip("-_.")


def _short(value: Any) -> str:
    is_drawn = isinstance(value, float) and len(str(value)) > 12
    return f"{value:.4g}" if is_drawn else str(value)[-24:]
