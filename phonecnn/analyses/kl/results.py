"""What was measured of a layer, and what of that stands up to its tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from phonecnn.analyses.kl.claims import (
    ClaimTests,
    Stage,
    StageGains,
    claim_tests,
    class_groups,
    kl_rates,
    stage_gains,
    within_classes,
)
from phonecnn.analyses.kl.phone_kl import class_pairs
from phonecnn.analyses.kl.separation import (
    Observation,
    Record,
    Separation,
    at_chance,
    mean_accuracy,
    screened,
    valid_pairs,
)
from phonecnn.stats.intervals import Estimate


@dataclass(frozen=True)
class KLResults:
    """A `layer` as `tested`, beside the network's input. `unit` says what the items are."""

    separation: Separation
    members: list[int]
    layer: str
    stage: int
    tested: Observation
    of_input: Observation
    unit: str

    @property
    def classes(self) -> list[str]:
        """Name the classes that any estimator has measured."""
        return list(self.tested.record["accuracy"] | self.tested.record["kl"])


@dataclass(frozen=True)
class Evidence:
    """The `screened` records of `KLResults` and of the training, with the tests on them.

    `accuracy` is by `class_groups`, and `input_accuracy` the input's mean within classes.
    Without a valid KL there are no `claims`, and no `pairs` from `valid_pairs`.
    """

    tested: Record
    of_input: Record
    history: list[Record]
    stages: list[Stage]
    at_chance: list[str]
    accuracy: dict[str, Estimate]
    input_accuracy: float | None
    gains: list[StageGains]
    rates: list[dict[str, Any]]
    claims: ClaimTests | None
    pairs: np.ndarray | None


def weigh_evidence(results: KLResults, records: Sequence[Record]) -> Evidence:
    """Run all the tests. Each of the `records` from training has an epoch, a stage and a layer."""
    (record, divergences), of_input = results.tested, results.of_input.record
    sample, class_of = results.separation.sample, results.separation.class_of
    tested, failed, within = screened(record), at_chance(record), within_classes(record)
    # A record of format 1 has no floor of its own.
    history = [screened({"paper_floor": record["paper_floor"]} | row) for row in records]
    stages = _stages(history)
    claims, pairs = None, None
    if tested["kl"] and divergences:
        claims = claim_tests(divergences.matrix, list(tested["kl"]), class_of, sample)
        pairs = valid_pairs(divergences, class_pairs(sample.phones, class_of), failed)
    return Evidence(
        tested=tested,
        of_input=screened(of_input),
        history=history,
        stages=stages,
        at_chance=failed,
        accuracy={name: mean_accuracy(record, own) for name, own in class_groups(record).items()},
        input_accuracy=mean_accuracy(of_input, within).value if within else None,
        gains=stage_gains(stages),
        rates=kl_rates(stages, results.classes, len(results.members)),
        claims=claims,
        pairs=pairs,
    )


def _stages(history: list[Record]) -> list[Stage]:
    groups = groupby(history, lambda row: (row["stage"], row["layer"]))
    stages = [Stage(number, layer, list(rows)) for (number, layer), rows in groups]
    return [stage for stage in stages if len(stage.records) > 1]
