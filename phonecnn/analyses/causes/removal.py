"""What is lost without each layer, after Ma, Dang & Li (2014) as Kemper (2015) describes them."""

from dataclasses import dataclass, replace

import numpy as np

from phonecnn.analyses.causes.order_of_need import CLAIMS, Order, order_of_need, phone_groups
from phonecnn.analyses.causes.sampling import first_of_each
from phonecnn.analyses.causes.transcripts import judging_passages, kept_symbols
from phonecnn.encoders.base import Edits
from phonecnn.errors import require
from phonecnn.layers.hooks import SKIP
from phonecnn.layers.layer import Layer
from phonecnn.seeding import generator
from phonecnn.stats.folds import held_out
from phonecnn.stats.intervals import (
    DIFFERENCE_OF_SHARES,
    SHARE,
    Estimate,
    SpeakerJackknife,
    above_zero,
)
from phonecnn.stats.probes import fit_probes
from phonecnn.stats.ranking import ALPHA, Ranking, rank
from phonecnn.stats.target import Target
from phonecnn.subject.shortage import FEWEST_FITTED
from phonecnn.subject.subject import Subject

ALL = "all"


@dataclass(frozen=True)
class Removal:
    """What skipping each layer costs.

    `falls` is by layer and then by group of phones; `intact` and `tokens` are by group. `ranking`
    is of the falls over all phones, and `costly` names the layers whose fall is above zero, both
    with allowance for the number of layers. `claims` has each pair of `CLAIMS` that the corpus
    has, with its test or the reason why there is none. `probed` names the layer whose probes
    judged, unless the model's own output did. If that is text, it is `spelt`: a token is then
    right if it keeps the symbol that the intact model wrote for it.
    """

    probed: str | None
    tokens: dict[str, int]
    intact: dict[str, Estimate]
    falls: dict[str, dict[str, Estimate]]
    ranking: Ranking
    costly: list[str]
    claims: dict[tuple[str, str], Order | str]
    spelt: bool = False


def remove_layers(subject: Subject, layers: list[str], most: int, to_fit: int = 1000) -> Removal:
    """Skip each layer in turn, and score up to `most` tokens. The model is not trained again.

    A model without an output is judged by a probe of its last layer, fitted anew after each
    removal: the intact model's probe would fail on any change of code, even one that loses
    nothing. That takes `to_fit` more tokens, which are scored too if probes are cross-validated.
    """
    if passages := judging_passages(subject, most, None):
        chosen, kept = kept_symbols(passages, _skips(layers), "Removing layers")
        return replace(judge_removals(subject, layers, chosen, kept), spelt=True)
    tokens, scored = subject.token_arrays, subject.folds.scored
    chosen = first_of_each(subject, np.flatnonzero(scored), most)
    if output := subject.encoder.output:
        probed = None
        guesses = tokens.classes.fold[_outputs(subject, layers, chosen, output).argmax(-1)]
    else:
        probed = subject.layers[-1]
        others = np.setdiff1d(np.flatnonzero(scored if scored.all() else ~scored), chosen)
        chosen = np.union1d(chosen, first_of_each(subject, others, to_fit))
        guesses = _probed_anew(subject, layers, chosen, probed)[:, scored[chosen]]
        chosen = chosen[scored[chosen]]
    right = 1.0 * (guesses == tokens.phone[chosen])
    return judge_removals(subject, layers, chosen, right, probed)


def judge_removals(
    subject: Subject,
    layers: list[str],
    chosen: np.ndarray,
    right: np.ndarray,
    probed: str | None = None,
) -> Removal:
    """Sum up `right` (1 + layers, chosen tokens): the intact model, and then each removal."""
    speaker = subject.token_arrays.speaker[chosen]
    speakers, lost = SpeakerJackknife(speaker), right[0] - right[1:]
    groups = {ALL: np.ones(len(chosen), dtype=bool)} | phone_groups(subject.token_arrays, chosen)
    figures = np.array([speakers.means(each) for each in lost])
    strict = [
        speakers.estimate(x, None, DIFFERENCE_OF_SHARES, ALPHA / len(layers)) for x in figures
    ]
    random = generator(subject.seed, "order of need")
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


def _probed_anew(subject: Subject, layers: list[str], chosen: np.ndarray, layer: str) -> np.ndarray:
    """Give guesses (1 + layers, chosen tokens). Each probe has its penalty chosen anew too."""
    tokens, method = subject.token_arrays, subject.probing.method
    folds = replace(subject.folds, group=subject.folds.group[chosen])
    if not folds.scored.all():  # So few tokens may have none by a validation speaker.
        folds = held_out(tokens.speaker[chosen], np.where(folds.scored, "test", "train"))
    require(
        all((folds.group != each.scored).sum() >= FEWEST_FITTED for each in folds.rounds),
        f"A probe needs {FEWEST_FITTED} tokens by other speakers than it scores. Raise "
        "analyses.removal.fit_tokens.",
    )
    phones = [Target("phone", tokens.classes.scored, tokens.phone[chosen])]
    outputs = _outputs(subject, layers, chosen, subject.encoder.layer(layer))
    device = subject.encoder.gpu_or_cpu
    return np.array([fit_probes(x, phones, folds, method, device)[0].guess for x in outputs])


def _outputs(subject: Subject, layers: list[str], chosen: np.ndarray, read: Layer) -> np.ndarray:
    """Give a layer's vectors (1 + layers, tokens, units): intact, and then after each removal."""
    return subject.under_edits(chosen, read, _skips(layers), "Removing layers")


def _skips(layers: list[str]) -> list[Edits]:
    skips: list[Edits] = [{layer: SKIP} for layer in layers]
    return [{}, *skips]
