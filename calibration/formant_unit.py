"""Synthetic vowels, and a convnet with a unit that is wired by hand to detect one of them."""

from functools import cache

import numpy as np
import torch
from torch import nn

from phonecnn.analyses.deconvnet.spectrograms import Spectrograms
from phonecnn.corpus.synthesis.sounds import SOUNDS
from phonecnn.corpus.synthesis.speaking import vowel
from phonecnn.corpus.synthesis.voices import Voice
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from phonecnn.models.phone_cnn.network import convnet
from phonecnn.seeding import seeded

# Without "iy", whose upper formants make the same pattern. A convolution cannot tell where it is.
VOWELS = ["aa", "ae", "ao", "ah", "uw"]
SHAPE = (1, 201, 16)


@cache
def vowels(seed: int = 0) -> Spectrograms:
    """Make 40 vowels for each of six speakers, whose pitches run from 95 to 220 Hz."""
    rng, front_end = np.random.default_rng(seed), FrontEnd(FeatureSettings(hop=128), 2176)
    labels, speakers = np.tile(np.arange(5), 48), np.repeat(np.arange(6), 40)
    spectrograms, covariates = [], []
    for item, (label, speaker) in enumerate(zip(labels, speakers, strict=True)):
        voice = Voice(pitch=(95 + 25 * speaker) * rng.uniform(0.92, 1.08))
        f1, f2, f3 = np.array(SOUNDS[VOWELS[label]].formants) * rng.uniform(0.97, 1.03, 3)
        wave = vowel((f1, f2, f3), voice, rng.uniform(0.1, 0.13), seed=item).wave
        wave = wave * rng.uniform(0.04, 0.06) / wave.std()
        spectrograms.append(front_end.segments(wave, np.array([[0, len(wave)]])))
        covariates.append(np.log([wave.std(), len(wave)]))
    stacked = torch.cat(spectrograms)
    mean, inputs = stacked.mean(0), (stacked - stacked.mean(0))[:, None]
    given = labels, VOWELS, speakers, np.arange(240), mean.numpy(), np.array(covariates)
    return Spectrograms(lambda items: inputs[items], *given)


@torch.no_grad()
def planted_network() -> nn.Sequential:
    """Unit 0 of conv3 wants two peaks about 1000 Hz apart with a valley between. Unit 1 is dead."""
    with seeded(0):
        net = convnet(SHAPE[1:], 5, (2, 3, 2), [(8, None), (6, 1), (4, 1)], (5, 1), (2, 1), [], 0)
    for parameter in net.parameters():
        parameter.zero_()
    first, second, third = (net.get_parameter(f"conv{layer}.weight") for layer in (1, 2, 3))
    band = torch.outer(torch.hann_window(10, periodic=False)[1:-1], torch.hann_window(16))
    first[0, 0], first[1, 0] = band, -band
    second[0, 0, 0] = second[1, 0, 5] = second[2, 0, 2] = 1
    third[0, 0, 0] = third[0, 1, 3] = 1
    third[0, 2, 1] = -1
    net.get_parameter("conv3.bias").fill_(-1)
    return net
