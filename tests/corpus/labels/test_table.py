import openpyxl
import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.trees import (
    PHONES,
    heard,
    left_out,
    see,
    write,
    write_audio,
)


@pytest.fixture
def root(tmp_path):
    for name in ("ann/01", "bob/01"):
        write_audio(tmp_path / "corpus" / f"{name}.wav")
    return tmp_path / "corpus"


def table(*names, header="file,start,end,phone"):
    return "\n".join([header, *(f"{name},{a},{b},{x}" for name in names for a, b, x in PHONES)])


BOTH = [("ann", see(), []), ("bob", see(), [])]


@pytest.mark.parametrize(
    "spelling", ["{}/01.wav", "{}/01", "{}/1", "C:\\old\\{}\\01.WAV", "/ann/bob/{}/01.flac"]
)
def test_a_file_may_be_named_from_anywhere(root, spelling):
    write(root / "labels.csv", table(*map(spelling.format, ("ann", "bob"))))
    assert heard(read_corpus(root)) == BOTH


def test_a_neighbours_rows_do_not_label_the_root(root):
    write_audio(root / "ann/02.wav")
    labels = write(root.parent / "t.csv", table("/x/ann/01.wav", "/x/bob/01.wav", "/x/bob/02.wav"))
    corpus = read_corpus(root / "ann", labels=labels)
    assert [u.audio.name for u in corpus.utterances] == ["01.wav"]
    assert left_out(corpus) == {"audio without labels": 1, "labels without audio": 2}


def test_speakers_and_words_in_a_workbook(root):
    book = openpyxl.Workbook()
    book.active.append(["File name", "Speaker", "Start (s)", "End (s)", "Phone", "Word"])
    for name, speaker in (("ann/01.wav", "cy"), ("bob/01.wav", "di")):
        for a, b, label in reversed(PHONES):
            book.active.append([name, speaker, a, b, label, "see" * (label != "sil")])
    book.save(root.parent / "labels.xlsx")
    words = [(0.1, 0.4, "see")]
    corpus = read_corpus(root, labels=root.parent / "labels.xlsx")
    assert heard(corpus) == [("cy", see(), words), ("di", see(), words)]


def test_the_aligners_csv_has_silence_in_its_gaps(root):
    for name in ("ann", "bob"):
        rows = ["0.1,0.4,see,words", "0.1,0.25,S,phones", "0.25,0.4,IY1,phones"]
        text = "Begin,End,Label,Type,Speaker\n" + "".join(f"{row},{name}\n" for row in rows)
        write(root / name / "01.csv", text)
    expected = [*see(), (0.4, 0.5, "sil")], [(0.1, 0.4, "see")]
    assert heard(read_corpus(root)) == [("ann", *expected), ("bob", *expected)]


def test_praats_table_has_tiers(root):
    rows = "".join(f"{a}\tseg\t{x}\t{b}\n" for a, b, x in PHONES)
    write(root / "ann/01.Table", "tmin\ttier\ttext\ttmax\n0\tnote\thm\t0.3\n" + rows)
    assert heard(read_corpus(root, tier="seg")) == BOTH[:1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("01.wav"), "with its folders, as in ann/01.wav"),
        (table("ann/01", ""), "line 5, names no file"),
        (table("ann/01", header="file,start,end,sound"), "needs start, end and phone"),
        (table("ann/01").replace("0.25,S", "0:25,S"), "line 3, has the times"),
        (table("ann/01").replace(",S", ",#NAME?"), "took it for a formula"),
        ("file,start,end,label\nann/01,0,0.4,something", "word-level table"),
    ],
)
def test_doubtful_tables_are_refused(root, text, message):
    write(root / "labels.csv", text)
    with pytest.raises(UserError, match=message):
        read_corpus(root)


def test_a_speaker_in_two_cases_is_one(root):
    header = "file,speaker,start,end,phone"
    write(root / "t.csv", table("ann/01,cy", header=header).replace("cy,0.25", "Cy,0.25"))
    assert heard(read_corpus(root)) == [("cy", see(), [])]


def test_tables_of_one_recordings_words_are_refused(root):
    write(root / "ann/01.csv", "start,end,label\n0,0.4,something")
    with pytest.raises(UserError, match="word-level table"):
        read_corpus(root)


def test_speakers_and_channels_are_headed_as_in_the_speaker_table(tmp_path):
    write_audio(tmp_path / "call.wav", channels=2)
    header = "file,Participant ID,Channel,Exclude,start,end,phone"
    write(tmp_path / "t.csv", table("call,ann,2,no", "call,bob,left,", header=header))
    corpus = read_corpus(tmp_path)
    assert heard(corpus) == BOTH and [u.channel for u in corpus.utterances] == [1, 0]
    for second, message in (
        ("bob,1,yes", "is marked as excluded"),
        ("ann,1,", "has another channel"),
    ):
        write(tmp_path / "t.csv", table("call,ann,2,no", f"call,{second}", header=header))
        with pytest.raises(UserError, match=f"line 5, {message}"):
            read_corpus(tmp_path)
