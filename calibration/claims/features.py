"""A convnet's features: whether a picture holds, and whether a feature is learned."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import torch
from torch import nn

from calibration.claim import Claim
from calibration.formant_unit import SHAPE, VOWELS, planted_network, vowels
from phonecnn.analyses.deconvnet.checks import ANOTHER_UNIT, FLIPPED, OWN, RANDOM_SIGNS, UNTRAINED
from phonecnn.analyses.deconvnet.report.features import learning_findings
from phonecnn.analyses.deconvnet.spectrograms import Spectrograms
from phonecnn.analyses.deconvnet.study import study
from phonecnn.analyses.deconvnet.verdicts import Feature, Method
from phonecnn.data.segments import SegmentData
from phonecnn.encoders.base import Encoder
from phonecnn.layers.rules import RULES
from phonecnn.layers.units import unit_layers
from phonecnn.models.phone_cnn.network import convnet
from phonecnn.seeding import generator, seeded

_BRIEF = Method(top=1, top_averages=1)


def _untrained(seed: int, classes: int = len(VOWELS)) -> nn.Module:
    """The thesis's convolutions."""
    kernels = [(8, None), (6, 1), (4, 1)]
    with seeded(seed, "init"):
        return convnet(SHAPE[1:], classes, (8, 16, 32), kernels, (5, 1), (2, 1), [], 0)


@cache
def _phones(split: str) -> Spectrograms:
    """Give the synthetic corpus's phones, of which a test of selectivity gets next to none."""
    data = SegmentData(synthetic_speakers=6, synthetic_utterances=3)
    data.setup()
    items, front_end = data.items[split], data.front_end
    inputs = front_end.normalise(items.read(np.arange(len(items))).float())
    given = items.label, data.classes.labels, items.speaker, np.arange(5)
    return Spectrograms(
        lambda chosen: inputs[chosen], *given, (front_end.mean / front_end.scale).numpy()
    )


def _trained(seed: int, given: Spectrograms) -> nn.Module:
    network = _untrained(seed, len(given.names))
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    for items in generator(seed, "batches").integers(len(given.labels), size=(100, 32)):
        optimizer.zero_grad()
        # Channels first, some processors get the gradient wrong: see `models.wide_filters`.
        logits = network(given.read(items).to(memory_format=torch.channels_last))
        nn.functional.cross_entropy(logits, torch.from_numpy(given.labels[items]).long()).backward()
        optimizer.step()
    return network


def _features(
    network: nn.Module, given: Spectrograms, method: Method, layers: Sequence[str] | None = None
) -> list[Feature]:
    return study(Encoder(network), unit_layers(network, SHAPE, layers), given, method).features


def _firing(network: nn.Module, given: Spectrograms, rule: str) -> list[Feature]:
    found = _features(network, given, Method(rule=rule), ["conv2", "conv3"])
    return [feature for feature in found if feature.fires]


@cache
def _phone_network(seed: int) -> nn.Module:
    return _trained(seed, _phones("train"))


@cache
def _pictured(rule: str, seed: int) -> list[Feature]:
    return _firing(_phone_network(seed), _phones("test"), rule)


def _holds_among_vowel_units(seed: int) -> list[bool]:
    features = _firing(_trained(seed, vowels(0)), vowels(1), "guided")
    return [feature.holds(ANOTHER_UNIT) for feature in features]


def _holds(rule: str, picture: str, seed: int) -> list[bool]:
    return [feature.holds(picture) for feature in _pictured(rule, seed)]


@cache
def _untrained_features(seed: int) -> list[Feature]:
    return _features(_untrained(seed), vowels(seed % 2), _BRIEF)


def _formant_unit(seed: int) -> bool:
    return _features(planted_network(), vowels(seed), Method(), ["conv3"])[0].learned


def _formant_layer(seed: int) -> list[Feature]:
    """Give the third layer eight formant units, each with slightly different weights."""
    network = planted_network()
    one, wide = network.get_parameter("conv3.weight")[0], nn.Conv2d(3, 8, (4, 1))
    with seeded(seed, "formant layer"), torch.no_grad():
        wide.weight.copy_(one * (1 + 0.05 * torch.randn(8, 3, 4, 1)))
        wide.get_parameter("bias").fill_(-1)
    network.conv3, network.output = wide, nn.Linear(8 * 18, len(VOWELS))
    return _features(network, vowels(seed % 2), _BRIEF, ["conv3"])


def _beyond_chance(features: list[Feature]) -> bool:
    return "That is beyond chance." in learning_findings(features)[0]


_WRONG = {
    FLIPPED: "The picture with its signs flipped",
    RANDOM_SIGNS: "The picture with random signs",
    UNTRAINED: "An untrained network's picture",
}
_OWN = "The own picture, in a net trained on synthetic phones"
_OWN_POWER = 0.7
_ALIKE = "Another unit's, in a net trained on five vowels alone"

CLAIMS = [
    *(
        Claim(
            f"The picture holds (`rule={rule}`)",
            {name: partial(_holds, rule, picture) for picture, name in _WRONG.items()},
            (_OWN, partial(_holds, rule, OWN)),
            least_power=_OWN_POWER,
            seeds=6,
            quick_seeds=1,
        )
        for rule in RULES
    ),
    Claim(
        "The picture holds, and is this unit's",
        {f"Another unit's, `rule={x}`": partial(_holds, x, ANOTHER_UNIT) for x in RULES}
        | {_ALIKE: _holds_among_vowel_units},
        (_OWN, partial(_holds, "guided", OWN)),
        level=0.25,
        least_power=_OWN_POWER,
        seeds=6,
        quick_seeds=1,
    ),
    Claim(
        "A feature is learned",
        {"An untrained network": lambda seed: [x.learned for x in _untrained_features(seed)]},
        ("A unit wired to detect a vowel's formants", _formant_unit),
        seeds=20,
        quick_seeds=2,
    ),
    Claim(
        "The number of learned features is beyond chance",
        {"An untrained network": lambda seed: _beyond_chance(_untrained_features(seed))},
        ("Eight such units", lambda seed: _beyond_chance(_formant_layer(seed))),
        seeds=50,
        quick_seeds=2,
    ),
]
