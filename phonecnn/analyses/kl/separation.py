"""A layer's separation of phones by three estimators, on items that stay the same throughout.

`kl` fits mixtures to the pre-activations, and `accuracy` is held out. `paper_kl` fits the layer's
outputs, as ten Bosch & Boves (2018) do, and so also follows the saturation of its units.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from phonecnn.analyses.kl.pair_accuracy import (
    CHANCE,
    TOKEN_BLOCKS,
    Labelled,
    PairAccuracy,
    pair_accuracy,
)
from phonecnn.analyses.kl.phone_kl import (
    PhoneKL,
    beyond_floor,
    class_means,
    class_pairs,
    draw_sample,
)
from phonecnn.seeding import generator
from phonecnn.stats.intervals import SHARE, Estimate, at_least_binomial, jackknife
from phonecnn.stats.rank_tests import LEAST_ITEMS

LEVEL = 0.05
FLOORS = {"kl": "floor", "paper_kl": "paper_floor"}
_ACCURACY = ("accuracy", "accuracy_jackknife", "accuracy_items", "accuracy_over_tokens")
_SCORED_PER_PHONE = 300
_LEAST_PHONE_TOKENS = 2
# A floor costs twice what the KL does, and is set by the sample far more than by the member.
_FLOOR_MEMBERS = 2

Record = dict[str, Any]
"""Plain values by class, for a checkpoint. `kl`, `paper_kl` and `accuracy` list the members,
`FLOORS` name one number each, `accuracy_jackknife` is the mean under `leaving_one_out`, and
`accuracy_items` counts each speaker's. See `PairAccuracy` for `accuracy_over_tokens`.
A record from a run of format 1 has only `paper_kl`."""


class Codes(NamedTuple):
    """A layer's values, (members, items, units), before and after its activation function."""

    pre_activations: Tensor
    outputs: Tensor


class Divergences(NamedTuple):
    """KL(row ‖ column), (members, P, P), each phone's floor, and the Gaussians in a mixture."""

    matrix: Tensor
    floor: Tensor
    components: int


class Observation(NamedTuple):
    """One layer at one moment. `divergences` is that of `kl`, if there were phones enough."""

    record: Record
    divergences: Divergences | None


class Separation:
    """The items on which a layer is measured, drawn once from the `splits`.

    The KL uses `sample`, from the speakers of `split`. The accuracy is fitted on `fitting`, from
    the training speakers, and scored on the test speakers. `limits` are those of `draw_sample`.
    """

    def __init__(
        self,
        splits: Mapping[str, Labelled],
        split: str,
        class_of: Mapping[str, str | None],
        measure: PhoneKL,
        limits: tuple[int, int],
        seed: int,
    ) -> None:
        self.split, self.class_of, self.measure = split, class_of, measure
        phones = list(class_of)
        self.sample, self.fitting = (
            draw_sample(splits[name].phone, splits[name].token, phones, seed, *limits)
            for name in (split, "train")
        )
        test, random = splits["test"], generator(seed, "scored phones")
        scored: list[int] = []
        self._tokens = np.zeros(len(self.fitting.phones), dtype=int)
        place = np.full(len(phones), -1)
        for index, name in enumerate(self.fitting.phones):
            own = np.flatnonzero(test.phone == phones.index(name))
            drawn = random.permutation(own)[:_SCORED_PER_PHONE]
            if (tokens := len(np.unique(test.token[drawn]))) >= _LEAST_PHONE_TOKENS:
                self._tokens[index], place[phones.index(name)] = tokens, index
                scored.extend(drawn)
        self._scored = chosen = np.array(scored, dtype=int)
        self._labels = Labelled(place[test.phone[chosen]], test.token[chosen], test.speaker[chosen])

    def observe(self, read: Callable[[str, np.ndarray], Codes]) -> Observation:
        """`read` gives the codes of a split's items."""
        record: Record = {key: {} for key in (*FLOORS, *FLOORS.values(), *_ACCURACY)}
        divergences = None
        if len(self.sample.phones) > 1:
            wanted = torch.cat([self.sample.frames[:, None], self.sample.halves], dim=1)
            items, places = wanted.unique(return_inverse=True)
            sums, outputs = read(self.split, items.numpy())
            sound = self.measure.supported_by(wanted.shape[-1], sums.shape[-1])
            divergences = self._divergences(sound, sums, places)
            record |= self._by_class("kl", divergences)
            record |= self._by_class("paper_kl", self._divergences(self.measure, outputs, places))
        if np.count_nonzero(self._tokens) > 1:
            known = read("train", self.fitting.frames.flatten().numpy()).pre_activations
            new = read("test", self._scored).pre_activations
            known = known.unflatten(1, self.fitting.frames.shape)
            found = pair_accuracy(known, new, self._labels, self.measure.max_width)
            record |= self._accuracy_by_class(found)
        return Observation(record, divergences)

    def _divergences(self, measure: PhoneKL, codes: Tensor, places: Tensor) -> Divergences:
        floor = measure.floor(codes[:_FLOOR_MEMBERS, places[:, 1:]], self.sample.halves_used)
        matrix = measure.between(codes[:, places[:, 0]])
        return Divergences(matrix.cpu(), floor.mean(dim=0).cpu(), measure.components)

    def _by_class(self, key: str, found: Divergences) -> Record:
        pairs = class_pairs(self.sample.phones, self.class_of)
        floors = class_means(found.floor.expand(len(found.floor), -1), pairs)
        return {
            key: dict(zip(pairs, class_means(found.matrix, pairs).T.tolist(), strict=True)),
            FLOORS[key]: dict(zip(pairs, floors.tolist(), strict=True)),
        }

    def _accuracy_by_class(self, found: PairAccuracy) -> Record:
        record: Record = {key: {} for key in _ACCURACY}
        for name, mask in class_pairs(self.fitting.phones, self.class_of).items():
            chosen = mask.numpy() & np.isfinite(found.jackknife[0])
            phones = chosen.any(axis=1)
            tokens = self._tokens[phones].sum()
            if found.over_tokens is not None and tokens >= TOKEN_BLOCKS:
                record["accuracy_over_tokens"][name] = _over_pairs(found.over_tokens, chosen)
            if tokens >= LEAST_ITEMS:
                record["accuracy"][name] = _over_pairs(found.members, chosen)
                record["accuracy_jackknife"][name] = _over_pairs(found.jackknife, chosen)
                record["accuracy_items"][name] = found.items[:, phones].sum(axis=1).tolist()
        return record


