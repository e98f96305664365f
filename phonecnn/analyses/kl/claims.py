"""Tests of what ten Bosch & Boves (2018, section 3.2) conclude from their KL curves."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from torch import Tensor

from phonecnn.analyses.kl.phone_kl import CONTRAST, PhoneSample, class_pairs
from phonecnn.analyses.kl.separation import LEVEL, Record, mean_accuracy, over_classes
from phonecnn.phonetics.classes import BROAD_CLASSES
from phonecnn.seeding import generator
from phonecnn.stats.intervals import (
    DIFFERENCE_OF_SHARES,
    Estimate,
    jackknife,
    leaving_one_out,
    side,
)
from phonecnn.stats.seeds import mean_over_seeds

WITHIN_CLASSES = "mean within classes"
_SHUFFLES = 1999


class Stage(NamedTuple):
    """One stage of training, with a `screened` record for each epoch that was measured."""

    number: int
    layer: str
    records: list[Record]

    @property
    def epochs(self) -> np.ndarray:
        return np.array([record["epoch"] for record in self.records])

    def curves(self, key: str, names: Sequence[str], members: int) -> np.ndarray:
        """Give an estimator's (epochs, members, classes), with NaN where it has no valid value."""
        valid = [record[key] for record in self.records]
        missing = [np.nan] * members
        return np.array([[row.get(name, missing) for name in names] for row in valid]).mT


class Rates(NamedTuple):
    """Nats per epoch, (members, classes), over a whole stage, its first third and the rest."""

    whole: np.ndarray
    early: np.ndarray
    late: np.ndarray


