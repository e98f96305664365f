import numpy as np
import pytest
import torch
from scipy.linalg import orthogonal_procrustes
from scipy.stats import zscore

from phonecnn.analyses.morphing.jacobian import along_rays, safe_frames
from phonecnn.analyses.morphing.maps import Morphs, fit_morphs, linear_maps
from phonecnn.analyses.morphing.run_comparison import agreement, morph_all_pairs
from phonecnn.analyses.morphing.run_families import families
from phonecnn.models.autoencoders.members import Affine


def normal(*shape, seed=0):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape))


def compare(*members, **options):
    codes = torch.stack(members)
    return morph_all_pairs(codes[:, :600], codes[:, 600:], seed=0, rays=20, **options)


def test_the_jacobian_matches_autograd():
    inner = Affine(normal(2, 5, 3), normal(2, 5, 1, seed=1))
    morphs = Morphs(inner, Affine(normal(2, 3, 5, seed=2), normal(2, 3, 1)))
    codes = normal(2, 4, 3, seed=3)
    whole = torch.autograd.functional.jacobian(morphs, codes)
    for pair, frame in np.ndindex(2, 4):
        expected = whole[pair, frame, :, pair, frame]
        torch.testing.assert_close(morphs.jacobian(codes)[pair, frame], expected)


def test_the_linear_rungs_match_scipy_and_numpy():
    source = normal(1, 200, 3) @ normal(3, 3, seed=1) + 2
    target = source @ normal(3, 3, seed=2) + normal(1, 200, 3, seed=3)
    maps = linear_maps(source, target)
    centred, goal = (source - source.mean(1))[0].numpy(), zscore(target[0], ddof=1)
    np.testing.assert_allclose(maps["linear"][0], np.linalg.lstsq(centred, goal)[0])
    rotation, _ = orthogonal_procrustes(zscore(centred, ddof=1), goal)
    np.testing.assert_allclose(
        centred @ maps["orthogonal"][0].numpy(), zscore(centred, ddof=1) @ rotation
    )


def test_each_rung_is_the_first_to_undo_its_own_kind_of_map():
    codes = normal(1500, 3)
    shuffled = codes[:, [2, 0, 1]] * torch.tensor([-2, 1, 5]) + 1
    rotated = codes @ torch.linalg.qr(normal(3, 3, seed=4)).Q
    sheared = codes @ (torch.eye(3) + 2 * torch.ones(3, 3).triu(1)).double()
    found = compare(codes, shuffled, rotated, sheared, iterations=10)
    assert len(found.pairs) == 12
    solved = [
        (found.matrix(rung)[0, 1:] > 0.995).tolist() for rung in ("matched", "orthogonal", "linear")
    ]
    assert solved == [[True, False, False], [True, True, False], [True, True, True]]


def test_a_planted_warp_is_caught_by_the_tanh_morph_and_missed_by_the_affine_map():
    codes = normal(1500, 3)
    warped = (2.5 * codes @ torch.linalg.qr(normal(3, 3, seed=1)).Q + 1.5).tanh()
    found = compare(codes, warped)
    assert found.r["linear"][0] < 0.9
    assert found.r["tanh"][0] > 0.99


def test_a_warp_whose_slope_stays_away_from_zero_is_safe():
    codes = normal(1500, 3)
    assert compare(codes, codes + (2 * codes + 1).tanh()).safe.min() > 0.99


def test_a_planted_fold_is_found_unsafe():
    codes = normal(2000, 2)
    folded = torch.stack([(codes[:, 0] - 0.7) ** 2, codes[:, 1]], dim=1)
    found = compare(codes, folded)
    assert found.r["wide_tanh"][0] > 0.98
    assert found.safe[0] == pytest.approx(np.mean(codes[600:, 0].numpy() < 0.7), abs=0.04)
    assert found.rays[0].min() < 0


def test_a_morph_as_wide_as_the_code_cannot_fold():
    codes = normal(1, 500, 2)
    narrow = fit_morphs(codes, (codes - 0.7) ** 2, width=2, iterations=30, seed=0)
    assert safe_frames(narrow, codes.mean(1, keepdim=True), codes).all()


def test_a_frame_beyond_two_folds_is_unsafe_although_the_sign_is_back():
    # The slope of 10 tanh(h / 10) - tanh(3 (h - 2)) is negative from about 1.6 to 2.4 only.
    inner = Affine(torch.tensor([[[0.1], [3.0]]]), torch.tensor([[[0.0], [-6.0]]]))
    morph = Morphs(inner, Affine(torch.tensor([[[-10.0, 1.0]]]), torch.zeros(1, 1, 1)))
    frames = torch.tensor([[[-4.0], [1.0], [2.0], [4.0]]])
    assert safe_frames(morph, torch.zeros(1, 1, 1), frames).tolist() == [[True, True, False, False]]


def test_rays_are_measured_in_standard_deviations():
    codes = normal(1, 300, 1) * 0.2
    codes -= codes.mean()
    identity = Affine(torch.ones(1, 1, 1).double(), torch.zeros(1, 1, 1).double())
    distances = torch.tensor([0.0, 1.0, 3.0])
    found = along_rays(Morphs(identity, identity), codes, distances, rays=4, seed=0)
    expected = 1 - (distances.double() * codes.std()).tanh() ** 2
    torch.testing.assert_close(found[0], expected.expand(4, -1))


def test_runs_that_keep_different_information_form_two_families():
    sources = normal(1200, 4)
    kept = [sources[:, :2], sources[:, 2:], sources[:, :2], sources[:, 2:], sources[:, :2]]
    members = [codes @ normal(2, 2, seed=seed) for seed, codes in enumerate(kept)]
    assert families(compare(*members, iterations=10).matrix("tanh"), 0.9) == [[0, 2, 4], [1, 3]]


def test_a_lost_weak_direction_shows_in_the_score_over_axes():
    strong, one, other = normal(3, 1500)
    members = [
        torch.stack([strong + weak / 10, strong - weak / 10], dim=1) for weak in (one, other)
    ]
    found = compare(*members, iterations=1)
    assert found.r["linear"][0] > 0.99
    assert found.axes_r["linear"][0] == pytest.approx(0.5, abs=0.06)


def test_agreement_matches_numpy():
    frames = normal(100, 2) * torch.tensor([5, 1]) + 3
    outputs = frames + normal(3, 100, 2, seed=1)
    found = agreement(frames, outputs)
    centred = [(rows - rows.mean(0)).flatten() for rows in (frames, *outputs)]
    assert found.input_r[2, 1] == pytest.approx(np.corrcoef(frames[:, 1], outputs[2, :, 1])[0, 1])
    assert found.between_r[1, 0] == pytest.approx(np.corrcoef(outputs[[0, 2], :, 0])[0, 1])
    np.testing.assert_allclose(found.input_pooled_r, np.corrcoef(centred)[0, 1:])
    np.testing.assert_allclose(found.between_pooled_r, np.corrcoef(centred)[[1, 1, 2], [2, 3, 3]])
