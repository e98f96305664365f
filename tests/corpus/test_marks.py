import numpy as np

from phonecnn.corpus.marks import KnownRecordings
from phonecnn.corpus.records import Mark


def word_lists(name, seed):
    """200 people who each say ten words of three phones, in clips of one length."""
    ends = np.random.default_rng(seed).uniform(0.05, 0.2, (2000, 3)).cumsum(1).tolist()
    return [
        Mark(f"{name}{i // 10}", f"{name}{i}", "", None, f"{name}{i}", 1, 16000, str(i % 10), times)
        for i, times in enumerate(ends)
    ]


def test_short_words_give_a_speaker_away_only_together():
    known = KnownRecordings(word_lists("old", seed=0))
    for mark, origins in known.origins(word_lists("new", seed=0)):
        assert {origin.speaker for origin in origins} == {mark.speaker.replace("new", "old")}
    assert not any(origins for _, origins in known.origins(word_lists("new", seed=1)))
