"""How well "beyond loudness and duration" tells units apart, on a run's own test speech.

python -m benchmarks.loudness RUN
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import zscore

from benchmarks.classifiers import open_runs, read_units
from phonecnn.analyses.selectivity.covariates import loudness_and_duration
from phonecnn.analyses.selectivity.tuning import selectivity
from phonecnn.data.items import Items
from phonecnn.errors import UserError
from phonecnn.models.classifier import Classifier
from phonecnn.progress import console
from phonecnn.seeding import generator

_DECOYS = 48


def describe(model: Classifier, items: Items) -> Iterator[str]:
    """Test made-up units that must fail, and the output units, each trained to find one class."""
    level, classes = model.front_end.settings.level, model.classes
    covariates = loudness_and_duration(items, np.arange(len(items)), level)
    given = items.label, classes.labels, items.speaker, covariates, classes.phones
    angle = np.linspace(0, 2 * np.pi, _DECOYS, endpoint=False)
    mixtures = zscore(covariates) @ np.stack([np.cos(angle), np.sin(angle)])
    thresholds = generator(0, "thresholds").uniform(-1, 1.5, _DECOYS)
    found = selectivity((mixtures - thresholds).clip(0), *given)
    yield (
        f"Rectified sums of loudness and duration: {found.raw.selective.any(1).sum()} of {_DECOYS} "
        f"are selective, and {found.robust.any(1).sum()} beyond the two"
    )
    logits, _ = read_units(model, model.network, items)
    found = selectivity(logits, *given)
    yield (
        f"Output units: {found.raw.selective.diagonal().sum()} of {logits.shape[1]} are selective "
        f"for their own class, and {found.robust.diagonal().sum()} beyond the two"
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    console.quiet = True
    try:
        (run,) = open_runs([Path(sys.argv[1]).expanduser()])
    except UserError as error:
        sys.exit(str(error))
    print(*describe(*run), sep="\n")
