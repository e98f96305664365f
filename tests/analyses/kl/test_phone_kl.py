import numpy as np
import pytest
import torch

from phonecnn.analyses.kl.phone_kl import PhoneKL, class_means, class_pairs, draw_sample


@pytest.fixture(scope="module")
def codes():
    random = np.random.default_rng(0)
    clouds = random.gamma(3, size=(1, 4, 300, 5)) @ random.normal(size=(1, 4, 5, 5))
    return torch.tensor(clouds)


@pytest.mark.parametrize("scale", [1.0, 1e-6])
def test_an_affine_map_of_the_codes_changes_nothing(codes, scale):
    matrix = torch.tensor(np.random.default_rng(1).normal(size=(5, 5))) * torch.logspace(0, -2, 5)
    moved = PhoneKL().between(codes @ matrix * scale + 0.5)
    torch.testing.assert_close(moved, PhoneKL().between(codes), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_constant_and_repeated_units_add_nothing(codes, dtype):
    extra = [torch.full_like(codes[..., :1], 0.1), codes[..., :1] / 3 - codes[..., 1:2]]
    padded = torch.cat([codes, *extra], dim=-1).to(dtype)
    expected = PhoneKL().between(codes)
    torch.testing.assert_close(PhoneKL().between(padded), expected, rtol=1e-3, atol=1e-3)


def test_a_constant_layer_separates_nothing(codes):
    assert PhoneKL().between(torch.full_like(codes, 0.3)).abs().max() < 1e-9


def test_a_wide_layer_is_reduced_to_its_strongest_axes(codes):
    random = torch.Generator().manual_seed(0)
    faint = 1e-5 * torch.randn(1, 4, 300, 35, generator=random, dtype=torch.float64)
    rotation = torch.linalg.qr(torch.randn(40, 40, generator=random, dtype=torch.float64)).Q
    reduced = PhoneKL(max_width=5).between(torch.cat([codes, faint], dim=-1) @ rotation)
    torch.testing.assert_close(reduced, PhoneKL().between(codes), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("diagonal", [False, True])
def test_a_planted_distance_is_found_above_the_floor(diagonal):
    noise = torch.tensor(np.random.default_rng(0).normal(size=(1, 2, 2, 4000, 2)))
    noise[:, 1, :, :, 0] += 3
    measure = PhoneKL(components=1, diagonal=diagonal)
    assert measure.between(noise[:, :, 0])[0, 0, 1] == pytest.approx(3**2 / 2, rel=0.05)
    floors = [measure.floor(noise, torch.arange(4000) < count).mean() for count in (4000, 40)]
    assert 0 < floors[0] < 0.005 < floors[1]


def test_a_rare_phone_is_left_out_and_named_and_halves_share_no_token():
    counts = [900, 600, 30, 700, *[800] * 8]
    phones = ["a", "b", "rare", "once", *"cdefghij"]
    labels = np.repeat(np.arange(12), counts)
    tokens = np.where(labels == 3, -1, np.arange(len(labels)) // 10)
    sample = draw_sample(labels, tokens, phones, seed=0)
    assert sample.left_out == {"rare": 30, "once": 700}
    assert sample.frames.shape == (10, 500)
    assert sample.tokens[:2] == (90, 60)
    assert sample.halves_used[:2].sum(-1).tolist() == [[450, 450], [300, 300]]
    for phone, frames, halves in zip(sample.phones, sample.frames, sample.halves, strict=True):
        assert len(frames.unique()) == 500
        assert set(labels[frames]) == set(labels[halves.flatten()]) == {phones.index(phone)}
        assert not set(tokens[halves[0]]) & set(tokens[halves[1]])


def test_a_small_corpus_gets_fewer_frames_and_an_empty_one_none():
    labels = np.repeat(np.arange(3), [100, 150, 120])
    tokens = np.arange(len(labels)) // 5
    assert draw_sample(labels, tokens, "abc", seed=0).frames.shape == (3, 100)
    assert draw_sample(labels[:20], tokens[:20], "abc", seed=0).phones == ()


def test_classes_average_their_ordered_pairs():
    class_of = {"aa": "vowels", "iy": "vowels", "t": "plosives", "m": "nasals", "sil": None}
    pairs = class_pairs(list(class_of), class_of)
    matrix = torch.arange(25.0).reshape(5, 5) ** 2
    assert list(pairs) == ["vowels", "vowels_vs_plosives"]
    assert class_means(matrix, pairs).tolist() == [(1 + 25) / 2, (4 + 49 + 100 + 121) / 4]
