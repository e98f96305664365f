"""A dictionary's sizes, and its fit to a layer's stored frames."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from phonecnn.analyses.dictionary.fitted import Dictionary
from phonecnn.analyses.dictionary.variance import Spread
from phonecnn.analyses.workplace import Workplace
from phonecnn.errors import require
from phonecnn.models.dictionary.model import BATCH, DictionaryModel, Recipe
from phonecnn.seeding import derive_seed
from phonecnn.subject.stored_frames import StoredFrames

CHECKPOINTS = ".dictionary-checkpoints"
USUAL_K, LARGEST = 32, 8192
_FRAMES_A_FEATURE, _FEATURES_A_UNIT, _SMALLEST = 50, 16, 16
_PASSES, _FEWEST_STEPS = 10, 500


def recipe_for(
    frames: int,
    units: int,
    size: int | None,
    k: int | None,
    steps: int | None,
    lr: float,
    seed: int,
) -> Recipe:
    """Fill in what is None. A size is the nearest power of two, or one and a half times one."""
    usual_k = max(min(USUAL_K, units // 16), min(4, units // 4), 1)
    if size is None:
        wanted = min(frames / _FRAMES_A_FEATURE, _FEATURES_A_UNIT * units, LARGEST)
        sizes = np.outer(2 ** np.arange(24), [2, 3]).ravel()
        sizes = sizes[sizes >= max(_SMALLEST, 4 * (k or usual_k))]
        size = int(sizes[np.abs(np.log(sizes / wanted)).argmin()])
    k = k or min(usual_k, size // 4)
    return Recipe(units, size, k, steps or max(_PASSES * frames // BATCH, _FEWEST_STEPS), lr, seed)


@dataclass(frozen=True)
class Fitter:
    """Fits dictionaries to the `chosen` frames of a `layer`, which have that `spread`."""

    layer: str
    frames: StoredFrames
    chosen: np.ndarray
    spread: Spread
    device: torch.device
    workplace: Workplace

    def fit(self, recipe: Recipe, role: str = "") -> Dictionary:
        """Each `role` has a seed of its own, and its curves are logged under that name."""
        mean, scale = self.spread.mean, self.spread.scale
        require(scale > 0, f"The layer {self.layer!r} has the same values in every frame.")
        recipe = replace(recipe, seed=derive_seed(recipe.seed, "dictionary", role))
        prefix = "/".join(filter(None, ["dictionary", self.layer, role.replace(" ", "_")]))
        self.frames.rows.keep_on(self.device)

        def read(drawn: np.ndarray) -> Tensor:
            values = self.frames.rows.take(self.chosen[drawn])
            return values.sub_(mean.to(values.device)).div_(scale)

        def report(row: dict[str, float]) -> None:
            values = {f"{prefix}/train_{key}": x for key, x in row.items() if key != "step"}
            self.workplace.log(values, int(row["step"]))

        name = hashlib.sha256(f"{recipe}{self._digest}".encode()).hexdigest()[:24]
        folder = self.workplace.folder
        checkpoint = folder and folder / CHECKPOINTS / f"{name}.partial"
        model = DictionaryModel(recipe, read, len(self.chosen), checkpoint, report)
        what = f"{recipe.size:,} features to layer {self.layer}"
        model.fit(self.device, f"Fitting {what}" + f" ({role})" * bool(role))
        network = model.network.requires_grad_(False)
        encoder = network.encoder.weight.data
        return Dictionary(
            encoder=encoder,
            bias=scale * network.encoder.bias - encoder @ mean,
            threshold=scale * model.threshold,
            decoder=network.decoder.data,
            offset=scale * network.offset + mean,
            layer=self.layer,
        )

    @cached_property
    def _digest(self) -> str:
        """Tell these frames from any others that a checkpoint may have been fitted to."""
        sample = self.frames.rows.take(self.chosen[:: -(-len(self.chosen) // BATCH)]).cpu()
        return hashlib.sha256(sample.numpy().tobytes() + self.chosen.tobytes()).hexdigest()
