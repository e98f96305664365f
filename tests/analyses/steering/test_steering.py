import numpy as np
import pytest
import torch

from calibration.claims.uses import two_concepts
from phonecnn.analyses.steering.analysis import Steering
from phonecnn.analyses.steering.pushing import _moves


def test_tokens_turn_as_often_as_by_hand():
    subject = two_concepts(0)
    steering = Steering(["p-b", "p-k", "iy-uw"], strengths=[0, 0.5, 2], examples=0)
    found = {(x.pair, x.strength): x for x in steering.compute(subject).steered.pushed}
    tokens, inputs, network = subject.token_arrays, subject.encoder.inputs, subject.encoder.network
    fit = tokens.split == "train"
    for pair in (("p", "b"), ("p", "k"), ("iy", "uw")):
        start, to = map(tokens.classes.scored.index, pair)
        means = [inputs[fit & (tokens.phone == x)].mean(0) for x in (start, to)]
        own = inputs[~fit & (tokens.phone == start)]
        with torch.no_grad():
            own = own[network(own).argmax(1) == start]
            turned = network(own + 0.5 * (means[1] - means[0])).argmax(1) == to
        assert found[pair, 0.5].flipped.tokens == len(own)
        assert 0.2 < found[pair, 0.5].flipped.value == pytest.approx(turned.numpy().mean())
    assert found[None, 0].flipped.value == 0 and not found[None, 0].follows
    assert found[None, 2].flipped.value > 0.99 and found[None, 2].control.value < 0.05
    assert found[None, 2].follows


def test_the_control_is_as_long_as_the_push():
    means = dict(zip("abcd", np.random.default_rng(0).normal(size=(4, 6)), strict=True))
    own, other = _moves(means, ["ab", "ac"], ["cd", "db"])
    np.testing.assert_allclose(np.linalg.norm(own, axis=1), np.linalg.norm(other, axis=1))
    assert np.ptp(other[0] / (means["d"] - means["c"])) < 1e-12
