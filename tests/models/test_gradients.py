"""Float32 kernels depend on the processor, and some are wrong. Float64 uses none of them."""

from copy import deepcopy

import pytest
import pytorch_lightning as pl
import torch
import yaml

from phonecnn.data.classes import Classes
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from phonecnn.models.network_classifier import NetworkClassifier
from phonecnn.models.phone_cnn.model import PhoneCNN
from phonecnn.models.phone_resnet.network import resnet
from phonecnn.run.config.arguments import CONF
from tests.own_models import FITTED


def assert_right_gradients(module, logits_of, inputs):
    labels, gradients = torch.arange(len(inputs)), []
    for each, values in ((module, inputs), (deepcopy(module).double(), inputs.double())):
        loss = torch.nn.functional.cross_entropy(logits_of(each, values), labels)
        gradients.append(torch.autograd.grad(loss, each.parameters()))
    for single, double in zip(*gradients, strict=True):
        # Rounding may flip a ReLU or a pool's winner. A wrong kernel is off by the whole.
        assert (single - double).norm() < 0.02 * double.norm()


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("design", ["frequency", "time", "both"])
def test_the_phone_convnet_trains_on_its_true_gradient(design, fast):
    torch.manual_seed(0)
    layers = yaml.safe_load((CONF / "model" / "design" / f"{design}.yaml").read_text())
    front_end = FrontEnd(FeatureSettings("stft", hop=144), 2416)
    classes = Classes.found_in(list("abcdefgh"), "other", balanced=True)
    model = PhoneCNN(front_end, classes, dropout=0, fast=fast, **layers)
    assert_right_gradients(model, PhoneCNN.fitting_logits, torch.randn(8, *front_end.shape))


def test_the_residual_network_trains_on_its_true_gradient():
    torch.manual_seed(0)
    sizes = yaml.safe_load((CONF / "model" / "phone_resnet.yaml").read_text())["model"]
    inputs = torch.randn(8, 2, 40, 32).to(memory_format=torch.channels_last)
    network = resnet(inputs.shape[1:], 8, sizes["channels"], sizes["blocks"], 0)
    assert_right_gradients(network, torch.nn.Module.__call__, inputs)


def test_a_users_wide_filter_trains_channels_last_on_its_true_gradient():
    model = NetworkClassifier(*FITTED, network={"_target_": "tests.own_models.Wide"})
    model.trainer = pl.Trainer(accelerator="cpu", logger=False, enable_checkpointing=False)
    torch.manual_seed(0)
    inputs, channel_strides = torch.randn(3, *model.input_shape), []
    assert inputs.shape[-1] == 16
    model.network.conv.register_forward_hook(
        lambda _, given, __: channel_strides.append(given[0].stride(1))
    )
    model.on_train_start()
    assert_right_gradients(model.network, torch.nn.Module.__call__, inputs)
    model.on_train_end()
    model.network(inputs)
    assert channel_strides == [1, 1, inputs.stride(1)]
