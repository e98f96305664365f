"""Corpora in the forms that people have, from the folder `cases` beside the real speech."""

import pytest

from phonecnn import UserError, read_corpus
from phonecnn.corpus.keywords.reading import read_clips
from tests.corpus.trees import heard

pytestmark = pytest.mark.slow


def tenths(labels, start=0):
    """Give a phone for each 0.1 s. A dash is a tenth that is left out."""
    timed = enumerate(labels.split(), start)
    return [(index / 10, (index + 1) / 10, label) for index, label in timed if label != "-"]


def each(phones, words=(), speakers="ann bob"):
    return [(speaker, phones, list(words)) for speaker in speakers.split()]


MOON, WORD = tenths("sil m uw n sil"), [(0.1, 0.4, "moon")]
SCHNEE = [*tenths("sil S n"), (0.3, 0.5, "e:")]
ETE = each(tenths("sil e t e sil"), [(0.1, 0.4, "été")])
LEARNERS = each(tenths("sil d ah k ae t s ae sil aa n ih t sil"), speakers="AAA BBB CCC")
BUCKEYE = tenths("- - sil m uw n - k ae tq s iy ah ih eh aa ow -")
EXPECTED = {
    "audacity": each(tenths("m uw n", 1)),
    "buckeye": each(BUCKEYE, [(0.3, 0.6, "moon")], "s01 s02"),
    "common-voice-mp3": each(MOON),
    "common-voice-tsv": each(MOON, speakers="aa11 aa11 bb22 cc33"),
    "doreco": each(tenths("sil t a - - k u sil"), [(0.1, 0.3, "ta"), (0.5, 0.7, "ku")], "AA BB"),
    "elan": each(tenths("m u n")),
    "emu-db": each(tenths("m u: n")),
    "htk-mlf": each(MOON, [(0.1, 0.4, "MOON")]),
    "kaldi-integer-ctm": each(tenths("sil m uw n n uw m - sil")),
    "kaldi-segments": [
        ("ann", tenths("sil m uw n sil", 10), []),
        ("bob", tenths("sil m uw n sil", 5), []),
    ],
    "l2-arctic-labels": LEARNERS,
    "l2-arctic-tree": LEARNERS,
    "m4a": each(MOON),
    "maus": each(SCHNEE + tenths("sil - - sil", 5), [(0.1, 0.5, "Schnee")]),
    "maus-par": each(SCHNEE, [(0.1, 0.5, "Schnee")]),
    "mfa-csv": each(MOON, WORD),
    "mfa-json": each(MOON, WORD),
    "mfa-wrong-size": each(MOON, WORD),
    "one-bad-file": each(MOON, speakers="ann ann bob cy"),
    "praat-binary": ETE,
    "praat-chronological": ETE,
    "praat-latin1": ETE,
}


@pytest.fixture(scope="module")
def cases(real_speech):
    if not (folder := real_speech.parent / "cases").is_dir():
        pytest.skip("no folder called cases beside the real speech")
    return folder


def test_every_folder_has_a_test(cases):
    others = {"audiomnist", "hillenbrand-layout", "ipa-doubly-articulated"}
    assert {path.name for path in cases.iterdir() if path.is_dir()} == EXPECTED.keys() | others


@pytest.mark.parametrize("name", EXPECTED)
def test_speakers_phones_and_words(cases, name):
    root = cases / name
    options = {
        "common-voice-tsv": {"speakers": root / "validated.tsv"},
        "l2-arctic-tree": {"labels": root / "*" / "annotation"},
        "one-bad-file": {"skip_bad": True},
    }
    assert heard(read_corpus(root, **options.get(name, {}))) == EXPECTED[name]


def test_all_bad_files_are_named_at_once(cases):
    with pytest.raises(UserError, match=r"(?s)bob/2.*cy/1"):
        read_corpus(cases / "one-bad-file")


def test_groups_of_people_are_not_speakers(cases):
    try:
        speakers = read_corpus(cases / "hillenbrand-layout").speakers
    except UserError as error:
        assert "data.speaker_pattern" in str(error)
    else:
        assert speakers == ["b01", "g01", "m01", "m02", "w01", "w02"]


def test_doubly_articulated_phones_are_ipa(cases):
    assert read_corpus(cases / "ipa-doubly-articulated").phone_set == "ipa"


def test_keyword_clips_in_speakers_folders(cases):
    corpus = read_clips(cases / "audiomnist").corpus
    assert corpus.speakers == ["01", "02", "03"]
    assert {u.intervals[0].label for u in corpus.utterances} == {"0", "1", "2"}
