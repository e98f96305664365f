import numpy as np
import pytest
import torch
from sklearn.mixture import GaussianMixture
from torch.distributions import Categorical, MixtureSameFamily, MultivariateNormal, kl_divergence

from phonecnn.stats.mixtures import Mixtures, fit_mixtures, log_likelihood, variational_kl


def random_mixtures(count, components, width, spread):
    random = np.random.default_rng(1)
    roots = random.normal(size=(count, components, width, width)) / 2
    return Mixtures(
        torch.tensor(random.dirichlet([5] * components, size=count)).log(),
        torch.tensor(random.normal(size=(count, components, width)) * spread),
        torch.tensor(roots @ roots.swapaxes(-1, -2) + 0.3 * np.eye(width)),
    )


def distribution(mixtures):
    normals = MultivariateNormal(mixtures.means, mixtures.covariances)
    return MixtureSameFamily(Categorical(logits=mixtures.log_weights), normals)


def sample(mixtures, count):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return distribution(mixtures).sample((count,)).transpose(0, 1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("diagonal", [False, True])
def test_em_takes_the_same_steps_as_scikit_learn(diagonal):
    points = sample(random_mixtures(4, 3, 4, 1.5), 300).reshape(2, 2, 300, 4) + 20
    start, end = (fit_mixtures(points, diagonal=diagonal, steps=steps) for steps in (0, 12))
    for index in np.ndindex(2, 2):
        precisions = start.covariances[index].inverse().numpy()
        reference = GaussianMixture(
            3,
            covariance_type="diag" if diagonal else "full",
            weights_init=start.log_weights[index].exp().numpy(),
            means_init=start.means[index].numpy(),
            precisions_init=precisions.diagonal(axis1=1, axis2=2) if diagonal else precisions,
            reg_covar=1e-4,
            max_iter=12,
            tol=0,
        ).fit(points[index].numpy())
        np.testing.assert_allclose(end.means[index], reference.means_, atol=1e-8)
        np.testing.assert_allclose(end.log_weights[index].exp(), reference.weights_, atol=1e-8)
        expected = reference.score_samples(points[index].numpy())
        np.testing.assert_allclose(log_likelihood(end, points)[index], expected, atol=1e-7)


def test_its_own_start_is_as_likely_as_scikit_learns():
    points = sample(random_mixtures(12, 3, 5, 1.0), 500)
    theirs = [GaussianMixture(3, random_state=0).fit(rows).score(rows) for rows in points.numpy()]
    assert log_likelihood(fit_mixtures(points), points).mean() > np.mean(theirs) - 0.03


def test_unused_points_do_not_count():
    points = sample(random_mixtures(2, 3, 3, 2.0), 200)
    masked = fit_mixtures(points, used=torch.arange(200) < 120)
    torch.testing.assert_close(masked, fit_mixtures(points[:, :120]))


def test_kl_of_single_gaussians_is_the_closed_form():
    mixtures = random_mixtures(4, 1, 3, 1.0)
    rows = MultivariateNormal(mixtures.means, mixtures.covariances)
    columns = MultivariateNormal(mixtures.means[None, :, 0], mixtures.covariances[None, :, 0])
    torch.testing.assert_close(variational_kl(mixtures), kl_divergence(rows, columns))


def test_kl_equals_a_loop_over_hershey_and_olsens_formula():
    mixtures = random_mixtures(3, 3, 2, 1.0)
    weights = mixtures.log_weights.exp()

    def nearness(f, a, g):
        own = MultivariateNormal(mixtures.means[f, a], mixtures.covariances[f, a])
        others = MultivariateNormal(mixtures.means[g], mixtures.covariances[g])
        return (weights[g] * (-kl_divergence(own, others)).exp()).sum()

    for f, g in np.ndindex(3, 3):
        terms = [weights[f, a] * (nearness(f, a, f) / nearness(f, a, g)).log() for a in range(3)]
        torch.testing.assert_close(variational_kl(mixtures)[f, g], sum(terms))


def test_kl_is_zero_for_equal_mixtures_in_any_order():
    one = random_mixtures(1, 3, 4, 1.0)
    twice = Mixtures(*(torch.cat([part, part.flip(1)]) for part in one))
    assert variational_kl(twice).abs().max() < 1e-12


def test_kl_is_near_monte_carlo_for_separated_components():
    mixtures = random_mixtures(2, 3, 3, 0.5)
    mixtures = mixtures._replace(means=mixtures.means + 30 * torch.eye(3))
    densities = distribution(mixtures).log_prob(sample(mixtures, 40_000)[0][:, None])
    estimate = (densities[:, 0] - densities[:, 1]).mean()
    assert variational_kl(mixtures)[0, 1] == pytest.approx(float(estimate), rel=0.03)
