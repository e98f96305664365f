from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.stats import mannwhitneyu, rankdata
from sklearn.preprocessing import SplineTransformer

from phonecnn.analyses.selectivity.contrasts import list_contrasts
from phonecnn.analyses.selectivity.covariates import Adjustment
from phonecnn.analyses.selectivity.index import selectivity_index
from phonecnn.analyses.selectivity.learning import untrained_bar
from phonecnn.analyses.selectivity.natural_classes import natural_class
from phonecnn.analyses.selectivity.tuning import FDR, selectivity
from phonecnn.phonetics.classes import describe
from phonecnn.stats.rank_tests import centred_ranks, speaker_blocks

NAMES = ["aa", "iy", "m", "s", "sil", "z"]
PHONES = {name: describe(name, "arpabet") for name in NAMES}


def tokens(rng, speakers=6, each=150, shares=None):
    return rng.choice(len(NAMES), speakers * each, p=shares), np.repeat(np.arange(speakers), each)


def test_ranks_match_scipy():
    values = np.random.default_rng(0).normal(size=(5, 40)).round(1).clip(0)
    np.testing.assert_allclose(centred_ranks(values), rankdata(values, axis=1) - 20.5)


def test_auc_matches_a_loop_over_pairs_of_one_speaker():
    rng = np.random.default_rng(0)
    labels, speakers = tokens(rng, 3, 80)
    values = (rng.normal(size=(240, 2)) + (labels == 3)[:, None]).clip(0) + speakers[:, None]
    result = selectivity(values, labels, NAMES, speakers, phones=PHONES)
    for column, contrast in enumerate(result.contrasts):
        wins = pairs = 0
        for speaker in range(3):
            own = (speakers == speaker) & np.isin(labels, contrast.among)
            member = np.isin(labels, contrast.members)
            for a in values[own & member, 1]:
                for b in values[own & ~member, 1]:
                    wins += ((a > b) + (a == b) / 2) / own.sum()
                    pairs += 1 / own.sum()
        assert result.raw.auc[1, column] == pytest.approx(wins / pairs, abs=1e-5)


def test_features_are_compared_within_their_kind():
    contrasts = {(c.family, c.name): c for c in list_contrasts(NAMES, PHONES)}
    voiced, high = contrasts["voicing", "voiced"], contrasts["height", "high"]
    assert (voiced.members, voiced.among) == ((2, 5), (2, 3, 5))
    assert (high.members, high.among) == ((1,), (0, 1))
    assert len(list_contrasts(NAMES)) == len(NAMES)


def test_a_planted_unit_is_found_and_one_that_follows_loudness_is_told_apart():
    rng = np.random.default_rng(0)
    labels, speakers = tokens(rng)
    loudness = rng.normal(size=900) + 3 * (labels == 0)
    values = rng.normal(size=(900, 5))
    values[:, 0] += 2 * (labels == 3)
    values[:, 1] += 3 * loudness
    values[:, 2], values[:, 3] = 0.1, 2 * loudness
    covariates = np.stack([loudness, np.full(900, 0.3)], axis=1)
    result = selectivity(values, labels, NAMES, speakers, covariates, PHONES)
    assert [result.preferred(unit) for unit in range(5)] == [[3], [0], [], [0], []]
    assert result.robust.any(1).tolist() == [True, False, False, False, False]
    assert "voiceless" in [result.contrasts[c].name for c in result.preferred(0, features=True)]
    assert result.index[0].argmax() == 3 and result.index[0, 3] == 5


def test_shuffled_labels_seldom_give_a_discovery_with_sparse_units_and_rare_classes():
    rng = np.random.default_rng(0)
    labels, speakers = tokens(rng, 6, 60, [0.5, 0.3, 0.1, 0.05, 0.03, 0.02])
    values = (rng.normal(size=(360, 24)) - np.linspace(0, 2.8, 24)).clip(0)
    found = [
        (selectivity(values, rng.permutation(labels), NAMES, speakers).raw.q <= FDR).any()
        for _ in range(200)
    ]
    assert np.mean(found) <= FDR


def test_what_differs_between_speakers_is_no_discovery():
    rng = np.random.default_rng(0)
    labels, speakers = tokens(rng)
    quirks = 2 * rng.normal(size=(6, len(NAMES), 40))
    values = rng.normal(size=(900, 40)) + quirks[speakers, labels]
    assert not (selectivity(values, labels, NAMES, speakers).raw.q <= FDR).any()
    labels[speakers < 3] = rng.choice(6, 450, p=[0.75, *[0.05] * 5])
    values = rng.normal(size=(900, 4)) + 5 * (speakers < 3)[:, None]
    assert not (selectivity(values, labels, NAMES, speakers).raw.q <= FDR).any()


