import pytest
import torch

from phonecnn.errors import UserError
from phonecnn.models.autoencoders.sparse_ae import SparseAutoencoder
from phonecnn.models.autoencoders.tanh_ae import TanhAutoencoder
from tests.autoencoders import small_data, trainer


def fitted(kind, folder, epochs, data=None, precision="64-true", **settings):
    data = data or small_data()
    model = kind(data.front_end, data.classes, **settings)
    trainer(folder, epochs, precision=precision).fit(model, data)
    return model


def weights(model):
    return torch.cat([param.detach().flatten(1) for param in model.parameters()], dim=1)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (SparseAutoencoder, {"planned_epochs": 2}),
        (TanhAutoencoder, {}),
        (TanhAutoencoder, {"optimizer": "adam"}),
    ],
)
def test_a_member_can_be_trained_alone(tmp_path, kind, settings):
    together = fitted(kind, tmp_path, 2, members=4, **settings)
    alone = fitted(kind, tmp_path, 2, members=1, first_member=2, **settings)
    torch.testing.assert_close(weights(alone)[0], weights(together)[2], atol=1e-8, rtol=0)


@pytest.mark.parametrize("name", ["adam", "adagrad", "rmsprop", "rprop", "sgd"])
def test_another_optimiser_takes_each_members_own_rate(tmp_path, name):
    data = small_data()
    model = fitted(TanhAutoencoder, tmp_path, 1, data, members=2, optimizer=name)
    network = TanhAutoencoder(data.front_end, data.classes, members=1, first_member=1).network
    kind = type(model.trainer.optimizers[0])
    optimizer = kind(network.parameters(), lr=0.01 * model.members[1].lr)
    frames = data.training_frames().double()
    network.begin_stage(1, frames)
    for _ in range(5):
        optimizer.zero_grad()
        ((network(frames) - frames).square().mean() / (16 * frames.var(0).mean())).backward()
        optimizer.step()
    torch.testing.assert_close(weights(model)[1], weights(network)[0])


def test_each_stage_trains_its_own_layers(tmp_path):
    settings = {"members": 2, "planned_epochs": 3, "fine_tune": True}
    data = small_data()
    models = [SparseAutoencoder(data.front_end, data.classes, **settings)]
    models += [fitted(SparseAutoencoder, tmp_path, n, data, **settings) for n in (1, 2, 3)]
    changed = [
        [not torch.equal(old.weight, new.weight) for old, new in zip(*layers, strict=True)]
        for layers in ((models[n].network.dense, models[n + 1].network.dense) for n in range(3))
    ]
    assert changed == [[True, False, False, True], [False, True, True, False], [True] * 4]


def test_small_batches_in_float32_learn_too(tmp_path):
    data = small_data(batch_size=64, iterations=50)
    model = fitted(TanhAutoencoder, tmp_path, 2, data, "32-true", members=2, optimizer="adam")
    assert weights(model).dtype == torch.float32
    assert model.trainer.callback_metrics["val/explained_variance"] > 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"members": 0}, "model.members"),
        ({"optimizer": "lbfgs"}, "model.optimizer"),
        ({"planned_epochs": 1}, "each of the 2 stages"),
        ({"sparsity": 0}, "model.sparsity"),
        ({"precision": "bf16-true"}, "trainer.precision"),
    ],
)
def test_bad_settings_are_named(tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        fitted(SparseAutoencoder, tmp_path, 2, **options)


def test_conjugate_gradient_refuses_small_batches(tmp_path):
    with pytest.raises(UserError, match="batch_size=null"):
        fitted(TanhAutoencoder, tmp_path, 1, small_data(batch_size=32))
