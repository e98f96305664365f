"""A layer's frames, and what is measured on them without a dictionary."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from phonecnn.analyses.dictionary.codes import sparse_codes
from phonecnn.analyses.dictionary.detection import Detection, scored_phones, unit_detectors
from phonecnn.analyses.dictionary.fitted import Dictionary
from phonecnn.analyses.dictionary.fitting import Fitter
from phonecnn.analyses.dictionary.labels import Labels, Surroundings
from phonecnn.analyses.dictionary.naming import Coded
from phonecnn.analyses.dictionary.parts import Parts, frame_parts, token_parts
from phonecnn.analyses.dictionary.variance import Spread, explained_variance
from phonecnn.analyses.workplace import Workplace
from phonecnn.models.dictionary.model import Recipe
from phonecnn.stats.scoring import Scored
from phonecnn.subject.stored_frames import StoredFrames
from phonecnn.subject.subject import Subject


@dataclass(frozen=True)
class LayerFrames:
    """A subject's frames in one `layer`, divided among its speakers."""

    subject: Subject
    layer: str
    frames: StoredFrames
    around: Surroundings
    workplace: Workplace

    @cached_property
    def parts(self) -> Parts:
        return frame_parts(self.subject, self.frames)

    @cached_property
    def phones(self) -> np.ndarray:
        fitting, _, held_out = token_parts(self.subject)
        return scored_phones(self.subject.token_arrays, fitting, held_out)

    @cached_property
    def labels(self) -> Labels:
        tokens, parts = self.subject.token_arrays, self.parts
        counts = (
            np.bincount(self.frames.token[x], None, len(tokens))
            for x in (parts.choosing, parts.held_out)
        )
        fitting, held_out = (each > 0 for each in counts)
        return Labels(tokens, self.around, fitting, held_out)

    @cached_property
    def fitter(self) -> Fitter:
        spread = Spread.of(self.frames, self.parts.choosing)
        return Fitter(
            self.layer,
            self.frames,
            self.parts.fitting,
            spread,
            self.subject.encoder.device,
            self.workplace,
        )

    def fit(self, recipe: Recipe, role: str = "") -> Dictionary:
        """New voices pass the threshold more often, so validation speakers bring it back to k."""
        dictionary, chosen = self.fitter.fit(recipe, role), self.parts.validation
        values = self.coded(dictionary, chosen).codes.data
        if (excess := len(values) - recipe.k * len(chosen)) <= 0:
            return dictionary
        threshold = np.partition(values, excess - 1)[excess - 1]
        return replace(dictionary, threshold=torch.tensor(threshold))

    def coded(self, dictionary: Dictionary, chosen: np.ndarray) -> Coded:
        codes = sparse_codes(dictionary, self.frames, chosen, self.subject.encoder.device)
        return Coded(codes, self.frames.token[chosen], self.frames.place[chosen])

    def pca_variance(self, components: int) -> Scored:
        chosen, edit = self.parts.held_out, self.fitter.spread.pca(components)
        return explained_variance(self.frames, chosen, self.speaker(chosen), lambda _, x: edit(x))

    def unit_detection(self) -> Detection:
        tokens, token, parts = self.subject.token_arrays, self.frames.token, self.parts
        phone = tokens.phone[token[parts.choosing]]
        detectors, read = unit_detectors(self.frames, parts.choosing, phone, self.phones)
        return detectors.score(read(parts.held_out), tokens, token[parts.held_out])

    def speaker(self, chosen: np.ndarray) -> np.ndarray:
        return self.subject.token_arrays.speaker[self.frames.token[chosen]]
