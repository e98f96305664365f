import pytest
import torch

from phonecnn.models.optim.muon import Muon, orthogonalise


def random(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def moved(start, make):
    weight = start.clone().requires_grad_()
    optimizer = make([weight])
    for step in range(5):
        weight.grad = random(start.numel(), seed=step + 1).view(start.shape)
        optimizer.step()
    return (weight.detach() - start).flatten()


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_the_values(shape):
    matrix = random(*shape) * 100
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    found, of_zeros = orthogonalise(torch.stack([matrix, matrix * 0]))
    middle = left.T @ found @ right.T
    torch.testing.assert_close(middle, middle.diag().diag(), rtol=0, atol=1e-4)
    assert middle.diag().min() > 0.65 and middle.diag().max() < 1.25
    assert not of_zeros.any()


def test_a_convolution_moves_as_its_matrix_does_under_torchs_muon():
    start, rates = random(8, 4, 3, 3), {"lr": 0.02, "weight_decay": 0.1}
    ours = moved(start, lambda weights: Muon([{"params": weights, "muon": True, **rates}]))
    theirs = moved(start.flatten(1), lambda weights: torch.optim.Muon(weights, **rates))
    assert (ours - theirs).norm() < 0.03 * theirs.norm()  # Theirs is in bfloat16.


def test_other_weights_move_as_under_adamw():
    start, rates = random(7), {"lr": 0.02, "weight_decay": 0.1}
    ours = moved(start, lambda weights: Muon([{"params": weights, **rates}]))
    assert torch.equal(ours, moved(start, lambda weights: torch.optim.AdamW(weights, **rates)))
