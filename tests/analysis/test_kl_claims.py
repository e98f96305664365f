import numpy as np
import pytest

from phonecnn.analysis.kl_claims import (
    improvement_rates,
    token_counts_explain,
    weak_classes_vary_more,
)

LEVELS = np.arange(1.0, 7.0)
CLASSES = np.repeat(list("abcd"), 6).tolist()


def test_rates_tell_an_early_rise_from_a_late_one():
    curves = np.array([[0, 6, 6, 6], [1, 1, 4, 7]], dtype=float).T[:, None]
    rates = improvement_rates(np.array([10, 12, 14, 16]), curves)
    assert [rate[0].tolist() for rate in rates] == [[1, 1], [3, 0], [0, 1.5]]


def curves_with(spreads):
    return (LEVELS + np.array([-1.0, 0, 1])[:, None] * spreads)[None]


def test_weak_classes_that_vary_more_are_found_with_the_exact_p():
    found = weak_classes_vary_more(curves_with(1 / LEVELS))
    assert found["absolute"] == found["relative"] == pytest.approx((-1, 1 / 720))


def test_absolute_and_relative_spread_can_disagree():
    found = weak_classes_vary_more(curves_with(np.sqrt(LEVELS) / 10))
    assert found["absolute"] == pytest.approx((1, 1))
    assert found["relative"].rho == pytest.approx(-1)
    assert weak_classes_vary_more(curves_with(LEVELS)[:, :2]) is None


def test_token_counts_are_blamed_only_when_they_are_the_cause():
    tokens = np.random.default_rng(0).integers(20, 3000, size=24)
    by_count = np.add.outer(-np.log(tokens), -np.log(tokens)) + 20
    caused = token_counts_explain(by_count, CLASSES, tokens, seed=0)
    assert (caused.by_tokens > 0.8, caused.direction, caused.p < 0.001) == (True, -1, True)

    by_class = np.kron(np.diag([2.0, 9.0, 4.0, 6.0]), np.ones((6, 6)))
    unrelated = token_counts_explain(by_class, CLASSES, tokens, seed=0)
    expected = np.corrcoef(np.log(tokens), np.repeat([2, 9, 4, 6], 6))[0, 1] ** 2
    assert unrelated.by_tokens == pytest.approx(expected)
    assert unrelated.by_class_after_tokens == pytest.approx(1 - expected)
    assert unrelated.p > 0.05
    assert token_counts_explain(by_class, [None] * 24, tokens, seed=0) is None
