import pytest
import torch

from phonecnn.errors import UserError
from phonecnn.layers.hooks import run_network
from phonecnn.layers.layer import Layer
from phonecnn.models.autoencoders.members import draw_member
from phonecnn.models.autoencoders.stacks import SparseStack, TanhStack
from phonecnn.models.optim.scg import ScaledConjugateGradient

MEMBERS = [draw_member(0, number, 2.0) for number in range(16)]


@pytest.fixture(scope="module")
def frames():
    noise = torch.randn(200, 13, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    return noise * 15 / torch.arange(1, 14) + 1


def prepared(kind, frames, **options):
    network = kind(MEMBERS[:3], seed=0, init_scale=0.7, **options)
    with torch.no_grad():
        for layer in network.dense:
            layer.bias.copy_(layer.weight[..., :1] / 2)
    network.begin_stage(1, frames)
    network.begin_stage(2, frames)
    return network


def apply(layer, member, rows):
    return rows @ layer.weight[member].T + layer.bias[member, :, 0]


def sparse_by_hand(network, member, frames, stage):
    """One member's loss and output, written out from the formula."""

    def scaling(rows):
        low, high = rows.detach().amin(0), rows.detach().amax(0)
        return (
            lambda x: 2 * (x - low) / (high - low) - 1,
            lambda y: (y + 1) / 2 * (high - low) + low,
        )

    down, up = scaling(frames)
    outer = apply(network.to_encoder, member, down(frames)).sigmoid()
    down2, up2 = scaling(outer)
    inner = apply(network.to_bottleneck, member, down2(outer)).sigmoid()
    shallow = up(apply(network.to_output, member, outer))
    deep = up(apply(network.to_output, member, up2(apply(network.to_decoder, member, inner))))
    if stage == 3:
        return ((deep - frames) ** 2).mean(), deep
    error, codes, layers = {
        1: (shallow - frames, outer, (network.to_encoder, network.to_output)),
        2: (deep - shallow, inner, (network.to_bottleneck, network.to_decoder)),
    }[stage]
    wanted = torch.distributions.Bernoulli(torch.tensor(0.05, dtype=torch.float64))
    sparsity = torch.distributions.kl_divergence(
        wanted, torch.distributions.Bernoulli(codes.mean(0))
    )
    squares = sum((layer.weight[member] ** 2).sum() for layer in layers)
    return (error**2).mean() + (0.01 * squares + 4 * sparsity.sum()) / 13, deep


def tanh_by_hand(network, member, frames, stage):
    rows = (frames - frames.mean(0)) / (4 * frames.std(0))
    for layer in network.dense[:3]:
        rows = apply(layer, member, rows).tanh()
    variance = 16 * frames.var(0).mean()
    output = apply(network.to_output, member, rows) * variance.sqrt() + frames.mean(0)
    return ((output - frames) ** 2).mean() / variance, output


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(
    ("kind", "by_hand", "stage"),
    [*((SparseStack, sparse_by_hand, stage) for stage in (1, 2, 3)), (TanhStack, tanh_by_hand, 1)],
)
def test_loss_gradient_and_output_equal_the_formula(frames, kind, by_hand, stage, standardize):
    network = prepared(kind, frames, standardize=standardize)
    unit = frames.std(0) if standardize else 1
    chosen = slice(1, 3)
    loss, gradients = network.gradients(stage, *network.examples(stage, frames, chosen), chosen)
    for row, member in enumerate((1, 2)):
        expected, output = by_hand(network, member, frames / unit, stage)
        torch.testing.assert_close(loss[row], expected)
        torch.testing.assert_close(network(frames)[member], output * unit)
        slopes = torch.autograd.grad(expected, network.trained_in(stage))
        for gradient, slope in zip(gradients, slopes, strict=True):
            torch.testing.assert_close(gradient[row], slope[member])


@pytest.mark.parametrize("kind", [SparseStack, TanhStack])
def test_many_frames_go_in_blocks_of_members_with_the_same_result(frames, kind):
    network = prepared(kind, frames)
    examples = network.examples(1, frames)
    repeated = (tensor.repeat(1, 1, 150) for tensor in examples)
    torch.testing.assert_close(network.gradients(1, *repeated), network.gradients(1, *examples))


def trained(kind, members, frames):
    network = kind(members, seed=0)
    for stage in (1, 2) if kind is SparseStack else (1,):
        network.begin_stage(stage, frames)
        params, examples = network.trained_in(stage), network.examples(stage, frames)
        optimizer = ScaledConjugateGradient(
            params, [5e-5 * m.sigma for m in members], [5e-7 * m.damping for m in members]
        )

        def closure(stage=stage, params=params, examples=examples):
            loss, gradients = network.gradients(stage, *examples)
            for param, gradient in zip(params, gradients, strict=True):
                param.grad = gradient
            return loss

        for _ in range(10):
            optimizer.step(closure)
    return torch.cat([param.flatten(1) for param in network.parameters()], dim=1)


@pytest.mark.parametrize("kind", [SparseStack, TanhStack])
def test_a_member_equals_the_same_run_trained_alone(frames, kind):
    together = trained(kind, MEMBERS, frames)
    assert torch.pdist(together).min() > 0.01
    for number in (0, 7, 15):
        alone = trained(kind, [MEMBERS[number]], frames)
        torch.testing.assert_close(alone[0], together[number], atol=1e-8, rtol=0)


@pytest.mark.parametrize(
    ("kind", "inverse"), [(SparseStack, torch.logit), (TanhStack, torch.atanh)]
)
def test_pre_activations_are_the_codes_before_their_squashing(frames, kind, inverse):
    network = prepared(kind, frames)
    codes = run_network(network, frames, [Layer(x, x) for x in ("encoder", "bottleneck")])
    for layer, values in codes.items():
        torch.testing.assert_close(network.pre_activations(frames)[layer], inverse(values))


def test_nguyen_and_widrows_start_has_rows_of_one_length_and_evenly_spaced_biases():
    network = TanhStack(MEMBERS[:1], seed=0, n_h=5, init="nguyen_widrow").requires_grad_(False)
    weight, bias = network.to_bottleneck.weight[0], network.to_bottleneck.bias[0, :, 0]
    length = 1.4 * 5 ** (1 / 8)
    assert weight.norm(dim=1).tolist() == pytest.approx([length] * 5)
    assert (bias * weight[:, 0].sign() / length).tolist() == pytest.approx([-1, -0.5, 0, 0.5, 1])
    assert 0.5 < network.to_output.bias.abs().max() <= 1
    with pytest.raises(UserError, match=r"model\.init"):
        TanhStack(MEMBERS[:1], seed=0, init="xavier")


def test_the_first_member_keeps_the_configured_settings_and_the_others_vary():
    assert MEMBERS[0] == (0, 1, 1, 1, 1)
    factors = [factor for member in MEMBERS[1:] for factor in member[1:]]
    assert len(set(factors)) == 60
    assert 0.5 <= min(factors) < max(factors) <= 2
