"""Rules for a layer's starting weights, (outputs, inputs), and biases, (outputs,)."""

from collections.abc import Callable

import numpy as np

Drawn = tuple[np.ndarray, np.ndarray]
Start = Callable[[np.random.Generator, int, int], Drawn]
# tanh is taken to be active from -2 to 2, as in MATLAB's `initnw`.
_ACTIVE = 2


def uniform(random: np.random.Generator, outputs: int, inputs: int) -> Drawn:
    """Draw weights from U(±1), and leave the biases at 0."""
    return random.uniform(-1, 1, size=(outputs, inputs)), np.zeros(outputs)


def uniform_with_biases(random: np.random.Generator, outputs: int, inputs: int) -> Drawn:
    weight, _ = uniform(random, outputs, inputs)
    return weight, random.uniform(-1, 1, size=outputs)


def orthogonal(random: np.random.Generator, outputs: int, inputs: int) -> Drawn:
    weight, bias = uniform(random, outputs, inputs)
    left, _, right = np.linalg.svd(weight, full_matrices=False)
    return left @ right, bias


def nguyen_widrow(random: np.random.Generator, outputs: int, inputs: int) -> Drawn:
    """Spread the active regions of tanh units over inputs in -1..1 (Nguyen & Widrow 1990).

    The weight vectors have random directions and one length, and the biases are evenly spaced.
    """
    weight, _ = uniform(random, outputs, inputs)
    length = _ACTIVE * 0.7 * outputs ** (1 / inputs)
    places = np.linspace(-1, 1, outputs) if outputs > 1 else np.zeros(1)
    directions = weight / np.linalg.norm(weight, axis=1, keepdims=True)
    return length * directions, length * places * np.sign(weight[:, 0])
