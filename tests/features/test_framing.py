import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from phonecnn.features.framing import centre_segments, count_frames, fit_hop, span_of_frames


@given(st.integers(0, 3000), st.integers(1, 500), st.integers(1, 300))
def test_frames_are_the_windows_that_fit(samples, window, hop):
    fitting = [start for start in range(0, samples, hop) if start + window <= samples]
    assert count_frames(samples, window, hop) == len(fitting)


@given(st.integers(1, 40000), st.integers(2, 500), st.integers(2, 40))
def test_the_fitted_hop_is_the_smallest_that_covers(samples, window, frames):
    hop = fit_hop(samples, window, frames)
    assert count_frames(span_of_frames(frames, window, hop), window, hop) == frames
    assert span_of_frames(frames, window, hop) >= samples
    assert hop == 1 or span_of_frames(frames, window, hop - 1) < samples


def test_150_ms_gives_the_thesiss_hop_of_about_9_ms():
    assert fit_hop(2400, 256, 16) == 143


def test_segments_are_centred_in_zeros_without_their_neighbours():
    padded = centre_segments(np.arange(1.0, 10), np.array([[2, 4], [6, 9]]), 6)
    assert padded.tolist() == [[0, 0, 3, 4, 0, 0], [0, 7, 8, 9, 0, 0]]
