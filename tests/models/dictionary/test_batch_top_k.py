import pytest
import torch

from phonecnn.models.dictionary.batch_top_k import BatchTopK


def dense_loss(network, frames):
    """The method as its paper writes it, with the decoder's rows normalised inside."""
    values = network.encoder(frames).relu().flatten()
    top = values.topk(network.k * len(frames))
    kept = torch.zeros_like(values).scatter(0, top.indices, top.values).view(len(frames), -1)
    rebuilt = kept @ torch.nn.functional.normalize(network.decoder) + network.offset
    return (rebuilt - frames).square().mean(), kept


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(("cut", "bias"), [(0, 0), (0.5, 0), (99, 0), (0.1, -1.5)])
def test_the_gradients_are_autograds_whatever_the_last_cut_was(dtype, cut, bias):
    """With a low bias, too few activations are positive, and some frames and features have none."""
    torch.manual_seed(0)
    network, frames = (
        BatchTopK(torch.randn(40, 12), k=3).to(dtype),
        torch.randn(64, 12, dtype=dtype),
    )
    with torch.no_grad():
        network.encoder.weight += 0.2 * torch.randn(40, 12)
        network.encoder.bias += bias + 0.1 * torch.randn(40)
        network.offset += torch.randn(12)
        network.cut.fill_(cut)
    loss, dense = dense_loss(network, frames)
    wanted = torch.autograd.grad(loss, list(network.parameters()))

    kept, error = network.set_gradients(frames)
    assert (len(kept.value) < 3 * 64) == (bias < 0)
    assert torch.equal(torch.stack([kept.frame, kept.feature], 1), dense.nonzero())
    torch.testing.assert_close(error.square().mean(), loss)
    for parameter, gradient in zip(network.parameters(), wanted, strict=True):
        assert gradient.abs().max() > 1e-3
        torch.testing.assert_close(parameter.grad, gradient)


def test_a_revived_feature_fires_in_the_worst_frame_and_mends_it():
    torch.manual_seed(0)
    network, frames = BatchTopK(torch.randn(20, 30), k=2), torch.randn(64, 30)
    frames[9] *= 4
    network.encoder.bias.data[5] = -99
    kept, errors = network.set_gradients(frames)
    assert 5 not in kept.feature
    network.revive(torch.tensor([5]), frames, errors)
    kept, after = network.set_gradients(frames)
    assert 9 in kept.frame[kept.feature == 5] and after[9].norm() < errors[9].norm()
