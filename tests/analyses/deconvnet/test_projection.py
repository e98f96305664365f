import warnings

import numpy as np
import pytest
import torch
from captum.attr import NeuronDeconvolution, NeuronGradient, NeuronGuidedBackprop
from torch import nn
from torch.nn import functional

from phonecnn.analyses.deconvnet.projection import crop, project
from phonecnn.encoders.base import Encoder
from phonecnn.errors import UserError
from phonecnn.layers.layer import Layer
from phonecnn.layers.units import unit_layers
from phonecnn.layers.untrained import untrained_copy
from phonecnn.models.phone_cnn.network import convnet
from phonecnn.seeding import seeded

CAPTUM = {
    "guided": NeuronGuidedBackprop,
    "deconvnet": NeuronDeconvolution,
    "gradient": NeuronGradient,
}
SHAPE = (2, 12, 10)


class Residual(nn.Module):
    """Two channels, padding, batch norm and a sum, with its ReLUs written in one of many ways."""

    def __init__(self, style="modules"):
        super().__init__()
        self.style = style
        with seeded(0):
            self.stem, self.norm = nn.Conv2d(2, 4, 3, padding=1), nn.BatchNorm2d(4)
            self.inner, self.last = nn.Conv2d(4, 4, 3, padding=1), nn.Conv2d(4, 3, 3, padding=1)
            self.norm.weight.data.normal_()
            self.norm.running_mean.normal_()
        self.relus = nn.ModuleList(nn.ReLU(inplace=style == "shared") for _ in range(2))
        self.dropout = nn.Dropout()

    def rectify(self, x, number):
        if self.style == "unassigned":
            x.relu_()
            return x
        return {
            "modules": self.relus[number],
            "shared": self.relus[0],
            "functional": functional.relu,
            "method": lambda x: x.relu(),
            "torch in place": torch.relu_,
            "clamp": lambda x: x.clamp(min=0),
            "gelu": functional.gelu,
        }[self.style](x)

    def forward(self, x):
        x = self.dropout(self.rectify(self.norm(self.stem(x)), 0))
        return self.last(self.rectify(x + self.inner(x), 1))


def noise(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(1))


def assert_matches_captum(network, reference, layer, inputs, rule):
    rng = np.random.default_rng(0)
    targets = rng.integers(layer.shape, size=(len(inputs), 3))
    ours = project(Encoder(network), layer, inputs, targets, rule)
    method = CAPTUM[rule](reference.eval(), reference.get_submodule(layer.module))
    with warnings.catch_warnings(action="ignore"):
        theirs = [
            method.attribute(x[None], tuple(t))
            for x, t in zip(inputs, targets.tolist(), strict=True)
        ]
    assert ours.abs().max() > 1e-3
    torch.testing.assert_close(ours, torch.cat(theirs), rtol=0, atol=1e-5)


@pytest.mark.parametrize("rule", CAPTUM)
def test_matches_captum_through_overlapping_pools(rule):
    with seeded(0):
        kernels = [(8, None), (6, 1), (4, 1)]
        network = convnet((201, 16), 5, (8, 16, 32), kernels, (5, 1), (2, 1), [], 0.5)
    for layer in unit_layers(network, (1, 201, 16)):
        assert_matches_captum(network, network, layer, noise(6, 1, 201, 16), rule)


@pytest.mark.parametrize("rule", CAPTUM)
@pytest.mark.parametrize(
    "style", ["modules", "shared", "functional", "method", "torch in place", "unassigned"]
)
def test_every_way_to_write_a_relu_gives_the_same_map(style, rule):
    layers = unit_layers(Residual(style), SHAPE)
    assert [(x.module, x.rectified) for x in layers] == [
        ("norm", True),
        ("inner", False),
        ("last", False),
    ]
    assert_matches_captum(Residual(style), Residual(), layers[-1], noise(4, *SHAPE), rule)


@pytest.mark.parametrize("style", ["clamp", "gelu"])
def test_an_activation_without_a_rule_is_refused_but_has_a_gradient(style):
    arguments = (
        Encoder(Residual(style)),
        Layer("last", "last"),
        noise(1, *SHAPE),
        np.array([[0, 5, 5]]),
    )
    with pytest.raises(UserError, match="Choose the rule 'gradient'"):
        project(*arguments)
    assert project(*arguments, "gradient").any()


def test_a_first_layer_projection_is_the_filter_cropped_at_the_edge():
    network, targets = Residual(), np.array([[1, 5, 5], [1, 0, 9]])
    maps = project(Encoder(network), Layer("stem", "stem"), noise(2, *SHAPE), targets)[:, 0].numpy()
    inside, corner = crop(maps, unit_layers(network, SHAPE)[0].fields, targets[:, 1:])
    weights = network.stem.weight[1, 0].detach().numpy().copy()
    np.testing.assert_allclose(inside, weights)
    weights[0], weights[:, 2] = 0, 0
    np.testing.assert_allclose(corner, weights)


@pytest.mark.parametrize("unit", [0, 99])
def test_the_network_is_left_as_it_was_even_after_a_failure(unit):
    network, inputs = Residual().train(), noise(1, *SHAPE)
    network.inner.eval()
    weights = {name: value.clone() for name, value in network.state_dict().items()}
    state = torch.get_rng_state()
    with torch.inference_mode():
        untrained_copy(network)
        try:
            assert project(
                Encoder(network), Layer("last", "last"), inputs.clone(), np.array([[unit, 1, 1]])
            ).any()
        except IndexError:
            assert unit == 99
    assert network.norm.training and not network.inner.training
    assert all(parameter.grad is None for parameter in network.parameters())
    assert not any(module._forward_hooks for module in network.modules())
    assert torch.equal(state, torch.get_rng_state())
    torch.testing.assert_close(weights, dict(network.state_dict()), rtol=0, atol=0)


def test_an_unknown_or_repeated_layer_is_refused():
    with pytest.raises(UserError, match="stem, inner, last"):
        unit_layers(Residual(), SHAPE, ["conv9"])
    twice = nn.Conv2d(2, 2, 1)
    with pytest.raises(UserError, match="more than once"):
        unit_layers(nn.Sequential(twice, nn.ReLU(), twice), SHAPE)
