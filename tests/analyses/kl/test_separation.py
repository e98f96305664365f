from itertools import combinations

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal

from calibration.claims.separation import report, saturating, wide_noise
from phonecnn.analyses.kl.pair_accuracy import Labelled, pair_accuracy
from phonecnn.analyses.kl.phone_kl import PhoneKL


def test_pair_accuracy_equals_a_loop_over_scipys_gaussians():
    random = np.random.default_rng(0)
    centres = random.normal(size=(4, 2))
    known = centres[:, None] + random.normal(size=(4, 50, 2)) @ random.normal(size=(4, 2, 2))
    phone, speaker = random.integers(3, size=90), random.choice(list("abc"), size=90)
    new = centres[phone] + random.normal(size=(90, 2))
    labels = Labelled(phone, np.arange(90), speaker)
    found = pair_accuracy(torch.tensor(known)[None], torch.tensor(new)[None], labels, 16)
    shrinkage = 0.01 * np.cov(known.reshape(-1, 2).T)
    scores = [
        multivariate_normal(own.mean(0), np.cov(own.T, ddof=0) + shrinkage).logpdf(new)
        for own in known
    ]
    for row, left_out in enumerate(["nobody", "a", "b", "c"]):
        for one, other in combinations(range(3), 2):
            recalls = [
                (scores[p] > scores[q])[(phone == p) & (speaker != left_out)].mean()
                for p, q in ((one, other), (other, one))
            ]
            assert found.jackknife[row, one, other] == pytest.approx(np.mean(recalls))
    np.testing.assert_allclose(found.members[0], found.jackknife[0])
    assert np.isnan(found.members[0, 3]).all()


def test_a_constant_layer_is_exactly_at_chance():
    phone = np.arange(20) % 2
    labels = Labelled(phone, np.arange(20), phone)
    found = pair_accuracy(torch.ones(1, 2, 9, 3), torch.ones(1, 20, 3), labels, 16)
    assert found.members[0, 0, 1] == 0.5


def test_a_voice_that_goes_with_a_phone_does_not_count_within_speakers():
    speaker = np.arange(100) // 50
    phone = np.where(np.arange(100) % 5, speaker, 1 - speaker)
    known = torch.arange(2.0)[:, None, None] + torch.linspace(-0.1, 0.1, 9)[:, None]
    new = torch.tensor(speaker).float()[None, :, None]
    found = pair_accuracy(known[None], new, Labelled(phone, np.arange(100), speaker), 16)
    assert (found.members[0, 0, 1], found.over_tokens[0, 0, 1]) == pytest.approx((0.8, 0.5))


def test_saturation_moves_only_the_papers_estimator():
    rows = next(
        table.rows for table in report(saturating, 0, members=1).tables if table.name == "kl"
    )
    valid = [row for row in rows if row["class"] == "vowels_vs_plosives"]
    before, after = ([row[key] for key in ("kl", "accuracy", "paper_kl")] for row in valid)
    assert after[:2] == pytest.approx(before[:2])
    assert after[2] is None or abs(after[2] / before[2] - 1) > 0.3


def test_a_kl_that_the_floor_explains_stands_nowhere():
    section = report(wide_noise, 0)
    cells = [
        row.get(key) for table in section.tables for row in table.rows for key in ("kl", "paper_kl")
    ]
    assert set(cells) == {None} and not section.figures
    assert all(name.startswith("kl_accuracy/") for name in section.metrics)
    assert "KL" not in " ".join(section.findings) and "No valid result" in section.notes[0]


def test_a_mixture_has_no_more_gaussians_than_its_frames_support():
    counts = [PhoneKL().supported_by(*size).components for size in ((500, 8), (100, 5), (500, 999))]
    assert counts == [3, 1, 1]
