"""What one dictionary rebuilds and detects, and what its features are named."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from phonecnn.analyses.dictionary.detection import Detection, feature_detectors
from phonecnn.analyses.dictionary.fitted import Dictionary
from phonecnn.analyses.dictionary.layer_frames import LayerFrames
from phonecnn.analyses.dictionary.naming import Coded, Name, name_features
from phonecnn.analyses.dictionary.variance import explained_variance
from phonecnn.seeding import generator
from phonecnn.stats.scoring import Scored


class Quality(NamedTuple):
    """What a dictionary does on some speakers' frames, with `l0` features active in each."""

    variance: Scored
    l0: float
    detection: Detection


@dataclass(frozen=True)
class Examined:
    """A dictionary's scores and `names`. `rate` is the share of frames in which each feature fires.

    A feature is dead if it fires in no choosing or held-out frame, and `silent` if in no
    held-out one.
    """

    held_out: Quality
    validation: Quality | None
    rate: np.ndarray
    silent: np.ndarray
    names: list[Name | None]
    shuffled_names: list[Name | None]

    @property
    def alive(self) -> np.ndarray:
        return self.rate > 0


def examine(layer: LayerFrames, dictionary: Dictionary) -> tuple[Examined, Coded]:
    """Also give the codes of the held-out frames."""
    tokens, parts, labels = layer.subject.token_arrays, layer.parts, layer.labels
    fitted, held_out = (layer.coded(dictionary, x) for x in (parts.choosing, parts.held_out))
    detectors = feature_detectors(fitted.codes, tokens.phone[fitted.token], layer.phones)
    decoder, offset = dictionary.decoder.numpy(), dictionary.offset

    def quality(chosen: np.ndarray, coded: Coded) -> Quality:
        def rebuild(own: slice, _: torch.Tensor) -> torch.Tensor:
            return torch.from_numpy(coded.codes[own] @ decoder) + offset

        variance = explained_variance(layer.frames, chosen, layer.speaker(chosen), rebuild)
        values = coded.codes[:, detectors.column].toarray()
        return Quality(
            variance, coded.codes.nnz / len(chosen), detectors.score(values, tokens, coded.token)
        )

    validation = None
    if len(parts.validation):
        validation = quality(parts.validation, layer.coded(dictionary, parts.validation))
    counts = [np.bincount(x.codes.indices, minlength=len(dictionary)) for x in (fitted, held_out)]
    shuffle = generator(layer.subject.seed, "shuffled names")
    found = Examined(
        held_out=quality(parts.held_out, held_out),
        validation=validation,
        rate=(counts[0] + counts[1]) / (len(fitted.token) + len(held_out.token)),
        silent=counts[1] == 0,
        names=name_features(labels, fitted, held_out),
        shuffled_names=name_features(labels, fitted, held_out, shuffle),
    )
    return found, held_out
