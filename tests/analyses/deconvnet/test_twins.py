from types import SimpleNamespace

import numpy as np
import pytest

from phonecnn.analyses.deconvnet.twins import find_twins, most_varied_first


class Made:
    """The feature of one unit, which is better the lower its number."""

    fires = True

    def __init__(self, unit, favourite):
        tuning = SimpleNamespace(preferred=lambda _: [favourite])
        self.of = SimpleNamespace(layer=SimpleNamespace(name="conv"), selectivity=tuning)
        self.unit, self.merit = unit, (0, unit)


def test_a_near_copy_joins_the_better_feature_and_the_first_cards_all_differ():
    a, b, c = np.random.default_rng(0).normal(size=(3, 4000))
    # The third is near the second, which is near the first, but is itself too far from the first.
    responses = np.stack([a, 5 + 3 * (a + 0.35 * b), a + 0.8 * b, c, -a], axis=1)
    features = [Made(unit, favourite) for unit, favourite in enumerate("sssmm")]
    twins = find_twins(features, {"conv": responses})
    assert {each.unit: twin.first.unit for each, twin in twins.items()} == {1: 0}
    assert twins[features[1]].correlation == pytest.approx(np.corrcoef(responses.T)[0, 1])
    assert [each.unit for each in most_varied_first(features, twins)] == [0, 3, 2, 4, 1]
