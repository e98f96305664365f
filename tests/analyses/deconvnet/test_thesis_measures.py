import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

from phonecnn.analyses.deconvnet.checks import rank_correlations
from phonecnn.analyses.deconvnet.inversion import inversion
from phonecnn.analyses.deconvnet.sensitivity import front_back_score, sensitivity
from phonecnn.analyses.deconvnet.similarity import likeness
from phonecnn.phonetics.classes import describe


def test_similarity_matches_a_loop():
    patches = np.random.default_rng(0).normal(size=(4, 9, 5))
    patches[1, :, 2], patches[3] = 0, 0
    errors, correlations = [], []
    for i, j in ((0, 1), (0, 2), (1, 2)):
        a, b = ((x - x.min()) / (x.max() - x.min()) for x in (patches[i], patches[j]))
        errors.append(((a - b) ** 2).sum())
        columns = [(x - x.mean(), y - y.mean()) for x, y in zip(a.T, b.T, strict=True)]
        best = [
            np.correlate(x, y, "full").max() / np.sqrt((x @ x) * (y @ y))
            for x, y in columns
            if np.ptp(x) and np.ptp(y)
        ]
        correlations.append(np.mean(best))
    found = likeness(patches, np.array([[0, 1], [0, 2], [1, 2], [0, 3]]))
    assert found == pytest.approx((np.mean(errors), np.mean(correlations)), rel=1e-5)


def test_rank_correlations_match_scipy():
    one, other = np.random.default_rng(0).normal(size=(2, 50)).round(1)
    expected = [spearmanr(one, other).statistic, 0]
    assert rank_correlations(one[None], np.stack([other, np.ones(50)]))[0] == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("labels", "kind", "score"),
    [
        ("iy s eh ae sil", "vowel", 3),
        ("uw aa ah iy iy", "vowel", 18),
        ("k w sh t aa", "consonant", 18),
        ("iy eh ae s z", "neither", None),
        ("s z sil cl aa m", "neither", None),
    ],
)
def test_sensitivity_and_the_front_back_score(labels, kind, score):
    phones = [describe(label, "arpabet") for label in labels.split()]
    assert (sensitivity(phones), front_back_score(phones)) == (kind, score)


def test_inversion_is_whole_with_the_phase_and_loses_what_a_short_fft_cuts():
    waves = torch.randn(20, 256 * 8, generator=torch.Generator().manual_seed(0))
    whole, half = inversion(waves, 256, 128, 400), inversion(waves, 256, 256, 128)
    assert whole.bins == 201 and whole.with_phase > 0.999 and abs(whole.magnitude_only) < 0.1
    assert half.with_phase == pytest.approx(0.5**0.5, abs=0.02)
