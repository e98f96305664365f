from dataclasses import replace

import pytest
import torch

from phonecnn.data.spectral_augmentation import SpectralAugmentation
from phonecnn.features.filterbanks import mel_bank
from phonecnn.seeding import seeded

CENTRES = torch.from_numpy(mel_bank(512, 40)[1]).float()
OFF = SpectralAugmentation(0, 0, 0, 0, 0)


def augmented(inputs, **settings):
    with seeded(0):
        return replace(OFF, **settings)(inputs.expand(400, 2, 40, 32), CENTRES)[0]


def test_settings_of_zero_change_nothing():
    inputs = torch.randn(400, 2, 40, 32, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(augmented(inputs), inputs)


def test_the_warp_scales_every_frequency_of_an_item_by_one_factor():
    sound, marker = augmented(CENTRES[:, None], warp=0.1).unbind(1)
    factors = (sound[:, 3:-3, 0] / CENTRES[3:-3]).log()
    assert factors.std(1).max() < 1e-5
    assert [factors.min(), factors.max()] == pytest.approx([-0.1, 0.1], abs=0.003)
    torch.testing.assert_close(marker, CENTRES[:, None].expand_as(marker))


def test_the_stretch_moves_sound_and_marker_together_about_the_middle():
    sound, marker = augmented(torch.arange(32.0) - 16, stretch=0.2).unbind(1)
    torch.testing.assert_close(sound, marker)
    assert not sound[..., 16].any()
    factors = (sound[:, 0, 26] / 10).log()
    assert [factors.min(), factors.max()] == pytest.approx([-0.2, 0.2], abs=0.006)


def test_each_new_frame_names_the_nearest_old_one():
    with seeded(0):
        ramp = torch.arange(32.0).expand(50, 2, 40, 32)
        stretched, sources = replace(OFF, stretch=0.3)(ramp, CENTRES)
    assert (stretched[:, 0, 0] - sources).abs().max() <= 0.501


def test_the_colour_is_steady_in_time():
    sound, marker = augmented(torch.zeros(()), colour=0.1).unbind(1)
    assert not sound.diff(dim=2).any() and not marker.any()
    assert 0.25 < sound.abs().max() <= 0.4


@pytest.mark.parametrize(("name", "across", "most"), [("band_mask", 2, 8), ("time_mask", 1, 4)])
def test_masks_clear_whole_rows_or_frames_and_spare_the_marker(name, across, most):
    share = {"band_mask": 0.1, "time_mask": 0.125}[name]
    sound, marker = augmented(torch.ones(()), **{name: share}).unbind(1)
    assert marker.all()
    assert torch.equal(sound.amin(across), sound.amax(across))
    assert (sound.amax(across) == 0).sum(1).max() == most


def test_no_value_is_read_back_from_the_device():
    inputs = torch.empty(4, 2, 40, 32, device="meta")
    assert SpectralAugmentation()(inputs, CENTRES.to("meta"))[0].shape == inputs.shape
