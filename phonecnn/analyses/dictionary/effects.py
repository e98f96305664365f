"""The model's own output with the reconstruction spliced in, or with a feature switched off."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from phonecnn.analyses.dictionary.detection import Detection
from phonecnn.analyses.dictionary.fitted import Dictionary
from phonecnn.analyses.dictionary.layer_frames import LayerFrames
from phonecnn.encoders.base import TokenBatch
from phonecnn.encoders.heads import Written
from phonecnn.layers.layer import Edit, Layer
from phonecnn.seeding import generator
from phonecnn.stats.rates import share
from phonecnn.stats.scoring import Scored
from phonecnn.subject.passages import Passages
from phonecnn.subject.spelling import changes

Key = TypeVar("Key")


class Changed(NamedTuple):
    """The `share` of the output's symbols that change, and the words or classes `rewritten`."""

    share: Scored
    rewritten: Counter[tuple[str, str]]


class SwitchedOff(NamedTuple):
    """What the output loses without a phone's best `feature`, and with its `control`."""

    feature: int
    phone: int
    changed: Changed
    control: Changed


@dataclass(frozen=True)
class Outputs:
    """The output with the reconstruction `spliced` in, with PCA's, and with the mean."""

    unit: str
    seconds: float
    spliced: Changed
    pca_spliced: Changed
    mean_spliced: Changed
    switched_off: list[SwitchedOff]


def judge_outputs(
    layer: LayerFrames,
    dictionary: Dictionary,
    detection: Detection,
    k: int,
    most: int,
    seconds: float,
) -> Outputs | None:
    """Switch off the `most` features that detected their phones best where they were chosen."""
    subject = layer.subject
    encoder, edited = subject.encoder, subject.encoder.layer(layer.layer)
    if isinstance(head := encoder.head, str) or not encoder.feeds(edited, head.layer):
        return None
    phones: dict[int, int] = {}
    for place in np.argsort(-detection.chosen, kind="stable"):
        phones.setdefault(int(detection.column[place]), int(detection.phones[place]))
    features, random = list(phones)[:most], generator(subject.seed, "switched off")
    pca = layer.fitter.spread.pca
    edits: dict[tuple[str, int], Edit] = {("spliced", 0): dictionary.rebuild}
    edits |= {("pca", k): pca(k), ("pca", 0): pca(0)}
    for feature in features:
        other = (feature + 1 + int(random.integers(len(dictionary) - 1))) % len(dictionary)
        edits["off", feature] = dictionary.without([feature])
        edits["control", feature] = dictionary.without([feature], along=[other])
    passages = subject.passages(seconds, subject.judged)
    if not (changed := output_changes(passages, edited, edits)):
        return None
    off = [SwitchedOff(x, phones[x], changed["off", x], changed["control", x]) for x in features]
    spliced = changed["spliced", 0], changed["pca", k], changed["pca", 0]
    return Outputs(head.unit, passages.seconds, *spliced, off)


@torch.no_grad()
def output_changes(
    passages: Passages, layer: Layer, edits: Mapping[Key, Edit]
) -> dict[Key, Changed]:
    """Make each edit on the tokens' own frames, since a dictionary knows no others."""
    if not any(each.symbols for each in passages.intact):
        return {}
    head, keys, speaker, lengths = passages.head, list(edits), [], []
    counts: dict[Key, list[int]] = {key: [] for key in keys}
    rewritten = {key: Counter[tuple[str, str]]() for key in keys}
    for passage, intact in passages.tracked(f"Editing layer {layer.name}"):
        speaker.append(passage.speaker)
        lengths.append(len(intact.symbols))
        own = (partial(_on_tokens, edit, passage.batch, layer) for edit in edits.values())
        outputs = passage.rewrite(head, [{layer.name: edit} for edit in own], intact)
        for key, written in zip(keys, outputs, strict=True):
            changed = changes(intact.symbols, written.symbols, head.unit)
            counts[key].append(min(changed, len(intact.symbols)))
            rewritten[key].update(_rewritten(intact, written, head.unit))
    return {
        key: Changed(share(counts[key], np.array(lengths), speaker), rewritten[key]) for key in keys
    }


def _on_tokens(edit: Edit, batch: TokenBatch, layer: Layer, frames: Tensor) -> Tensor:
    item, frame, _ = map(torch.from_numpy, batch.places(layer, frames.shape[1]))
    frames[item, frame] = edit(frames[item, frame])
    return frames


def _rewritten(intact: Written, edited: Written, unit: str) -> Iterator[tuple[str, str]]:
    if unit == "class":
        yield from (x for x in zip(intact.symbols, edited.symbols, strict=True) if x[0] != x[1])
        return
    old, new = (x.text.split() if " " in intact.symbols else x.symbols for x in (intact, edited))
    for tag, start, end, first, last in Levenshtein.opcodes(old, new).as_list():
        if tag != "equal":
            yield " ".join(old[start:end]), " ".join(new[first:last])
