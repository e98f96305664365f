from collections import Counter

import pytest

from phonecnn.corpus.capping import cap_utterances
from phonecnn.corpus.splits import split_speakers
from phonecnn.corpus.synthetic import synthetic_corpus


@pytest.fixture(scope="module")
def corpus():
    return synthetic_corpus(8, 4)


def test_a_cap_is_even_over_speakers_and_keeps_every_split(corpus):
    splits = split_speakers(corpus)
    capped, kept = cap_utterances(corpus, splits, 20)
    assert sorted(Counter(each.speaker for each in capped.utterances).values()) == [2] * 4 + [3] * 4
    assert kept == splits and capped.fingerprint != corpus.fingerprint
    few, kept = cap_utterances(corpus, splits, 3)
    assert [len(names) for names in kept.by_name().values()] == [1, 1, 1]
    assert set(few.utterances) < set(capped.utterances)