def _over_pairs(values: np.ndarray, chosen: np.ndarray) -> list[float]:
    return torch.from_numpy(values[:, chosen]).nanmean(dim=1).tolist()


def over_classes(record: Record, key: str, names: Sequence[str]) -> np.ndarray:
    """Average a record's lists under `key` over the named classes."""
    return np.mean([record[key][name] for name in names], axis=0)


def mean_accuracy(record: Record, names: Sequence[str], alpha: float = LEVEL) -> Estimate:
    """Average the held-out accuracy over classes and members, with its interval over speakers."""
    items = over_classes(record, "accuracy_items", names)
    found = jackknife(over_classes(record, "accuracy_jackknife", names), SHARE, items, alpha)
    return at_least_binomial(found, items.sum() * len(names), alpha)


def at_chance(record: Record) -> list[str]:
    """Name the classes with a KL whose held-out accuracy is not shown to be above chance.

    The test is one-sided, and corrected for the number of classes. It is over speakers or, with
    too few of them, over the tokens within each speaker.
    """
    names = list(record.get("kl", {}))

    def lowest(name: str) -> float | None:
        alpha = 2 * LEVEL / len(names)
        if figures := record.get("accuracy_over_tokens", {}).get(name):
            return jackknife(np.array(figures), SHARE, alpha=alpha).low
        return mean_accuracy(record, [name], alpha).low if name in record["accuracy"] else None

    return [name for name in names if (lowest(name) or 0) <= CHANCE]


def screened(record: Record) -> Record:
    """Give a record with all three estimators, but without a KL that floor or chance explains."""
    failed, valid = at_chance(record), {"accuracy": record.get("accuracy", {})}
    for key, floor_key in FLOORS.items():
        floors = record.get(floor_key, {})
        valid[key] = {
            name: members
            for name, members in record.get(key, {}).items()
            if name not in failed and beyond_floor(np.mean(members), floors.get(name, np.inf))
        }
    return record | valid


def valid_pairs(found: Divergences, pairs: Mapping[str, Tensor], failed: list[str]) -> np.ndarray:
    """Give the members' mean KL, (P, P), with NaN at the floor and in the `failed` classes."""
    matrix, floor = found.matrix.mean(dim=0).numpy(), found.floor.numpy()
    valid = beyond_floor(matrix, (floor[:, None] + floor) / 2)
    for name in pairs.keys() & failed:
        valid &= ~pairs[name].numpy()
    return np.where(valid, matrix, np.nan)
