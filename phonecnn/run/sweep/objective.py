"""The validation metric that a search optimises and that a sweep's page ranks by."""

from dataclasses import dataclass
from typing import Any

from phonecnn.building import find
from phonecnn.errors import UserError, require
from phonecnn.stats.direction import is_maximised


@dataclass(frozen=True)
class Objective:
    metric: str
    maximised: bool


def require_validation_metric(metric: object) -> None:
    require(
        metric is None or (isinstance(metric, str) and metric.startswith("val/")),
        f"optimized_metric is {metric!r}. Give one figure of the validation speakers, such as "
        "val/loss. Choosing by the test speakers would make their scores too good.",
    )


def search_objective(configs: list[dict[str, Any]], maximised: bool | None) -> Objective:
    """Give what a search over these configs optimises. `maximised` is what the user said."""
    require("optimized_metric" in configs[0], "Only training can search. Leave out hydra/sweeper.")
    objectives = {_checked(config, maximised) for config in _one_per_model(configs)}
    require(
        len(objectives) == 1,
        f"These jobs would be judged by {' and '.join(sorted(x.metric for x in objectives))}. "
        "Give one optimized_metric.",
    )
    return objectives.pop()


def grid_objectives(configs: list[dict[str, Any]]) -> list[Objective]:
    """Give what a grid's page may rank by. It takes the first that all the jobs have."""
    if "optimized_metric" not in configs[0]:
        return []
    if any(config["optimized_metric"] for config in configs):
        return [search_objective(configs, None)]
    monitors = [_monitor(config["model"]) for config in _one_per_model(configs)]
    return [
        Objective(monitor, bool(is_maximised(monitor, monitor)))
        for monitor in monitors
        if isinstance(monitor, str) and monitor.startswith("val/")
    ]


def _one_per_model(configs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    chosen: dict[str, dict[str, Any]] = {}
    for config in configs:
        model = config["model"]
        name = [model.get("_target_"), model.get("monitor"), config["optimized_metric"]]
        chosen.setdefault(str(name), config)
    return list(chosen.values())


def _monitor(model: dict[str, Any]) -> Any:
    try:
        kind = find("model", model.get("_target_"))
    except UserError:
        return None  # Its job says why.
    return model.get("monitor") or getattr(kind, "monitor", None)


def _checked(config: dict[str, Any], said: bool | None) -> Objective:
    from phonecnn.run.sweep.rehearsal import Rehearsal  # Only now is torch needed.

    require_validation_metric(config["optimized_metric"])
    rehearsal = Rehearsal(config)
    monitor = rehearsal.model.monitor
    metric = config["optimized_metric"] or monitor
    require_validation_metric(metric)
    if metric != monitor:
        logged = sorted({monitor, *rehearsal.validation_metrics()})
        require(
            metric in logged,
            f"optimized_metric is {metric!r}, which this model does not log. "
            f"Choose one of: {', '.join(logged)}.",
        )
    known = is_maximised(metric, monitor)
    maximised = said if known is None else known
    if maximised is None:
        raise UserError(
            f"Is a higher {metric} better? Log it under a name that says so, such as val/loss or "
            "val/accuracy, or give Optuna's hydra.sweeper.direction."
        )
    require(
        said in (None, maximised),
        f"A {'higher' if maximised else 'lower'} {metric} is better, but the sweeper is set to go "
        "the other way. Leave out its direction.",
    )
    return Objective(metric, maximised)
