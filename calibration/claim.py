"""A claim that a report can make, and the rates at which made-up cases earn it."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module

import numpy as np
from scipy.stats import binom

# Builds a case from a seed, runs the product on it, and tells whether the claim was made. A case
# of several independent units may give one answer for each.
Trial = Callable[[int], bool | Sequence[bool] | np.ndarray]


@dataclass(frozen=True)
class Rate:
    """How many of the tries earned a claim."""

    made: int
    tried: int

    @property
    def share(self) -> float:
        return self.made / self.tried

    def exceeds(self, level: float) -> bool:
        """Tell whether a true rate of `level` would give so many less than once in 100 runs."""
        return bool(binom.sf(self.made - 1, self.tried, level) < 0.01)

    def __str__(self) -> str:
        return f"{self.share:.1%} of {self.tried:,}"


@dataclass(frozen=True)
class Claim:
    """A sentence or verdict, with cases in which it is false and one in which it is true.

    `decoys` maps the description of each case in which it is false to its trial. None may earn it
    more often than `level`, and the `planted` case must earn it in a share `least_power`.
    `make calibrate` runs `seeds` seeds of each, and `make test` the first `quick_seeds`.
    """

    says: str
    decoys: dict[str, Trial]
    planted: tuple[str, Trial]
    level: float = 0.05
    least_power: float = 0.8
    seeds: int = 200
    quick_seeds: int = 20


def rate(trial: Trial, seeds: int) -> Rate:
    answers = np.concatenate([np.ravel(trial(seed)) for seed in range(seeds)])
    return Rate(int(answers.sum()), len(answers))


def families() -> dict[str, list[Claim]]:
    """Give the claims of each module in `calibration.claims`."""
    package = import_module("calibration.claims")
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    return {name: import_module(f"{package.__name__}.{name}").CLAIMS for name in names}
