from collections import Counter
from dataclasses import replace

import pytest

from phonecnn.corpus.capping import cap_utterances
from phonecnn.corpus.splits import split_speakers
from phonecnn.corpus.synthetic import synthetic_corpus
from phonecnn.corpus.unheard import heard_speakers, unheard_splits
from phonecnn.errors import UserError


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


def test_a_speaker_is_known_by_name_or_by_a_recording(corpus):
    renamed = replace(
        corpus, utterances=tuple(replace(x, speaker=x.speaker[-1]) for x in corpus.utterances)
    )
    assert heard_speakers(renamed, corpus, ["voice02"], by_name=True) == {"2"}
    others = synthetic_corpus(2, 1, seed=1)
    assert heard_speakers(others, corpus, ["voice02"], by_name=True) == {"voice02"}
    assert heard_speakers(others, corpus, ["voice02"], by_name=False) == set()


def test_heard_speakers_never_test(corpus):
    splits = split_speakers(corpus)
    heard = {*splits.test, *splits.val}
    mended = unheard_splits(splits, heard, None, named=False)
    assert len(mended.test) == len(splits.test) and not heard & set(mended.test)
    assert sorted([*mended.train, *mended.val, *mended.test]) == corpus.speakers
    with pytest.raises(UserError, match="whom the model was trained or validated on"):
        unheard_splits(splits, heard, None, named=True)
    with pytest.raises(UserError, match="every speaker here"):
        unheard_splits(splits, set(corpus.speakers), None, named=False)
