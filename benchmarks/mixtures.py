"""Mixtures and their KL for 16 members and 39 phones, beside a loop over scikit-learn."""

from collections.abc import Iterator
from statistics import median

import numpy as np
import torch
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from benchmarks.timing import Row, now, timed
from phonecnn.stats.mixtures import fit_mixtures, log_likelihood, variational_kl

MEMBERS, PHONES, FRAMES, UNITS, COMPONENTS = 16, 39, 500, 5, 3


def mixtures(device: str) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    # Overlapping clusters, squashed as a logistic layer squashes its codes.
    centres = rng.normal(size=(MEMBERS * PHONES, COMPONENTS, UNITS))
    spread = rng.normal(size=(MEMBERS * PHONES, FRAMES, UNITS))
    sets = np.tanh((centres[:, rng.integers(COMPONENTS, size=FRAMES)] + spread) / 2)
    points = torch.from_numpy(sets).view(MEMBERS, PHONES, FRAMES, UNITS).to(device)

    # On fits this small, a second thread makes scikit-learn three times slower.
    with threadpool_limits(1):
        start = now()
        fits = [GaussianMixture(COMPONENTS, reg_covar=1e-4, random_state=0).fit(x) for x in sets]
        stock = now() - start
    ours = median(timed(lambda: variational_kl(fit_mixtures(points))) for _ in range(5))

    theirs = np.mean([fit.score(each) for fit, each in zip(fits, sets, strict=True)])
    likelihood = log_likelihood(fit_mixtures(points), points).mean()
    note = f"log likelihood {theirs:.4f} and {likelihood:.4f}"
    yield Row("mixtures and KL", stock, ours, note=note)
