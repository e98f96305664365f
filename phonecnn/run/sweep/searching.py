"""A search: a Hydra sweeper proposes trials, and each runs as a job of the sweep."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import Enum
from typing import Any
from unittest.mock import patch

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, read_write

from phonecnn.errors import UserError, require, require_choice, require_count
from phonecnn.progress import console
from phonecnn.run.config.composing import Overrides
from phonecnn.run.config.overrides import literal
from phonecnn.run.sweep.launching import launch
from phonecnn.run.sweep.objective import search_objective
from phonecnn.run.sweep.planning import Plan, SweepPlanner
from phonecnn.seeding import others_kept, seeded

# The values with which Optuna's, Nevergrad's and Ax's sweepers minimise and maximise.
_DIRECTIONS: dict[str, tuple[Any, Any]] = {
    "direction": ("minimize", "maximize"),
    "optim.maximize": (False, True),
    "ax_config.experiment.minimize": (True, False),
}
_OF_THE_SPLIT = ("data.val_speakers", "data.test_speakers", "data.split_seed", "data.speakers")


class Search:
    """`configs` are samples of what will be searched. Making it checks them, and writes nothing."""

    def __init__(self, planner: SweepPlanner, configs: list[dict[str, Any]]) -> None:
        self.planner, self.composer = planner, planner.composer
        self.config = self.composer.with_hydra(self.composer.first)
        self.launched: list[str] = []
        sweeper = self.config.hydra.sweeper
        _require_one_split(self.composer.swept)
        for name in ("n_trials", "n_jobs"):
            require_count(f"hydra.sweeper.{name}", sweeper.get(name, 1))
        require(
            self.composer.swept
            or "params" not in sweeper
            or any(sweeper.get(name) for name in ("search_space", "custom_search_space")),
            "There is nothing to search. Give an option a range: 'model.lr=interval(0.001,0.1)'.",
        )
        self.objective = search_objective(configs, _said_to_maximise(sweeper))
        self.sign = -1 if self.objective.maximised else 1  # Unless told, a sweeper minimises.
        with read_write(self.config.hydra):
            self._configure(self.config.hydra)

    def run(self) -> None:
        verb = "Maximising" if self.objective.maximised else "Minimising"
        console.print(f"{verb} {self.objective.metric} in {self.planner.output}.")
        composer = self.composer
        arguments = [
            composer.sweeps[key] if key in composer.swept else text
            for key, text in composer.first.items()
            if not key.startswith("hydra")
        ]
        # Optuna's grid has no seed, and draws its order from Python's global generator.
        with composer.resolving(self.config), seeded(0, "search"), _whole_grid(self.config):
            try:
                sweeper = Plugins.instance().instantiate_sweeper(
                    hydra_context=HydraContext(composer.loader, Callbacks(self.config)),
                    task_function=self._run_batch,
                    config=self.config,
                )
                sweeper.sweep(arguments)
            except UserError:
                raise
            except Exception as error:
                raise UserError(f"The sweeper stopped: {type(error).__name__}: {error}") from None

    def _configure(self, hydra: DictConfig) -> None:
        hydra.launcher = None
        hydra.launcher = {"_target_": "hydra_plugins.phonecnn_launcher.BatchLauncher"}
        hydra.sweep.dir = literal(self.planner.output)
        sweeper = hydra.sweeper
        for key, values in _DIRECTIONS.items():
            if OmegaConf.select(sweeper, key) is not None:
                OmegaConf.update(sweeper, key, values[self.objective.maximised])
                self.sign = 1
        if sweeper.get("params"):
            sweeper.params = None
            sweeper.params = {}  # They are among the arguments.
        typed = "hydra.sweeper.max_failure_rate" in self.composer.choices
        if sweeper.get("max_failure_rate") == 0 and not typed:
            sweeper.max_failure_rate = 1.0
        # The same seed proposes the same trials, so a repeated command finds them finished.
        sampler = sweeper.get("sampler") or {}
        if "seed" in sampler and sampler["seed"] is None and not sweeper.get("storage"):
            sampler["seed"] = 0

    def _run_batch(self, trials: Sequence[Sequence[str]]) -> list[JobReturn]:
        plans = self.planner.plan([self._job(trial) for trial in trials])
        named = {plan.folder.path.name: plan for plan in plans if not plan.folder.finished}
        waiting = {name: plan for name, plan in named.items() if name not in self.launched}
        if waiting:
            output = self.planner.output
            with others_kept():  # The next trials must not depend on whether these were trained.
                launch(self.composer, list(waiting.values()), output, len(self.launched))
            self.launched += waiting
        return [self._returned(plan) for plan in plans]

    def _job(self, trial: Sequence[str]) -> Overrides:
        """Give what the sweeper chose, with the command's other overrides as they were typed."""
        chosen = {text.partition("=")[0].lstrip("+~"): text for text in trial}
        first = self.composer.first
        fixed = {key: text for key, text in first.items() if key not in self.composer.swept}
        _require_one_split([key for key in chosen if key not in fixed])
        return first | chosen | fixed

    def _returned(self, plan: Plan) -> JobReturn:
        folder, metric = plan.folder, self.objective.metric
        value = folder.read_metrics().get(metric) if folder.finished else None
        returned = JobReturn(overrides=list(plan.overrides.values()))
        if value is not None and math.isfinite(value):
            console.print(f"Trial {folder.path.name}: {metric} {value:.4g}")
            returned.status, returned.return_value = JobStatus.COMPLETED, self.sign * value
            return returned
        require(not folder.finished, f"{folder.path} has no {metric} for its tested epoch.")
        reason = folder.read_failure() or "it did not finish"
        returned.status = JobStatus.FAILED
        returned.return_value = UserError(f"The trial {folder.path.name} failed: {reason}")
        return returned


def _whole_grid(config: DictConfig) -> AbstractContextManager[Any]:
    """Keep Optuna's grid from stopping its study after the last trial, which raises under Hydra.

    The sweeper counts the trials itself, and catches that error only if the trial succeeded.
    """
    sampler = OmegaConf.select(config, "hydra.sweeper.sampler._target_")
    return patch("optuna.Study.stop") if sampler == "optuna.samplers.GridSampler" else nullcontext()


def _said_to_maximise(sweeper: DictConfig) -> bool | None:
    """Optuna's default direction is an enum, while one that the user gave is text."""
    direction = sweeper.get("direction")
    if direction is None or isinstance(direction, Enum):
        return None
    require_choice("hydra.sweeper.direction", direction, _DIRECTIONS["direction"])
    return bool(direction == "maximize")


def _require_one_split(searched: list[str]) -> None:
    for key in searched:
        require(
            key not in _OF_THE_SPLIT,
            f"A search cannot choose {key}: one trial's validation speakers would be another's "
            "test speakers. Give it one value.",
        )
