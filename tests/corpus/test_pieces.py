from itertools import accumulate
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from phonecnn.corpus.pieces import cut_at_pauses
from phonecnn.corpus.records import Interval, Utterance


def utterance(parts):
    """Each part is a length and a label; None is a gap."""
    ends = list(accumulate(length for length, _ in parts))
    intervals = [Interval(end - n, end, x) for end, (n, x) in zip(ends, parts, strict=True) if x]
    return Utterance("a", "ann", Path("a.wav"), ends[-1], tuple(intervals))


@given(
    st.lists(st.tuples(st.integers(1, 30_000), st.sampled_from(["aa", "sil", None])), min_size=1)
)
def test_every_interval_lies_whole_in_a_piece_or_else_its_middle_does(parts):
    spoken = utterance(parts)
    pieces = cut_at_pauses(spoken, 16_000)
    assert all(0 <= x.start < x.end <= min(x.start + 16_000, spoken.num_samples) for x in pieces)
    for start, end, _ in spoken.intervals:
        piece = next(each for each in pieces if start < each.until)
        assert piece.start <= (start + end) // 2 <= piece.end
        assert end - start > 16_000 or (piece.start <= start and end <= piece.end)


def test_cuts_fall_at_the_longest_pause_that_is_late_enough():
    speech = [(1600, "aa")] * 20
    spoken = utterance(
        [*speech, (3000, "sil"), *speech * 2, (8000, "sil"), *speech, (900, None), *speech * 3]
    )
    assert cut_at_pauses(spoken, 160_000)[0].until == 3 * 32_000 + 11_000
