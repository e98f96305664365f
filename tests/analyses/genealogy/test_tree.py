from itertools import permutations

import numpy as np
import pytest
from scipy.signal import correlate2d
from scipy.spatial.distance import cdist
from scipy.stats import binom

from calibration.claims.genealogy import planted_tree, smooth_filters
from phonecnn.analyses.genealogy.filter_angles import (
    angles,
    around_the_mean,
    random_mirrors,
    random_phases,
)
from phonecnn.analyses.genealogy.tree import repeatability, trace_genealogy


def test_angles_agree_with_scipy():
    one, other = np.random.default_rng(0).normal(size=(2, 3, 8, 20))
    cosines = 1 - cdist(one.reshape(3, -1), other.reshape(3, -1), "cosine")
    np.testing.assert_allclose(np.cos(np.radians(angles(one, other))), cosines)
    for (i, j), angle in np.ndenumerate(angles(one, other, (1, 3))):
        best = correlate2d(one[i], other[j])[6:9, 16:23].max()
        norms = np.linalg.norm(one[i]) * np.linalg.norm(other[j])
        assert np.cos(np.radians(angle)) == pytest.approx(best / norms)
    assert angles(np.zeros((1, 8, 20)), other).tolist() == [[90, 90, 90]]


@pytest.mark.parametrize("null", [random_phases, random_mirrors])
def test_a_null_keeps_the_power_at_each_rate_and_has_no_mean(null):
    rng = np.random.default_rng(0)
    filters = smooth_filters(rng, 2) + 0.1
    drawn = null(filters, 2000, rng)
    for axis in (-1, -2):
        power, kept = ((np.abs(np.fft.fft2(x)) ** 2).sum(axis) for x in (filters, drawn[:9]))
        np.testing.assert_allclose(kept, np.broadcast_to(power, kept.shape))
    assert np.abs(drawn.mean(0)).max() < 0.15 * drawn.std()


def test_a_planted_tree_is_recovered_exactly_and_is_significant():
    filters, parents = planted_tree(np.random.default_rng(0))
    tree = trace_genealogy(dict(reversed(filters.items())), draws=199)
    assert [(x.n_h, x.filter, x.parent_n_h, x.parent) for x in tree.links] == [
        (width, index, width // 2, parent)
        for width, own in parents.items()
        for index, parent in enumerate(own)
    ]
    assert tree.balanced() and tree.tests["two_children"].value == 1
    assert [test.p for test in tree.tests.values()] == [1 / 200] * 3


def test_copies_of_one_parent_are_near_but_no_balanced_tree():
    rng = np.random.default_rng(0)
    base = smooth_filters(rng, 16)
    tree = trace_genealogy({n: base[:n] for n in (2, 4, 8, 16)} | {32: base[[0] * 32]}, draws=99)
    assert tree.tests["angle"].significant() and not tree.balanced()


def test_shifted_children_need_the_shift_tolerant_angle():
    parents = np.pad(np.random.default_rng(0).normal(size=(4, 6, 14)), ((0, 0), (1, 1), (3, 3)))
    children = np.concatenate([np.roll(parents, shift, (1, 2)) for shift in ((1, 3), (-1, -2))])
    tree = trace_genealogy({4: parents, 8: children}, draws=99)
    assert [link.shifted_parent for link in tree.links] == [0, 1, 2, 3] * 2
    assert tree.tests["shifted_angle"].value < 0.01 and tree.tests["angle"].value > 75


def test_no_link_crosses_a_missing_generation_and_only_doublings_count_children():
    filters, _ = planted_tree(np.random.default_rng(0))
    tree = trace_genealogy(filters | {8: None}, draws=19)
    assert {(link.parent_n_h, link.n_h) for link in tree.links} == {(2, 4), (16, 32)}
    assert list(trace_genealogy({2: filters[2], 8: filters[8]}, draws=19).tests) == [
        "angle",
        "shifted_angle",
    ]


def test_chance_alone_gives_two_children_as_often_as_the_binomial_says():
    rng = np.random.default_rng(0)
    tree = trace_genealogy({n: rng.normal(size=(n, 8, 20)) for n in (4, 8)}, (0, 0))
    expected = tree.tests["two_children"].expected["phases"]
    assert expected == pytest.approx(binom.pmf(2, 8, 1 / 4), abs=0.03)


def test_seeds_are_paired_one_to_one():
    rng = np.random.default_rng(0)
    one, other = smooth_filters(rng, 5), smooth_filters(rng, 5)
    best = min(angles(one, other)[range(5), order].mean() for order in permutations(range(5)))
    unrelated = repeatability([one, other], draws=99)["angle"]
    assert unrelated.value == pytest.approx(best) and not unrelated.significant()
    repeated = repeatability([one, one[::-1], 2 * one], draws=99)["angle"]
    assert repeated.value < 0.01 and repeated.significant()


def test_the_common_null_keeps_each_filters_angle_to_the_mean():
    rng = np.random.default_rng(0)
    filters = smooth_filters(rng, 6) + smooth_filters(rng, 1)
    mean = (filters / np.linalg.norm(filters, axis=(1, 2), keepdims=True)).mean(0)[None]
    drawn = around_the_mean(filters, 50, rng)
    np.testing.assert_allclose(angles(drawn, mean), np.tile(angles(filters, mean), (50, 1, 1)))
    assert np.median(angles(drawn, filters).diagonal(axis1=1, axis2=2)) > 30


def test_with_one_heir_each_the_other_children_fall_as_the_binomial_says():
    filters, _ = planted_tree(np.random.default_rng(0), (4, 8))
    expected = trace_genealogy(filters, (0, 0)).tests["two_children"].expected["heirs"]
    assert expected == pytest.approx(binom.pmf(1, 4, 1 / 4), abs=0.03)
