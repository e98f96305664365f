from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phonecnn.corpus.records import Corpus, Utterance
from phonecnn.corpus.splits import split_speakers
from phonecnn.corpus.timit import CORE_SPEAKERS, DEVELOPMENT_SPEAKERS
from phonecnn.errors import UserError


def corpus(speakers, **fields):
    utterances = tuple(Utterance(str(s), str(s), Path(), 1, ()) for s in speakers)
    return Corpus(Path("root"), "timit", "arpabet", utterances, "", **fields)


def sizes(splits):
    return len(splits.train), len(splits.val), len(splits.test)


@pytest.mark.parametrize("expected", [(1, 0, 1), (1, 1, 1), (2, 1, 1), (10, 1, 3), (70, 10, 20)])
def test_sizes(expected):
    assert sizes(split_speakers(corpus(range(sum(expected))))) == expected


@given(st.integers(2, 40), st.integers(0, 9), st.floats(0, 0.99), st.floats(0.01, 0.99))
def test_every_speaker_is_in_one_split(count, seed, val_share, test_share):
    found = corpus(range(count))
    splits = split_speakers(found, seed=seed, val_share=val_share, test_share=test_share)
    assert sorted(splits.train + splits.val + splits.test) == found.speakers
    assert splits.train and splits.test


def test_the_seed_alone_decides():
    first, again, other = (split_speakers(corpus(range(30)), seed=seed) for seed in (0, 0, 1))
    assert first == again and first.test != other.test


def test_named_speakers():
    found = corpus(["007", "32", "Zoé", "x"])
    splits = split_speakers(found, test_speakers=[7, 32], val_speakers=["zoe\u0301"])
    assert splits.by_name() == {"train": ("x",), "val": ("Zoé",), "test": ("007", "32")}
    assert sizes(split_speakers(found, val_speakers=[])) == (3, 0, 1)
    assert sizes(split_speakers(found, test_speakers=["x", "32", "007"])) == (1, 0, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test_speakers": ["z"]}, "data.test_speakers names 'z'.*a, b, c"),
        ({"val_speakers": ["a", "A"]}, "names a twice"),
        ({"val_speakers": ["a"], "test_speakers": ["a"]}, "both name a"),
        ({"test_speakers": []}, "is empty"),
        ({"test_speakers": "ab"}, "Give a list"),
        ({"test_speakers": ["a", "b", "c"]}, "too few"),
        ({"val_speakers": ["a", "b"]}, "too few"),
        ({"test_share": 0}, "data.test_share"),
        ({"timit_test": "core"}, "data.timit_test"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(UserError, match=message):
        split_speakers(corpus("abc"), **options)


def test_one_speaker_says_what_to_do():
    with pytest.raises(UserError, match=r"one speaker only.*data\.speaker_pattern"):
        split_speakers(corpus("a"))


def test_timit_keeps_its_own_split():
    test = (*CORE_SPEAKERS, *DEVELOPMENT_SPEAKERS, *(f"t{n}" for n in range(94)))
    timit = corpus([*test, *range(462)], official_test=test)
    splits = split_speakers(timit)
    assert sizes(splits) == (462, 50, 118) and splits.val == DEVELOPMENT_SPEAKERS
    assert splits.test_subsets == {"core": CORE_SPEAKERS} and len(set(CORE_SPEAKERS)) == 24
    assert sizes(split_speakers(timit, timit_test="all")) == (462, 0, 168)
    assert sizes(split_speakers(timit, val_speakers=["0"])) == (461, 1, 168)
