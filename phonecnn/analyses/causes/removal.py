"""What is lost without each layer, after Ma, Dang & Li (2014) as Kemper (2015) describes them."""

from dataclasses import dataclass, replace

import numpy as np

from phonecnn.analyses.causes.order_of_need import CLAIMS, Order, order_of_need, phone_groups
from phonecnn.encoders.base import LOGITS
from phonecnn.errors import require
from phonecnn.layers.lesions import recording, replaying, skipping
from phonecnn.progress import progress_bar
from phonecnn.seeding import generator
from phonecnn.stats.folds import held_out
from phonecnn.stats.intervals import (
    DIFFERENCE_OF_SHARES,
    FEWEST_SPEAKERS,
    SHARE,
    Estimate,
    SpeakerJackknife,
    above_zero,
)
from phonecnn.stats.probes import Target, fit_probes
from phonecnn.stats.ranking import ALPHA, Ranking, rank
from phonecnn.subject.subject import FEWEST_FITTED, Inquiry

ALL = "all"


@dataclass(frozen=True)
class Removal:
    """What skipping each layer costs.

    `falls` is by layer and then by group of phones; `intact` and `tokens` are by group. `ranking`
    is of the falls over all phones, and `costly` names the layers whose fall is above zero, both
    with allowance for the number of layers. `claims` has each pair of `CLAIMS` that the corpus
    has, with its test or the reason why there is none. `probed` names the layer whose probes
    judged, unless the model's own output did.
    """

    probed: str | None
    tokens: dict[str, int]
    intact: dict[str, Estimate]
    falls: dict[str, dict[str, Estimate]]
    ranking: Ranking
    costly: list[str]
    claims: dict[tuple[str, str], Order | str]


def removable(inquiry: Inquiry) -> dict[str, str]:
    """Leave out what lies beyond the last layer that is probed, since no probe would notice."""
    encoder = inquiry.encoder
    names, last = list(encoder.removable), list(encoder.layers)[-1]
    if not encoder.classifies and encoder.stages:
        names = names[: int(last)]
    return {name: encoder.removable[name] for name in names}


def remove_layers(inquiry: Inquiry, most: int, to_fit: int = 1000) -> Removal:
    """Skip each layer in turn, and score up to `most` tokens. The model is not trained again.

    A model without classes is judged by a probe of its last layer, which is fitted anew after each
    removal: the intact model's probe would fail on any change of code, even one that loses
    nothing. That takes `to_fit` more tokens, which are scored too if probes are cross-validated.
    """
    tokens, scored = inquiry.tokens, inquiry.folds.scored
    chosen = _first_of_each(inquiry, np.flatnonzero(scored), most)
    if inquiry.encoder.classifies:
        probed = None
        guesses = tokens.classes.fold[_outputs(inquiry, chosen, LOGITS).argmax(-1)]
    else:
        probed = list(inquiry.encoder.layers)[-1]
        others = np.setdiff1d(np.flatnonzero(scored if scored.all() else ~scored), chosen)
        chosen = np.union1d(chosen, _first_of_each(inquiry, others, to_fit))
        guesses = _probed_anew(inquiry, chosen, probed)[:, scored[chosen]]
        chosen = chosen[scored[chosen]]
    right = 1.0 * (guesses == tokens.phone[chosen])
    return judge_removals(inquiry, chosen, right, probed)


