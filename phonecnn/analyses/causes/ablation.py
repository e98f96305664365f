"""Whether a classifier needs the units that prefer a phone, in order to recognise that phone."""

from dataclasses import dataclass

import numpy as np
import torch

from phonecnn.encoders.base import LOGITS
from phonecnn.encoders.trained import ClassifierEncoder
from phonecnn.layers.lesions import replacing_units
from phonecnn.progress import track
from phonecnn.seeding import generator
from phonecnn.stats.intervals import DIFFERENCE_OF_SHARES, Estimate, SpeakerJackknife, above_zero
from phonecnn.stats.rank_tests import centred_ranks
from phonecnn.stats.ranking import ALPHA
from phonecnn.subject.subject import Inquiry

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


def ablate_units(inquiry: Inquiry, share: float, draws: int, per_phone: int) -> list[AblatedLayer]:
    """Replace a `share` of each layer's units by their means: those with a phone's highest AUCs.

    Units are ranked, and means taken, on the speakers that are not scored. A convolution's unit is
    a whole channel.
    """
    encoder, tokens, scored = inquiry.encoder, inquiry.tokens, inquiry.folds.scored
    assert isinstance(encoder, ClassifierEncoder)
    random = generator(inquiry.seed, "ablation")
    ranking = _per_phone(tokens.phone, ~scored, _RANKED_PER_PHONE, random)
    chosen = _per_phone(tokens.phone, scored, per_phone, random)
    truth, speakers = tokens.phone[chosen], SpeakerJackknife(tokens.speaker[chosen])

    def right(among: np.ndarray) -> np.ndarray:
        logits = torch.cat([run()[LOGITS] for _, run in encoder.passes(tokens, chosen[among])])
        return 1.0 * (tokens.classes.fold[logits.numpy().argmax(1)] == truth[among])

    everything = np.ones(len(chosen), dtype=bool)
    intact, results = right(everything), []
    for layer in track(encoder.layers, "Ablating units"):
        vectors, shape = inquiry.trained[layer], encoder.listed[layer].shape
        mean = vectors.mean(0, dtype=np.float64, where=~scored[:, None])
        means = torch.from_numpy(mean).reshape(*shape[:2], *[1] * (len(shape) - 2))
        count = max(1, round(share * shape[0]))
        ranks = centred_ranks(vectors[ranking].reshape(len(ranking), shape[0], -1).max(2).T.copy())

        def lost(
            units: np.ndarray, among: np.ndarray, at: str = layer, to: torch.Tensor = means
        ) -> np.ndarray:
            with replacing_units(encoder.network, at, torch.tensor(units), to):
                return intact[among] - right(among)

        chance = np.array(
            [lost(random.permutation(shape[0])[:count], everything) for _ in range(draws)]
        )
        phones, excesses = [], []
        for phone in np.intersect1d(truth, tokens.phone[ranking]):
            preference = ranks[:, tokens.phone[ranking] == phone].mean(1)
            units, own = np.argsort(-preference, kind="stable")[:count], truth == phone
            falls = np.zeros(len(chosen))
            falls[own] = lost(units, own)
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
                    p=float((1 + (others >= fall).sum()) / (1 + draws)),
                )
            )
        alpha = ALPHA / len(encoder.layers)
        over_phones = np.ma.masked_invalid(excesses).mean(0).filled(np.nan)
        excess = speakers.estimate(over_phones, None, DIFFERENCE_OF_SHARES, alpha)
        by_phone = np.array([each.excess.value for each in phones])
        typical = SpeakerJackknife(np.arange(len(phones))).mean(by_phone, alpha=alpha)
        needed = above_zero(excess) and above_zero(typical)
        fall, by_chance = np.mean([(x.fall, x.random_fall) for x in phones], axis=0).tolist()
        results.append(AblatedLayer(layer, phones, fall, by_chance, excess, needed))
    return results


def _per_phone(
    phone: np.ndarray, among: np.ndarray, most: int, random: np.random.Generator
) -> np.ndarray:
    order = random.permutation(np.flatnonzero(among))
    return np.sort(np.concatenate([order[phone[order] == x][:most] for x in np.unique(phone)]))
