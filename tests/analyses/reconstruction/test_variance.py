import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.metrics import r2_score

from phonecnn.analyses.reconstruction.variance import explained_variance


def test_shares_match_scikit_learn_and_a_collapsed_member_is_marked():
    random = np.random.default_rng(0)
    training, held_out = random.normal(size=(2, 5000, 4)) @ random.normal(size=(4, 4)) + 1
    factors = torch.tensor([0.9, 0.1, torch.nan], dtype=torch.float64)[:, None, None]

    def score(members, speakers):
        frames = torch.tensor(training), torch.tensor(held_out)
        return explained_variance(lambda x: members * x, *frames, np.arange(5000) % speakers, 2)

    found, pca = score(factors, 4), PCA(2).fit(training)
    rebuilt = pca.inverse_transform(pca.transform(held_out))
    weighted = {"multioutput": "variance_weighted"}
    assert found.pca == pytest.approx(r2_score(held_out, rebuilt, **weighted))
    assert found.members[0] == pytest.approx(r2_score(held_out, 0.9 * held_out, **weighted))
    assert found.collapsed.tolist() == [False, True, True]
    assert found.mean.low is None
    mean, low, high = score(factors[:2], 8).mean
    assert low < mean < high
