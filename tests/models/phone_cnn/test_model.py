import pytest
import torch
import yaml

from phonecnn.data.classes import Classes
from phonecnn.errors import UserError
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from phonecnn.layers.tracing import list_layers
from phonecnn.models.phone_cnn.model import PhoneCNN
from phonecnn.run.config.arguments import CONF

CLASSES = Classes.found_in([f"p{number}" for number in range(48)], "other", balanced=True)


def phone_cnn(kind="stft", bands=None, **settings):
    front_end = FrontEnd(FeatureSettings(kind, hop=144, bands=bands), 2416)
    return PhoneCNN(front_end, CLASSES, **settings)


def design(name):
    return yaml.safe_load((CONF / "model" / "design" / f"{name}.yaml").read_text())


def test_the_default_is_the_thesiss_network():
    model = phone_cnn(**design("frequency"))
    layers = list_layers(model.network, model.input_shape)
    assert sum(parameter.numel() for parameter in model.parameters()) == 2_630_944
    rows = [layer.shape[1] for layer in layers if layer.kind in ("conv", "pool")]
    assert rows == [194, 95, 90, 43, 40, 18]
    assert [layer.fields[0].size for layer in layers if layer.kind == "conv"] == [8, 22, 42]
    assert [layer.name for layer in layers[-3:]] == ["dense_relu3", "dropout", "output"]
    assert str(phone_cnn().network) == str(model.network)


@pytest.mark.parametrize(
    ("name", "slides"),
    [("frequency", (True, False)), ("time", (False, True)), ("both", (True, True))],
)
@pytest.mark.parametrize(("kind", "bands"), [("stft", None), ("mel", 64)])
def test_each_design_slides_over_its_own_axes(name, slides, kind, bands):
    model = phone_cnn(kind, bands, **design(name))
    first = list_layers(model.network, model.input_shape)[0]
    assert tuple(cells > 1 for cells in first.shape[1:]) == slides


def test_any_depth_that_fits_is_built_and_one_that_does_not_names_its_layer():
    assert hasattr(phone_cnn(channels=[4] * 4, dense=[]).network, "conv4")
    with pytest.raises(UserError, match="pool5"):
        phone_cnn(channels=[4] * 5)


def test_the_first_weights_depend_on_the_seed_alone():
    state = torch.get_rng_state()
    first, again, other = (phone_cnn(seed=s, dense=[]).network.conv1.weight for s in (0, 0, 1))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(torch.get_rng_state(), state)
