import re

import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus import trees
from tests.corpus.trees import EXPECTED, left_out, write, write_audio, write_utterances


@pytest.mark.parametrize(
    ("format", "name", "text"),
    [
        ("timit", "a.PHN", trees.phn()),
        ("textgrid", "a.textgrid", trees.textgrid([("phones", trees.PHONES)])),
        ("htk", "a.lab", trees.htk()),
        ("festival", "a.lab", trees.festival()),
        ("ctm", "exp/all.ctm", trees.ctm("a")),
    ],
)
def test_each_format_is_recognised(tmp_path, format, name, text):
    write_audio(tmp_path / "a.flac")
    write(tmp_path / name, text)
    corpus = read_corpus(tmp_path)
    assert (corpus.format, corpus.utterances[0].intervals) == (format, EXPECTED)


def test_transcripts_are_ignored_beside_labels_and_explained_alone(tmp_path):
    write(write_utterances(tmp_path, "a") / "a.lab", "she had your suit")
    write(tmp_path / "b.lab", "café", "latin-1")
    assert read_corpus(tmp_path).format == "textgrid"
    (tmp_path / "a.TextGrid").unlink()
    (tmp_path / "b.lab").unlink()
    with pytest.raises(UserError, match="transcripts without times"):
        read_corpus(tmp_path)


def test_two_formats_need_a_choice_unless_one_covers_more(tmp_path):
    write(write_utterances(tmp_path, "a_1", "a_2") / "a_1.lab", trees.htk())
    assert left_out(read_corpus(tmp_path)) == {"labels in htk format": 1}
    write(tmp_path / "a_2.lab", trees.htk())
    with pytest.raises(UserError, match=r"two formats.*data\.format=htk"):
        read_corpus(tmp_path)
    assert read_corpus(tmp_path, format="htk").format == "htk"


@pytest.mark.parametrize(
    "words", ["she had your dark suit", "SHE HAD IT ALL", "我们 今天 去 学校 了"]
)
def test_a_word_level_ctm_is_refused_unless_phones_lie_beside_it(tmp_path, words):
    write_audio(tmp_path / "a.wav")
    write(tmp_path / "words.ctm", trees.ctm("a", [(0, 0.3, word) for word in words.split()]))
    with pytest.raises(UserError, match=r"words\.ctm is a word-level CTM"):
        read_corpus(tmp_path)
    write(tmp_path / "phones.ctm", trees.ctm("a") + trees.ctm("absent"))
    corpus = read_corpus(tmp_path)
    assert corpus.utterances[0].intervals == EXPECTED
    assert left_out(corpus) == {"labels without audio": 1}


def test_the_channels_of_a_ctm_need_their_speakers(tmp_path):
    write_audio(tmp_path / "call.wav", channels=2)
    write(tmp_path / "a.ctm", trees.ctm("call", channel="A") + trees.ctm("call", channel="B"))
    with pytest.raises(UserError, match=r"several speakers in call.*data\.speakers"):
        read_corpus(tmp_path)
    table = write(tmp_path / "who.csv", "file,tier,speaker\ncall,A,ann\ncall,B,bob\n")
    found = read_corpus(tmp_path, speakers=table).utterances
    assert [(u.speaker, u.channel, u.intervals) for u in found] == [
        ("ann", 0, EXPECTED),
        ("bob", 1, EXPECTED),
    ]


@pytest.mark.parametrize("rate", [8000, 22050, 48000])
@pytest.mark.parametrize("resampled", [True, False])
def test_phn_files_count_either_rate(tmp_path, rate, resampled):
    write_audio(tmp_path / "a.wav", seconds=0.42, rate=rate)
    write(tmp_path / "a.phn", trees.phn(rate=16000 if resampled else rate))
    last = read_corpus(tmp_path).utterances[0].intervals[-1]
    assert last == EXPECTED[-1]


def test_a_phn_file_whose_rate_is_unclear_is_refused(tmp_path):
    write_audio(tmp_path / "a.wav", seconds=2, rate=48000)
    write(tmp_path / "a.phn", trees.phn())
    with pytest.raises(UserError, match=r"a\.phn.*48000 or at 16000"):
        read_corpus(tmp_path)


def test_a_pattern_chooses_among_each_speakers_folders_of_labels(tmp_path):
    for name in ("ann", "bob"):
        write_audio(tmp_path / name / "wav/a.wav")
        write(tmp_path / name / "checked/a.TextGrid", trees.textgrid([("phones", trees.PHONES)]))
        write(tmp_path / name / "raw/a.TextGrid", trees.textgrid([("phones", trees.PHONES[1:])]))
    with pytest.raises(UserError) as error:
        read_corpus(tmp_path)
    patterns = re.findall("'data.labels=([^']+)'", str(error.value))
    for pattern, expected in zip(patterns, (EXPECTED, EXPECTED[1:]), strict=True):
        found = read_corpus(tmp_path, labels=pattern).utterances
        assert [(u.speaker, u.intervals) for u in found] == [("ann", expected), ("bob", expected)]


AUDACITY = "".join(f"{a:f}\t{b:f}\t{label}\n" for a, b, label in trees.PHONES)


def test_a_further_export_gives_way_unless_it_labels_far_more(tmp_path):
    write_utterances(tmp_path, "a_1")
    for name in ("a_1", "a_2"):
        write(write_audio(tmp_path / f"{name}.wav").with_suffix(".txt"), AUDACITY)
    assert left_out(read_corpus(tmp_path)) == {
        "audio without labels": 1,
        "labels in audacity format": 2,
    }
    write(write_audio(tmp_path / "a_3.wav").with_suffix(".txt"), AUDACITY)
    with pytest.raises(UserError, match=r"data\.format=audacity or data\.format=textgrid"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(("kind", "text"), [("txt", AUDACITY), ("lab", trees.htk())])
def test_a_label_file_that_cannot_be_recognised_is_a_bad_file(tmp_path, kind, text):
    for name, content in (("a_1", text), ("a_2", "\0\0"), ("a_3", "")):
        write(write_audio(tmp_path / f"{name}.wav").with_suffix(f".{kind}"), content)
    with pytest.raises(UserError, match=rf"a_2\.{kind} is not a text file"):
        read_corpus(tmp_path)


def test_an_unread_format_names_the_files_and_the_way_in(tmp_path):
    for name in ("a_1", "a_2"):
        write(write_audio(tmp_path / f"{name}.wav").with_suffix(".exb"), "<basic-transcription/>")
    with pytest.raises(UserError, match=r"a_1\.exb and 1 more.*ELAN.*file, start, end and phone"):
        read_corpus(tmp_path)
