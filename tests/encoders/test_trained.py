import numpy as np
import pytest
import torch

from phonecnn.data.classes import Classes
from phonecnn.data.context import LOG_MEL
from phonecnn.encoders.families import encoder_of
from phonecnn.features.front_end import FrontEnd
from phonecnn.models.phone_cnn.model import PhoneCNN
from phonecnn.models.phone_resnet.model import PhoneResNet
from tests.any_models import hear

CLASSES = Classes.found_in(["aa", "s"], "arpabet", balanced=False)
FRONT_END = FrontEnd(LOG_MEL, 400 + 31 * 160)


@pytest.mark.parametrize("resnet", [True, False])
@torch.no_grad()
def test_a_click_counts_most_for_the_phone_in_whose_middle_it_lies(resnet):
    narrow = {"channels": [1], "kernels": [[3, 3]], "pool": [1, 1], "dense": []}
    model = PhoneResNet(FRONT_END, CLASSES) if resnet else PhoneCNN(FRONT_END, CLASSES, **narrow)
    layer = "stem.conv" if resnet else "conv1"
    weight = model.network.get_submodule(layer).weight.zero_()
    weight[:, 0, :, weight.shape[-1] // 2] = 1
    encoder, spans = encoder_of(model), np.array([[8000, 11_000]])
    encoder.choose_layers([layer])
    times, levels = np.arange(9000, 10_000, 40), []
    for at in times:
        waveform = np.zeros(20_000, np.float32)
        waveform[at] = 1
        levels.append(hear(encoder, waveform, spans, "centre")[layer].mean())
    assert abs(times[np.argmax(levels)] - 9500) <= 100
