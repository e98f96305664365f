"""Whether a model needs the units that prefer a phone, in order to recognise that phone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch

from phonecnn.analyses.causes.sampling import first_of_each, per_phone
from phonecnn.analyses.causes.transcripts import judging_passages, kept_symbols
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Edits
from phonecnn.errors import require
from phonecnn.layers.layer import Edit, Layer
from phonecnn.progress import track
from phonecnn.seeding import generator
from phonecnn.stats.folds import Folds, held_out
from phonecnn.stats.intervals import DIFFERENCE_OF_SHARES, Estimate, SpeakerJackknife, above_zero
from phonecnn.stats.rank_tests import centred_ranks
from phonecnn.stats.ranking import ALPHA
from phonecnn.subject.probing import probe_vectors
from phonecnn.subject.shortage import shortage
from phonecnn.subject.subject import Subject

_RANKED_PER_PHONE = 100


@dataclass(frozen=True)
class Ablated:
    """The fall in one phone's recall without `units`, and on average without random ones.

    `p` is the share of random draws, this one counted in, that lose at least as much.
    """

    phone: str
    units: list[int]
    tokens: int
    recall: float
    fall: float
    random_fall: float
    excess: Estimate
    p: float


@dataclass(frozen=True)
class AblatedLayer:
    """One layer's `phones`, and the means over them.

    The own units are `needed` if the excess holds both over the speakers and over the phones: even
    in an untrained network, a few phones owe their recall to their own units. Those tests and the
    interval of `excess` allow for the number of layers.
    """

    layer: str
    phones: list[Ablated]
    fall: float
    random_fall: float
    excess: Estimate
    needed: bool


class Ablation(NamedTuple):
    """`probed` names the layer whose probe judged, unless the model's own output did.

    If that is text, it is `spelt`: a token is recalled if it keeps the intact model's symbol.
    """

    layers: list[AblatedLayer]
    probed: str | None
    spelt: bool = False


def ablate_units(
    subject: Subject, layers: list[str], share: float, draws: int, per_class: int
) -> Ablation:
    """Replace a `share` of each layer's units by their means: those with a phone's highest AUCs.

    Units are ranked, and means taken, on the speakers that are not scored. A convolution's unit is
    a whole channel. A model without an output is judged by the intact model's probe of its last
    layer, which is fitted on those speakers too.
    """
    encoder, tokens, folds = subject.encoder, subject.token_arrays, subject.folds
    if spelt := judging_passages(subject, per_class * len(tokens.classes.scored), subject.judged):
        folds = held_out(tokens.speaker, np.where(subject.judged, "test", "train"))
    elif folds.scored.all():  # Cross-validation leaves nobody to rank the units on.
        folds = held_out(tokens.speaker, np.where(folds.group % 2, "train", "test"))
    scored, random = folds.scored, generator(subject.seed, "ablation")
    ranking = per_phone(tokens.phone, ~scored, _RANKED_PER_PHONE, random)
    chosen = per_phone(tokens.phone, scored, per_class, random)
    if spelt:
        chosen = kept_symbols(spelt, [{}], "Transcribing")[0]
    elif encoder.costly:
        chosen = first_of_each(subject, np.flatnonzero(scored), len(chosen))
    truth = tokens.phone[chosen]
    classes = np.intersect1d(truth, tokens.phone[ranking])
    judge = None if spelt else _judge(subject, folds)

    def right(trials: list[Edits], among: Any = slice(None), label: str = "") -> np.ndarray:
        if spelt:
            return kept_symbols(spelt, trials, label)[1]
        assert judge
        read, guess = judge
        found = subject.under_edits(chosen[among], read, trials, label)
        return np.array([guess(each) == truth[among] for each in found], dtype=float)

    results = []
    for layer in layers if encoder.costly else track(layers, "Ablating units"):
        vectors = subject.activations(layer)
        width = (encoder.layer(layer).shape or vectors.shape[1:])[0]
        means = vectors.mean(0, dtype=np.float64, where=~scored[:, None])
        count = max(1, round(share * width))
        ranks = centred_ranks(vectors[ranking].reshape(len(ranking), width, -1).max(2).T.copy())
        preferences = (ranks[:, tokens.phone[ranking] == phone].mean(1) for phone in classes)
        own_units = [np.argsort(-each, kind="stable")[:count] for each in preferences]
        random_units = [random.permutation(width)[:count] for _ in range(draws)]
        by_chance: list[Edits] = [{layer: _to_means(x, width, means)} for x in random_units]
        by_phone: list[Edits] = [{layer: _to_means(x, width, means)} for x in own_units]
        if encoder.costly:  # A piece of audio holds most phones, and its early layers run once.
            found = right([{}, *by_chance, *by_phone], label=f"Ablating units of layer {layer}")
            own = [row[truth == x] for x, row in zip(classes, found[1 + draws :], strict=True)]
        else:
            found = right([{}, *by_chance])
            own = [
                right([edits], truth == x)[0] for x, edits in zip(classes, by_phone, strict=True)
            ]
        lesions = dict(zip(classes.tolist(), zip(own_units, own, strict=True), strict=True))
        alpha = ALPHA / len(layers)
        results.append(_summary(layer, tokens, chosen, found[: 1 + draws], lesions, alpha))
    return Ablation(results, judge[0].name if judge and not encoder.output else None, bool(spelt))


def _judge(subject: Subject, folds: Folds) -> tuple[Layer, Callable[[np.ndarray], np.ndarray]]:
    """Give a layer to read, and a map from its vectors to scored classes."""
    if output := subject.encoder.output:
        return output, lambda logits: subject.token_arrays.classes.fold[logits.argmax(1)]
    last, phones = subject.encoder.layer(subject.layers[-1]), subject.target("phone")
    require(not (reason := shortage(phones, folds)), str(reason))
    (probe,) = probe_vectors(subject, subject.activations(last), [replace(phones, folds=folds)])
    (linear,) = probe.fitted.values()
    return last, lambda vectors: linear(vectors).argmax(1)


def _to_means(units: np.ndarray, width: int, means: np.ndarray) -> Edit:
    """Each of the layer's `width` units has as many of the `means` as it has rows."""
    mask = torch.from_numpy(np.isin(np.arange(width), units).repeat(len(means) // width))
    return lambda frames: torch.where(mask.to(frames.device), frames.new_tensor(means), frames)


def _summary(
    layer: str,
    tokens: Tokens,
    chosen: np.ndarray,
    right: np.ndarray,
    lesions: dict[int, tuple[np.ndarray, np.ndarray]],
    alpha: float,
) -> AblatedLayer:
    """Sum up `right` (1 + draws, chosen): the intact model, and then each random draw.

    `lesions` gives, by phone, its own units and which of its tokens are right without them.
    """
    speakers = SpeakerJackknife(tokens.speaker[chosen])
    intact, chance = right[0], right[0] - right[1:]
    phones, excesses = [], []
    for phone, (units, still_right) in lesions.items():
        own, falls = tokens.phone[chosen] == phone, np.zeros(len(chosen))
        falls[own] = intact[own] - still_right
        fall, others = falls[own].mean(), chance[:, own].mean(1)
        excesses.append(speakers.means(falls - chance.mean(0), own))
        phones.append(
            Ablated(
                phone=tokens.classes.scored[phone],
                units=sorted(units.tolist()),
                tokens=int(own.sum()),
                recall=float(intact[own].mean()),
                fall=float(fall),
                random_fall=float(others.mean()),
                excess=speakers.estimate(excesses[-1], own, DIFFERENCE_OF_SHARES),
                p=float((1 + (others >= fall).sum()) / len(right)),
            )
        )
    over_phones = np.ma.masked_invalid(excesses).mean(0).filled(np.nan)
    excess = speakers.estimate(over_phones, None, DIFFERENCE_OF_SHARES, alpha)
    by_phone = np.array([each.excess.value for each in phones])
    typical = SpeakerJackknife(np.arange(len(phones))).mean(by_phone, alpha=alpha)
    needed = above_zero(excess) and above_zero(typical)
    fall, by_chance = np.mean([(x.fall, x.random_fall) for x in phones], axis=0).tolist()
    return AblatedLayer(layer, phones, fall, by_chance, excess, needed)
