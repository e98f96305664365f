"""One layer's dictionary, beside all its controls."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from phonecnn.analyses.dictionary.detection import Detection
from phonecnn.analyses.dictionary.divisions import Division
from phonecnn.analyses.dictionary.effects import Outputs
from phonecnn.analyses.dictionary.examining import Examined
from phonecnn.analyses.dictionary.fitted import Dictionary
from phonecnn.analyses.dictionary.kinship import Descent, Recurrence, descent, recurrence
from phonecnn.analyses.dictionary.layer_frames import LayerFrames
from phonecnn.analyses.dictionary.listening import Portrait, Tape
from phonecnn.data.tokens import Tokens
from phonecnn.models.dictionary.model import Recipe
from phonecnn.stats.intervals import above_zero
from phonecnn.stats.ranking import ALPHA
from phonecnn.stats.scoring import Scored

_SAMPLED_FOR_LIFE = 50_000


@dataclass(frozen=True)
class LayerStudy:
    """A `dictionary` that was fitted to so many `frames`, and what was `found` of it.

    `recurrence` and `descent` are of its live features. `untrained` is None if the untrained
    network's layer never varies.
    """

    dictionary: Dictionary
    recipe: Recipe
    frames: int
    found: Examined
    untrained: Examined | None
    units: Detection
    pca: Scored
    recurrence: Recurrence
    descent: Descent | None
    divisions: dict[int, Division]
    outputs: Outputs | None
    portraits: list[Portrait | None]


@dataclass(frozen=True)
class Studies:
    """Each layer's study. `speakers` lists those who fit, validate and score."""

    layers: dict[str, LayerStudy]
    tokens: Tokens
    tape: Tape | None
    split: str
    speakers: list[list[str]]
    has_pitch: bool


def detects_better(features: Detection, control: Detection, layers: int = 1) -> bool:
    """Test the gain in F1 over the held-out speakers, allowing for the number of layers."""
    return above_zero(features.minus(control, ALPHA / layers))


def relatives(
    layer: LayerFrames, recipe: Recipe, directions: torch.Tensor, generations: int
) -> tuple[Recurrence, Descent | None]:
    """Set the live features' `directions` beside a second seed's, and smaller dictionaries'."""
    sample = layer.parts.choosing[:: -(-len(layer.parts.choosing) // _SAMPLED_FOR_LIFE)]

    def live(own: Recipe, role: str) -> torch.Tensor:
        dictionary = layer.fit(own, role)
        return dictionary.decoder[np.unique(layer.coded(dictionary, sample).codes.indices)]

    axes = layer.fitter.spread.axes
    again = recurrence(directions, live(recipe, "second seed"), axes, recipe.seed)
    sizes = [recipe.size >> back for back in range(generations - 1, 0, -1)]
    smaller = [live(replace(recipe, size=x), f"size {x}") for x in sizes if x >= 2 * recipe.k]
    return again, descent([*smaller, directions], axes, recipe.seed) if smaller else None
