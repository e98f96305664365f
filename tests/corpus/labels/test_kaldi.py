import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.trees import (
    PHONES,
    ctm,
    heard,
    see,
    write,
    write_audio,
)


@pytest.fixture
def root(tmp_path):
    """A talk with two speakers, and the lists that Kaldi has for it."""
    write_audio(tmp_path / "audio/tape.wav", seconds=3, channels=2)
    write(tmp_path / "data/wav.scp", "talk /old/disk/audio/tape.wav\n")
    write(tmp_path / "data/segments", "u1 talk 0.5 0.9\nu2 talk 1 1.4\nu3 talk 2 2.4\n")
    write(tmp_path / "data/utt2spk", "u1 ann\nu2 bob\nu3 ann\n")
    write(tmp_path / "exp/ali.1.ctm", ctm("u1") + ctm("u3"))
    write(tmp_path / "exp/ali.2.ctm", ctm("u2"))
    return tmp_path


TALK = [("ann", see(0.5) + see(2), []), ("bob", see(1), [])]


def test_segments_are_placed_in_their_recording_with_their_speakers(root):
    assert heard(read_corpus(root)) == TALK
    assert heard(read_corpus(root, labels=root / "exp/ali.2.ctm")) == TALK[1:]


def test_audio_that_was_cut_into_utterances_is_not_shifted(root):
    (root / "audio/tape.wav").unlink()
    for name in ("u1", "u2", "u3"):
        write_audio(root / f"audio/{name}.wav")
    assert [phones for _, phones, _ in heard(read_corpus(root))] == [see()] * 3


def test_the_pauses_of_two_segments_may_overlap(root):
    write(root / "data/segments", "u1 talk 0.5 0.9\nu2 talk 2 2.4\nu3 talk 0.85 1.25\n")
    assert heard(read_corpus(root))[0][1] == [*see(0.5), (0.9, 0.95, "sil"), *see(0.85)[1:]]


def test_numbers_are_named_by_phones_txt(root):
    numbered = [(a, b, number) for (a, b, _), number in zip(PHONES, "132", strict=True)]
    write(root / "exp/ali.1.ctm", ctm("u1", numbered) + ctm("u3", numbered))
    write(root / "exp/ali.2.ctm", ctm("u2", numbered))
    with pytest.raises(UserError, match=r"no phones\.txt names the number 1"):
        read_corpus(root)
    write(root / "lang/phones.txt", "<eps> 0\nSIL 1\nIY1_E 2\nS_B 3\n")
    assert heard(read_corpus(root)) == TALK
    write(root / "old/phones.txt", "<eps> 0\nSIL 1\nS_B 2\nIY1_E 3\n")
    with pytest.raises(UserError, match="disagree about 2"):
        read_corpus(root)
    (root / "lang/phones.txt").rename(root / "exp/phones.txt")
    assert heard(read_corpus(root)) == TALK


@pytest.mark.parametrize(
    ("command", "channel"),
    [
        ("/opt/sph2pipe -f wav -p -c 2 /x/tape.sph |", 1),
        ("flac -c -d -s 'my disk/tape.flac' | sox -t wav - -c 1 -t wav - |", None),
        ("sox tape.wav -t wav - remix 1 |", 0),
        ("sph2pipe -c2 tape.sph |", 1),
    ],
)
def test_a_command_that_only_converts_names_the_file_and_the_channel(root, command, channel):
    corpus = read_corpus(write(root / "data/wav.scp", f"talk {command}").parents[1])
    assert heard(corpus) == TALK and {u.channel for u in corpus.utterances} == {channel}


@pytest.mark.parametrize(
    "command",
    [
        "sox tape.wav -t wav - speed 0.9",
        "touch ran; cat tape.wav",
        "sox tape.wav - remix 2v1",
        "ffmpeg -i tape.wav -map_channel 0.0.1 -",
    ],
)
def test_any_other_command_is_neither_run_nor_trusted(root, command, monkeypatch):
    monkeypatch.chdir(root)
    write(root / "data/wav.scp", f"talk {command} |")
    with pytest.raises(UserError, match="no command is ever run"):
        read_corpus(root)
    assert not (root / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("data/segments", "u1 talk 0 1.2\nu2 talk 1.2 1.6\nu3 talk 1.7 2.9", "frame-shift"),
        ("exp/ali.2.ctm", ctm("u2", see(1)), "past the end of its segment"),
        ("exp/ali.3.ctm", ctm("u2"), "both label u2"),
        ("exp/ali.2.ctm", ctm("u2") + "u2 1 0.4", "line 4"),
    ],
)
def test_labels_that_do_not_fit_their_segments_are_refused(root, name, text, message):
    write(root / name, text)
    with pytest.raises(UserError, match=message):
        read_corpus(root)
