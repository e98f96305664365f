import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.trees import htk, left_out, write, write_audio


def lay_out(root, audio, labels, speakers=("ann", "bob")):
    """Label each recording with its speaker's name, which shows a wrong pairing."""
    for speaker in speakers:
        for number in "12":
            if audio:
                write_audio(root / audio.format(s=speaker, n=number))
            if labels:
                write(root / labels.format(s=speaker, n=number), htk([(0, 0.3, speaker)]))
    return root


def pairs(corpus):
    return [(u.speaker.lower(), u.intervals[0].label) for u in corpus.utterances]


RIGHT = [("ann", "ann")] * 2 + [("bob", "bob")] * 2


@pytest.mark.parametrize(
    ("audio", "labels"),
    [
        ("audio/{s}/{n}.wav", "aligned/{s}/{n}.lab"),
        ("{s}/wav/a{n}.wav", "{s}/lab/A{n}.LAB"),
        ("{s}/{n}.wav", "out/mfa/{s}/{n}.lab"),
        ("corpus/{s}/{s}{n}.wav", "labels/{s}{n}.lab"),
        ("{s}/{n}.WAV.wav", "{s}/{n}.WAV.lab"),
        ("{s}/{n}.wav", "{s}/{n}_phones.lab"),
        ("{s}/e\u0301{n}.wav", "{s}/\u00c9{n}.lab"),
    ],
)
def test_layouts(tmp_path, audio, labels):
    corpus = read_corpus(lay_out(tmp_path, audio, labels))
    assert pairs(corpus) == RIGHT and not corpus.left_out


def test_labels_that_lie_elsewhere(tmp_path):
    lay_out(tmp_path, "in/{s}/{n}.wav", "out/{s}/{n}.lab")
    assert pairs(read_corpus(tmp_path / "in", labels=tmp_path / "out")) == RIGHT


@pytest.mark.parametrize("trees", [("", ""), ("wav/", "lab/")])
def test_files_with_no_partner_are_counted_and_never_paired(tmp_path, trees):
    audio, labels = trees[0] + "{s}/{n}.wav", trees[1] + "{s}/{n}.lab"
    lay_out(tmp_path, audio, labels)
    lay_out(tmp_path, audio, None, ["cy"])
    lay_out(tmp_path, None, labels, ["di"])
    corpus = read_corpus(tmp_path)
    assert pairs(corpus) == RIGHT
    assert left_out(corpus) == {"audio without labels": 2, "labels without audio": 2}
    lay_out(tmp_path, audio, None, ["ed"])
    assert pairs(read_corpus(tmp_path)) == RIGHT


def test_two_candidates_are_refused(tmp_path):
    lay_out(tmp_path, "wav/{s}/{n}.wav", "first/{s}/{n}.lab")
    lay_out(tmp_path, None, "second/{s}/{n}.lab")
    with pytest.raises(UserError, match=r"could both be the labels.*data\.labels"):
        read_corpus(tmp_path)


def test_names_that_do_not_match_are_shown(tmp_path):
    with pytest.raises(UserError, match=r"ann/1\.wav.*'x1'"):
        read_corpus(lay_out(tmp_path, "{s}/{n}.wav", "{s}/x{n}.lab"))


def test_case_counts_where_it_tells_files_apart(tmp_path):
    for name in "sS":
        write_audio(tmp_path / f"wav/{name}.wav")
        write(tmp_path / f"lab/{name}.lab", htk([(0, 0.3, name)]))
    if len(list(tmp_path.glob("wav/*"))) == 1:
        pytest.skip("this file system ignores case")
    found = read_corpus(tmp_path, speaker_pattern="wav").utterances
    assert [(u.audio.stem, u.intervals[0].label) for u in found] == [("S", "S"), ("s", "s")]