def test_one_speaker_gives_aucs_but_no_test():
    labels, speakers = tokens(np.random.default_rng(0), 1)
    result = selectivity((labels == 1)[:, None] * 1.0, labels, NAMES, speakers)
    assert result.best_auc == pytest.approx([1]) and np.isnan(result.raw.q).all()


def test_speakers_of_a_few_items_are_joined_and_never_split():
    rng = np.random.default_rng(0)
    labels, speakers = tokens(rng, 200, 2)
    block = speaker_blocks(speakers)
    assert (block[::2] == block[1::2]).all() and np.bincount(block).tolist() == [50] * 8
    values = rng.normal(size=(400, 1)) + 3 * (labels == 2)[:, None]
    assert selectivity(values, labels, NAMES, speakers).preferred(0) == [2]


def test_the_index_matches_scipys_rank_sum_test():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(4, 6, 20)) + rng.normal(size=(4, 6, 1))).round(1).clip(0)
    expected = [
        [
            sum(mannwhitneyu(a, b, alternative="greater", method="asymptotic")[1] < 0.01 for b in u)
            for a in u
        ]
        for u in values
    ]
    assert selectivity_index(torch.from_numpy(values)).tolist() == expected and np.any(expected)


@pytest.mark.parametrize(
    ("items", "speakers", "named"), [(24, 6, True), (18, 6, False), (40, 2, False)]
)
def test_a_class_needs_enough_items_and_speakers_for_an_auc(items, speakers, named):
    who, labels = np.repeat(np.arange(6), 100), np.zeros(600, dtype=int)
    labels[(np.arange(600) % 100 < items // speakers) & (who < speakers)] = 1
    result = selectivity(labels[:, None] * 1.0, labels, ["a", "b"], who)
    assert result.preferred(0) == [1] * named
    assert np.isfinite(result.best_auc[0]) == named


def test_the_adjustment_matches_a_regression_on_scikit_learns_splines():
    rng = np.random.default_rng(0)
    covariates, block = rng.normal(size=(500, 2)), rng.integers(3, size=500)
    values = rng.normal(size=(2, 500)) + covariates.T.clip(0)
    spline = SplineTransformer(n_knots=5, degree=2, knots="quantile")
    level, duration = (spline.fit_transform(each[:, None]) for each in covariates.T)
    products = (level[:, :, None] * duration[:, None]).reshape(500, -1)
    design = np.hstack([products, np.eye(3)[block]])
    expected = values - (design @ np.linalg.lstsq(design, values.T)[0]).T
    left = Adjustment(covariates, block).residuals(torch.from_numpy(values.T))
    np.testing.assert_allclose(left.T, expected, atol=1e-4)


def test_the_bar_is_an_upper_limit_for_the_95th_percentile():
    rng = np.random.default_rng(0)

    def bar(units):
        return untrained_bar(SimpleNamespace(robust_auc=rng.random(units), testable=True))

    assert 0.8 <= np.mean([bar(128) > 0.95 for _ in range(200)]) < 0.95
    assert np.isnan(bar(31)) and np.isfinite(bar(32))


@pytest.mark.parametrize(
    ("preferred", "summary"),
    [
        ("sh aa ao ow uw", "back vowels"),
        ("s sh f", "voiceless fricatives"),
        ("m n", "nasals"),
        ("aa ao ow uw iy ih eh ae", "vowels"),
        ("s m iy", ""),
        ("s", ""),
    ],
)
def test_the_phonetic_summary_is_one_natural_class(preferred, summary):
    names = ["aa", "ao", "ow", "uw", "iy", "ih", "eh", "ae", "s", "sh", "f", "z", "v", "m", "n"]
    names += ["p", "t", "k", "b"]
    rng, labels = np.random.default_rng(0), np.arange(1140) % len(names)
    values = rng.normal(size=1140) + 4 * np.isin(np.array(names)[labels], preferred.split())
    phones = {name: describe(name, "arpabet") for name in names}
    found = selectivity(values[:, None], labels, names, np.arange(1140) // 190, phones=phones)
    assert natural_class(found, 0) == summary
