import numpy as np
import pytest
import torch
from concept_erasure import LeaceEraser

from phonecnn.stats.erasure import Erasers
from phonecnn.stats.rates import rate, share


@pytest.mark.parametrize("flat", [False, True])
def test_the_eraser_is_that_of_the_concept_erasure_package(flat):
    random = np.random.default_rng(0)
    label = random.integers(5, size=600)
    concept = np.column_stack([np.eye(5)[label], random.normal(size=600)])
    vectors = concept @ random.normal(size=(6, 24)) + random.normal(size=(600, 24))
    vectors = vectors * np.geomspace(0.1, 10, 24) + 5
    if flat:  # As after a layer norm, and with a dead unit.
        vectors = np.column_stack([vectors - vectors.mean(1, keepdims=True), np.zeros(600)])
    x, z = torch.from_numpy(vectors), torch.from_numpy(concept)
    theirs = LeaceEraser.fit(x[:400], z[:400], shrinkage=False, constrain_cov_trace=False)
    ours = Erasers(vectors[:400].astype("f")).fit(concept[:400])
    assert ours.rank == 5
    torch.testing.assert_close(ours(x), theirs(x), atol=1e-4, rtol=0)
    left = ours(x[:400]).numpy()
    assert np.abs((left - left.mean(0)).T @ concept[:400] / 400).max() < 1e-5


def test_a_constant_concept_changes_nothing():
    vectors = np.random.default_rng(0).normal(size=(50, 4))
    eraser = Erasers(vectors).fit(np.zeros((50, 2)))
    assert eraser.rank == 0 and np.array_equal(eraser(torch.from_numpy(vectors)), vectors)


def test_rates_pool_each_speakers_passages():
    speaker, totals = list("aabcdefg"), np.array([10, 30, 20, 20, 20, 20, 20, 0])
    counts = np.array([1, 3, 2, 4, 6, 1, 3, 0])
    found = share(counts, totals, speaker)
    assert found.speakers == 6 and found.value == pytest.approx(20 / 140)
    left_out = [
        (20 - x) / (140 - n) for x, n in zip([4, 2, 4, 6, 1, 3], [40] + [20] * 5, strict=True)
    ]
    assert found.figures[1:] == pytest.approx(left_out)
    many = rate(20 * counts, totals, speaker)
    assert many.low < many.value == pytest.approx(400 / 140) and rate([0], [0], ["a"]) is None
