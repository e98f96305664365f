"""The class that a model gives each token: by its own output, or else by its best probe."""

from typing import TYPE_CHECKING

import numpy as np

from phonecnn.subject.shortage import shortage

if TYPE_CHECKING:
    from phonecnn.subject.subject import Subject


def predictions(subject: "Subject") -> np.ndarray:
    """Give each token's predicted index in `classes.scored`, or -1 where there is none."""
    tokens = subject.token_arrays
    if output := subject.encoder.output:
        guess = tokens.classes.fold[subject.activations(output).argmax(1)]
        return np.where(subject.folds.scored, guess, -1)
    if shortage(subject.target("phone"), subject.folds):
        return np.full(len(tokens), -1)
    return subject.probes.of_phones(subject.probes.best_layer()).guess


def predictor(subject: "Subject") -> str:
    """Say in words where the `predictions` come from."""
    if subject.encoder.output is not None:
        return "the model's own output"
    return f"the probe of layer {subject.probes.best_layer()}"
