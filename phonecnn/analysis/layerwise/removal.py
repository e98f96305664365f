"""What is lost without each layer, after Ma, Dang & Li (2014) as Kemper (2015) describes them."""

from dataclasses import dataclass

import numpy as np

from phonecnn.analysis.intervals import Estimate, SpeakerJackknife
from phonecnn.analysis.layerwise.inquiry import Inquiry
from phonecnn.data.tokens import Tokens
from phonecnn.layers.lesions import recording, replaying, skipping
from phonecnn.models.encoders.base import LOGITS, Vectors
from phonecnn.progress import progress_bar

ALL = "all"
VITAL_FALL = 0.75
_GROUPS = {
    "front vowels": ("vowel", 1),
    "back vowels": ("vowel", 7),
    "front consonants": ("consonant", 1),
    "back consonants": ("consonant", 7),
}
# The group that Ma et al. put in the first layers, and that which they put in the later ones.
CLAIMS = (("back vowels", "front vowels"), ("front consonants", "back consonants"))


@dataclass(frozen=True)
class Removal:
    """`falls` is by layer and then by group of phones; `intact` and `tokens` are by group.

    `claims` holds, for each pair of `CLAIMS`, how much more its first group loses than its second
    in the first half of the layers, less the same in the second half. Ma et al. predict over 0.
    It leaves out the `vital` layers, without which the model hardly works: what it then still gets
    right is whatever it happens to answer to everything.
    """

    scorer: str
    tokens: dict[str, int]
    intact: dict[str, Estimate]
    falls: dict[str, dict[str, Estimate]]
    claims: dict[tuple[str, str], Estimate]
    vital: list[str]


def removable(inquiry: Inquiry) -> dict[str, str]:
    """Leave out what lies beyond the last layer that is probed, since no probe would notice."""
    encoder = inquiry.encoder
    names, last = list(encoder.removable), list(encoder.layers)[-1]
    if not encoder.classifies and encoder.stages:
        names = names[: int(last)]
    return {name: encoder.removable[name] for name in names}


def remove_layers(inquiry: Inquiry, most: int) -> Removal:
    """Skip each layer in turn, on up to `most` scored tokens. Nothing is fitted again."""
    tokens, chosen = inquiry.tokens, _first_of_each(inquiry, most)
    intact, without = _decisions(inquiry, chosen)
    truth, boot = tokens.phone[chosen], SpeakerJackknife(tokens.speaker[chosen])
    groups = _groups(tokens, chosen)
    lost = {layer: (intact == truth) * 1.0 - (guess == truth) for layer, guess in without.items()}
    vital = [x for x, each in lost.items() if each.sum() > VITAL_FALL * (intact == truth).sum()]
    graded, claims = [each for layer, each in lost.items() if layer not in vital], {}
    for first, second in CLAIMS:
        if len(graded) > 1 and first in groups and second in groups:
            each, half = np.array(graded), len(graded) // 2
            earlier = each[:half].mean(0) - each[-half:].mean(0)
            means = boot.means(earlier, groups[first]) - boot.means(earlier, groups[second])
            claims[first, second] = boot.estimate(means, groups[first] | groups[second])
    last = list(inquiry.encoder.layers)[-1]
    return Removal(
        inquiry.predictor if inquiry.encoder.classifies else f"the probe of layer {last}",
        {name: int(among.sum()) for name, among in groups.items()},
        {name: boot.mean(intact == truth, among) for name, among in groups.items()},
        {k: {name: boot.mean(x, among) for name, among in groups.items()} for k, x in lost.items()},
        claims,
        vital,
    )


def _first_of_each(inquiry: Inquiry, most: int) -> np.ndarray:
    """Take tokens that follow each other, since each piece of audio costs a pass per layer."""
    scored, speaker = np.flatnonzero(inquiry.folds.scored), inquiry.tokens.speaker
    names = np.unique(speaker[scored])
    if not inquiry.encoder.costly:
        share = -(-most // len(names))
        return np.sort(np.concatenate([scored[speaker[scored] == x][:share] for x in names]))
    turns: dict[str, int] = {}
    runs = []
    for utterance, own in inquiry.tokens.by_utterance(scored):
        for run in np.array_split(own, -(-len(own) // 250)):
            turns[utterance.speaker] = turns.get(utterance.speaker, 0) + 1
            runs.append((turns[utterance.speaker], run))
    ordered = [run for _, run in sorted(runs, key=lambda each: each[0])]
    return np.sort(np.concatenate(ordered)[:most])


def _decisions(inquiry: Inquiry, chosen: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    encoder, layers = inquiry.encoder, removable(inquiry)
    network, stages, last = encoder.network, list(encoder.stages), list(encoder.layers)[-1]

    def decide(vectors: Vectors, own: np.ndarray) -> np.ndarray:
        if encoder.classifies:
            return inquiry.tokens.classes.fold[vectors[LOGITS].numpy().argmax(1)]
        return inquiry.probes[last][0].decide(vectors[last].numpy(), inquiry.folds.group[own])

    guesses, done = np.full((len(layers) + 1, len(chosen)), -1), 0
    with progress_bar() as bar:
        task = bar.add_task("Removing layers", total=len(chosen))
        for count, run in encoder.passes(inquiry.tokens, chosen):
            part = slice(done, done := done + count)
            with recording(network, stages) as outputs:
                guesses[0, part] = decide(run(), chosen[part])
            for row, module in zip(guesses[1:], layers.values(), strict=True):
                earlier = stages[: stages.index(module) + 1] if stages else []
                with (
                    replaying(network, {x: outputs[x] for x in earlier}),
                    skipping(network, module),
                ):
                    row[part] = decide(run(), chosen[part])
            bar.advance(task, count)
    return guesses[0], dict(zip(layers, guesses[1:], strict=True))


def _groups(tokens: Tokens, chosen: np.ndarray) -> dict[str, np.ndarray]:
    phones = [tokens.classes.phones[label] for label in tokens.classes.labels]
    groups = {ALL: np.ones(len(chosen), dtype=bool)}
    for name, wanted in _GROUPS.items():
        members = np.array(
            [bool(each and (each.kind, each.front_back) == wanted) for each in phones]
        )
        groups[name] = members[tokens.label[chosen]]
    return {name: among for name, among in groups.items() if among.any()}
