import numpy as np
import pytest
import torch
from scipy.stats import ttest_1samp

from phonecnn.analyses.kl.claims import (
    accuracy_gain,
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


def with_spreads(spreads):
    matrix = np.diag(LEVELS) + np.array([-1.0, 0, 1])[:, None, None] * np.diag(spreads)
    return torch.tensor(matrix), [torch.diag(own) for own in torch.eye(6, dtype=torch.bool)]


def test_weak_classes_that_vary_more_are_found_with_the_exact_p():
    found = weak_classes_vary_more(*with_spreads(1 / LEVELS))
    assert found["absolute"] == found["relative"] == pytest.approx((-1, 1 / 720))


def test_absolute_and_relative_spread_can_disagree():
    matrix, pairs = with_spreads(np.sqrt(LEVELS) / 10)
    found = weak_classes_vary_more(matrix, pairs)
    assert found["absolute"] == pytest.approx((1, 1))
    assert found["relative"].rho == pytest.approx(-1)
    assert weak_classes_vary_more(matrix[:2], pairs) is None


def test_a_gain_has_students_interval_over_speakers_and_needs_five_of_them():
    gains = np.array([0.05, 0.02, 0.04, 0.07, 0.03, 0.06])

    def record(by_speaker):
        left_out = [np.delete(by_speaker, n).mean() for n in range(len(by_speaker))]
        figures = [by_speaker.mean(), *left_out]
        lists = {"": figures[:1], "_jackknife": figures, "_items": [100] * len(by_speaker)}
        return {f"accuracy{key}": {"a": values} for key, values in lists.items()}

    before, after = record(np.full(6, 0.6)), record(0.6 + gains)
    found = accuracy_gain(before, after, ["a"])
    assert found.over_speakers[1:] == pytest.approx(ttest_1samp(gains, 0).confidence_interval())
    assert (found.direction, accuracy_gain(after, before, ["a"]).direction) == (1, -1)
    assert accuracy_gain(before, after, ["a"], tests=100).direction == 0
    assert accuracy_gain(record(np.full(4, 0.6)), record(0.7 + gains[:4]), ["a"]).direction == 0


def test_token_counts_are_blamed_only_when_they_are_the_cause():
    random = np.random.default_rng(0)
    tokens = random.integers(20, 3000, size=24)
    by_count = np.add.outer(-np.log(tokens), -np.log(tokens)) + 20
    caused = token_counts_explain(by_count, CLASSES, tokens, seed=0)
    assert (caused.within, caused.p) == pytest.approx((-1, 1 / 2000))

    by_class = np.kron(np.diag([2.0, 9.0, 4.0, 6.0]), np.ones((6, 6)))
    noisy = by_class + 1e-5 * random.normal(size=(24, 24))
    unrelated = token_counts_explain(noisy, CLASSES, tokens, seed=0)
    expected = np.corrcoef(np.log(tokens), np.repeat([2, 9, 4, 6], 6))[0, 1] ** 2
    assert unrelated.by_tokens == pytest.approx(expected, abs=1e-4)
    assert unrelated.by_class_after_tokens == pytest.approx(1 - expected, abs=1e-4)
    assert unrelated.p > 0.05
    assert token_counts_explain(by_class, [None] * 24, tokens, seed=0) is None