def improvement_rates(epochs: np.ndarray, curves: np.ndarray) -> Rates:
    """The rise of (epochs, members, classes) curves. With two points, `late` is NaN."""

    def rate(first: int, last: int) -> np.ndarray:
        return (curves[last] - curves[first]) / ((epochs[last] - epochs[first]) or np.nan)

    third = max(1, (len(epochs) - 1) // 3)
    return Rates(rate(0, -1), rate(0, third), rate(third, -1))


def kl_rates(stages: list[Stage], names: list[str], members: int) -> list[dict[str, Any]]:
    """Give a row for each stage and class, over the epochs in which its KL is valid."""
    rows = []
    for stage in stages:
        curves = stage.curves("kl", names, members)
        for index, name in enumerate(names):
            valid = np.isfinite(curves[:, 0, index])
            if valid.sum() < 2:
                continue
            epochs, own = stage.epochs[valid], curves[valid, :, index]
            rates = improvement_rates(epochs, own)
            mean, low, high = mean_over_seeds(rates.whole.tolist())
            rows.append(
                {"stage": stage.number, "class": name, "start": own[0].mean()}
                | {"end": own[-1].mean(), "rate": mean, "low": low, "high": high}
                | {"first_third": rates.early.mean(), "rest": rates.late.mean()}
                | {"first_epoch": epochs[0].item(), "last_epoch": epochs[-1].item()}
            )
    return rows


def within_classes(record: Record) -> list[str]:
    """Name the classes that have an accuracy, but for the contrast between two of them."""
    return [name for name in record["accuracy"] if name != CONTRAST]


def class_groups(record: Record) -> dict[str, list[str]]:
    """Give each class that has an accuracy by itself, and then those `WITHIN_CLASSES` together."""
    groups = {name: [name] for name in record["accuracy"]}
    if within := within_classes(record):
        groups[WITHIN_CLASSES] = within
    return groups


class Gain(NamedTuple):
    """A change of held-out accuracy, with its interval over speakers and that over members.

    `direction` is 1 or -1 if the change is beyond chance, and else 0.
    """

    start: float
    end: float
    over_speakers: Estimate
    over_members: Estimate
    direction: int


def accuracy_gain(first: Record, last: Record, names: Sequence[str], tests: int = 1) -> Gain:
    """Compare two moments on the same items, with intervals widened for `tests` comparisons.

    All members are scored on the same speakers, so their agreement alone shows nothing. A change
    has to hold over speakers and, if there are enough of them for an interval, over members too.
    """
    by_speakers, by_member = (
        over_classes(last, key, names) - over_classes(first, key, names)
        for key in ("accuracy_jackknife", "accuracy")
    )
    weights = leaving_one_out(len(by_member))
    by_members = weights @ by_member / weights.sum(axis=1).clip(min=1)
    items, alpha = over_classes(last, "accuracy_items", names), LEVEL / tests
    over_speakers = jackknife(by_speakers, DIFFERENCE_OF_SHARES, items, alpha)
    over_members = jackknife(by_members, DIFFERENCE_OF_SHARES, alpha=alpha)
    agree = over_members.low is None or side(over_members) == side(over_speakers)
    start, end = (mean_accuracy(record, names).value for record in (first, last))
    return Gain(start, end, over_speakers, over_members, side(over_speakers) if agree else 0)


class StageGains(NamedTuple):
    """The gains of each of `class_groups`, from a stage's first accuracy to its last."""

    stage: Stage
    epochs: tuple[int, int]
    gains: dict[str, Gain]


def stage_gains(stages: list[Stage]) -> list[StageGains]:
    found = []
    for stage in stages:
        scored = [record for record in stage.records if within_classes(record)]
        if len(scored) > 1:
            first, last = scored[0], scored[-1]
            gains = {
                name: accuracy_gain(first, last, own, len(stages))
                for name, own in class_groups(last).items()
            }
            found.append(StageGains(stage, (first["epoch"], last["epoch"]), gains))
    return found


class OrderTest(NamedTuple):
    """Spearman's rho, and the exact one-sided p of one as low."""

    rho: float
    p: float


def weak_classes_vary_more(matrix: Tensor, pairs: Sequence[Tensor]) -> dict[str, OrderTest] | None:
    """Rank classes, each a mask of a (members, P, P) KL matrix, by their level and their spread.

    The spread between members is that of single pairs, since the mean of a large class varies less
    for its size alone. It is taken in nats (`absolute`) and as a share of the level (`relative`),
    since the paper does not say which it means. The claim needs a negative rho. None with fewer
    than three members or four classes, of which no order is rare enough.
    """
    if len(matrix) < 3 or len(pairs) < 4:
        return None
    level = np.array([float(matrix[:, mask].mean()) for mask in pairs])
    spread = np.array([float(matrix[:, mask].std(dim=0).mean()) for mask in pairs])
    if np.ptp(level) == 0 or np.ptp(spread) == 0:
        return None
    return {"absolute": _rank_test(level, spread), "relative": _rank_test(level, spread / level)}


def _rank_test(first: np.ndarray, second: np.ndarray) -> OrderTest:
    ranks, other = (stats.zscore(stats.rankdata(each)) for each in (first, second))
    found = stats.permutation_test(
        (ranks,),
        lambda shuffled, axis: (shuffled * other).mean(axis=axis),
        permutation_type="pairings",
        n_resamples=np.inf,
        alternative="less",
    )
    return OrderTest(float(found.statistic), float(found.pvalue))


class TokenTest(NamedTuple):
    """How each phone's KL from the others of its class goes with the log of its token count.

    `within` is their correlation once each class's means are taken out, and `p` the chance of one
    as strong when the counts are shuffled within classes. The rest are shares of the variance
    between phones: explained by the counts, by the class, and by the class beyond the counts.
    """

    within: float
    p: float
    by_tokens: float
    by_class: float
    by_class_after_tokens: float
    phones: int


def token_counts_explain(
    matrix: np.ndarray, classes: Sequence[str | None], tokens: Sequence[int], seed: int
) -> TokenTest | None:
    """Test a (P, P) KL matrix against its phones' token counts. None with too few phones.

    The phones of a class are not independent cases, so a trend across classes is not tested.
    """
    names = np.array([name or "" for name in classes])
    peers = (names[:, None] == names) & (names != "") & ~np.eye(len(names), dtype=bool)
    kept = peers.any(axis=1)
    level = ((matrix + matrix.T) / 2 * peers).sum(axis=1)[kept] / peers.sum(axis=1)[kept]
    counts, names = np.log(np.asarray(tokens)[kept]), names[kept]
    if len(level) < 6 or len(set(names)) < 2:
        return None
    membership = names[:, None] == np.unique(names)

    def residual(values: np.ndarray, *columns: np.ndarray) -> np.ndarray:
        design = np.column_stack([np.ones_like(values), *columns])
        return values - design @ np.linalg.lstsq(design, values)[0]

    def explained(*columns: np.ndarray) -> float:
        return float(1 - residual(level, *columns).var() / level.var())

    own_level, own_count = residual(level, membership), residual(counts, membership)
    if min(own_level.std(), own_count.std()) < 1e-9:
        return None
    random, shuffled = generator(seed, "token counts"), np.tile(own_count, (_SHUFFLES, 1))
    for inside in membership.T:
        shuffled[:, inside] = random.permuted(shuffled[:, inside], axis=1)
    as_strong = np.abs(shuffled @ own_level) >= abs(own_count @ own_level) * (1 - 1e-9)
    return TokenTest(
        within=float(np.corrcoef(own_count, own_level)[0, 1]),
        p=float((1 + as_strong.sum()) / (1 + _SHUFFLES)),
        by_tokens=explained(counts),
        by_class=explained(membership),
        by_class_after_tokens=explained(counts, membership) - explained(counts),
        phones=len(level),
    )


class ClaimTests(NamedTuple):
    spread: dict[str, OrderTest] | None
    tokens: TokenTest | None


def claim_tests(
    matrix: Tensor, valid: list[str], class_of: Mapping[str, str | None], sample: PhoneSample
) -> ClaimTests:
    """Test a (members, P, P) KL matrix in its `valid` classes."""
    names = [name for name in valid if name in BROAD_CLASSES]
    pairs = class_pairs(sample.phones, class_of)
    classes = [class_of[phone] if class_of[phone] in names else None for phone in sample.phones]
    return ClaimTests(
        spread=weak_classes_vary_more(matrix, [pairs[name] for name in names]),
        tokens=token_counts_explain(matrix.mean(dim=0).numpy(), classes, sample.tokens, seed=0),
    )