def judge_removals(
    inquiry: Inquiry, chosen: np.ndarray, right: np.ndarray, probed: str | None = None
) -> Removal:
    """Sum up `right` (1 + layers, chosen tokens): the intact model, and then each removal."""
    layers, speaker = list(removable(inquiry)), inquiry.tokens.speaker[chosen]
    speakers, lost = SpeakerJackknife(speaker), right[0] - right[1:]
    groups = {ALL: np.ones(len(chosen), dtype=bool)} | phone_groups(inquiry.tokens, chosen)
    figures = np.array([speakers.means(each) for each in lost])
    strict = [
        speakers.estimate(x, None, DIFFERENCE_OF_SHARES, ALPHA / len(layers)) for x in figures
    ]
    random = generator(inquiry.seed, "order of need")
    return Removal(
        probed=probed,
        tokens={name: int(among.sum()) for name, among in groups.items()},
        intact={name: speakers.mean(right[0], among, SHARE) for name, among in groups.items()},
        falls={
            layer: {name: speakers.mean(own, x, DIFFERENCE_OF_SHARES) for name, x in groups.items()}
            for layer, own in zip(layers, lost, strict=True)
        },
        ranking=rank(figures, DIFFERENCE_OF_SHARES, speaker),
        costly=[layer for layer, fall in zip(layers, strict, strict=True) if above_zero(fall)],
        claims={
            (first, second): order_of_need(
                right, layers, speaker, (groups[first], groups[second]), random
            )
            for first, second in CLAIMS
            if first in groups and second in groups
        },
    )


def _first_of_each(inquiry: Inquiry, among: np.ndarray, most: int) -> np.ndarray:
    """Take tokens that follow each other, since each piece of audio costs a pass per layer."""
    if len(among) <= most:
        return among
    speaker = inquiry.tokens.speaker[among]
    if not inquiry.encoder.costly:
        names = np.unique(speaker)
        share = -(-most // len(names))
        return np.sort(np.concatenate([among[speaker == x][:share] for x in names]))
    turns: dict[str, int] = {}
    runs, longest = [], most // (FEWEST_SPEAKERS + 1)
    for utterance, own in inquiry.tokens.by_utterance(among):
        for run in np.array_split(own, -(-len(own) // longest)):
            turns[utterance.speaker] = turns.get(utterance.speaker, 0) + 1
            runs.append((turns[utterance.speaker], run))
    ordered = [run for _, run in sorted(runs, key=lambda each: each[0])]
    return np.sort(np.concatenate(ordered)[:most])


def _probed_anew(inquiry: Inquiry, chosen: np.ndarray, layer: str) -> np.ndarray:
    """Give guesses (1 + layers, chosen tokens). Each probe has its penalty chosen anew too."""
    group, method = inquiry.folds.group[chosen], inquiry.settings.method
    folds, scored = replace(inquiry.folds, group=group), inquiry.folds.scored[chosen]
    if not scored.all():  # So few tokens may have none by a validation speaker.
        folds = held_out(inquiry.tokens.speaker[chosen], np.where(scored, "test", "train"))
    require(
        all((folds.group != each.scored).sum() >= FEWEST_FITTED for each in folds.rounds),
        f"A probe needs {FEWEST_FITTED} tokens by other speakers than it scores. Raise "
        "analyses.removal.fit_tokens.",
    )
    phones = [Target("phone", inquiry.tokens.classes.scored, inquiry.tokens.phone[chosen])]
    outputs = _outputs(inquiry, chosen, layer)
    return np.array([fit_probes(each, phones, folds, method)[0].guess for each in outputs])


def _outputs(inquiry: Inquiry, chosen: np.ndarray, layer: str) -> np.ndarray:
    """Give a layer's vectors (1 + layers, tokens, units): intact, and then after each removal."""
    encoder, parts = inquiry.encoder, []
    network, stages = encoder.network, list(encoder.stages)
    with progress_bar() as bar:
        task = bar.add_task("Removing layers", total=len(chosen))
        for count, run in encoder.passes(inquiry.tokens, chosen):
            with recording(network, stages) as outputs:
                own = [run()[layer].numpy()]
            for module in removable(inquiry).values():
                earlier = stages[: stages.index(module) + 1] if stages else []
                with (
                    replaying(network, {x: outputs[x] for x in earlier}),
                    skipping(network, module),
                ):
                    own.append(run()[layer].numpy())
            parts.append(np.stack(own))
            bar.advance(task, count)
    return np.concatenate(parts, axis=1)
