"""Features that are nearly the same, and an order in which the first ones all differ."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from phonecnn.analyses.deconvnet.verdicts import Feature

ALIKE = 0.9


class Twin(NamedTuple):
    """The `first` feature of a group, and the `correlation` of another's responses with its."""

    first: Feature
    correlation: float


def find_twins(features: list[Feature], responses: Mapping[str, np.ndarray]) -> dict[Feature, Twin]:
    """Give each feature that is nearly the same as a better one, in any layer.

    `responses` holds each layer's (items, units). A feature joins only the first of a group, so
    that no chain of likenesses joins unlike ends.
    """
    ranked = sorted((each for each in features if each.fires), key=lambda each: each.merit)
    if not ranked:
        return {}
    values = np.array([responses[each.of.layer.name][:, each.unit] for each in ranked])
    values -= values.mean(1, keepdims=True)
    values /= np.linalg.norm(values, axis=1, keepdims=True).clip(min=1e-20)
    correlation, firsts, twins = values @ values.T, [0], {}
    for index, feature in enumerate(ranked[1:], 1):
        nearest = firsts[int(correlation[index, firsts].argmax())]
        if correlation[index, nearest] >= ALIKE:
            twins[feature] = Twin(ranked[nearest], float(correlation[index, nearest]))
        else:
            firsts.append(index)
    return twins


def most_varied_first(features: list[Feature], twins: Mapping[Feature, Twin]) -> list[Feature]:
    """Give the best feature for each favourite class, then each one's second, and twins last."""
    seen, keys = Counter[tuple[object, ...]](), {}
    for feature in sorted(features, key=lambda each: each.merit):
        kind = feature in twins, *feature.of.selectivity.preferred(feature.unit)[:1]
        seen[kind] += 1
        keys[feature] = feature in twins, seen[kind], feature.merit
    return sorted(features, key=keys.__getitem__)
