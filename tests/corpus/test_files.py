"""What copying between systems, and earlier runs, leave in a folder."""

import os
import shutil
import sys

import pytest
import soundfile

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.trees import (
    PHONES,
    content,
    left_out,
    phn,
    textgrid,
    write,
    write_audio,
    write_utterances,
)


@pytest.fixture
def root(tmp_path):
    return write_utterances(tmp_path / "corpus", "zoé/x", "zoé/y", "bob/x")


def copy(root, source, target):
    for extension in (".wav", ".TextGrid"):
        shutil.copy(root / f"{source}{extension}", root / f"{target}{extension}")


def system_litter(root):
    for name in ("bob/._x.wav", "bob/._x.TextGrid", ".DS_Store", "Thumbs.db", "bob/x.wav:Zone.Id"):
        write(root / name.replace(":", "\uf03a"), "\0\5\26\7")
    for folder in ("__MACOSX", "$RECYCLE.BIN", ".Trashes"):
        write_utterances(root / folder, "cy/x")


def links(root):
    (root / "bob/loop").symlink_to(root)
    (root / "bob/up").symlink_to(root.parent)
    write_utterances(root.parent, "neighbour/x")
    (root / "alias").symlink_to(root / "bob")
    (root / "self").symlink_to(root / "self")
    (root / "gone.wav").symlink_to(root / "nowhere")
    (root / "zoé").rename(root.parent / "disk")
    (root / "zoé").symlink_to(root.parent / "disk")


def earlier_run(root):
    write_utterances(root / "outputs/run/audio", "x")
    write(root / "outputs/run/config.yaml", "")
    write(root / "outputs/run/splits.json", "")


CHANGES = {
    "litter": system_litter,
    "links": links,
    "earlier run": earlier_run,
    "NFD": lambda root: (root / "zoé").rename(root / "zoe\u0301"),
    "extension": lambda root: (root / "bob/x.wav").rename(root / "bob/x.WAV"),
    "download": lambda root: copy(root, "bob/x", "bob/x (1)"),
    "Windows": lambda root: copy(root, "bob/x", "bob/x - Copy (2)"),
    "Finder": lambda root: copy(root, "bob/x", "bob/x copy 2"),
    "folder": lambda root: shutil.copytree(root / "bob", root / "bob - Copy"),
    "backup": lambda root: shutil.copytree(root / "bob", root / "bob_backup"),
    "renamed": lambda root: shutil.copytree(root / "bob", root / "robert"),
    "nested": lambda root: shutil.copytree(root / "bob", root / "data/bob"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_corpus_stays_the_same(root, change):
    clean = read_corpus(root)
    CHANGES[change](root)
    untidy = read_corpus(root)
    assert content(untidy) == content(clean) and untidy.fingerprint == clean.fingerprint


def test_a_numbered_name_with_other_audio_is_no_copy(root):
    assert len(read_corpus(write_utterances(root, "bob/x (1)")).utterances) == 4


def test_new_files_in_a_copied_folder_are_the_same_speaker(root):
    shutil.copytree(root / "bob", root / "bob (1)")
    corpus = read_corpus(write_utterances(root, "bob (1)/z"))
    assert corpus.speakers == ["bob", "zoé"] and len(corpus.utterances) == 4
    assert left_out(corpus) == {"copies of another recording": 1}


def test_a_copy_with_other_labels_is_refused(root):
    copy(root, "bob/x", "bob/x (1)")
    write(root / "bob/x (1).TextGrid", textgrid([("phones", PHONES[1:])]))
    with pytest.raises(UserError, match=r"x \(1\)\.wav is a copy.*labels differ"):
        read_corpus(root)


@pytest.mark.parametrize("kind", ["wav", "flac"])
def test_a_stray_recording_under_two_speakers_is_left_out(root, kind):
    clean = read_corpus(write_utterances(root, "bob/y"))
    write_utterances(root, "bob/z", "zoé/w")
    samples, rate = soundfile.read(root / "bob/z.wav", dtype="int16")
    (root / "zoé/w.wav").unlink()
    soundfile.write(root / f"zoé/w.{kind}", samples, rate)
    corpus = read_corpus(root)
    assert content(corpus) == content(clean)
    assert left_out(corpus) == {"filed under several speakers": 2}


def test_a_renamed_copy_of_a_speaker_is_the_same_person_with_its_new_files(root):
    for name in ("zoe", "zoe2"):
        shutil.copytree(root / "zoé", root / name)
    corpus = read_corpus(write_utterances(root, "zoe/new", "zoé/newer"))
    assert [u.speaker for u in corpus.utterances] == ["bob", *["zoe"] * 4]
    assert left_out(corpus) == {"copies of another recording": 4}


def test_a_corpus_made_of_repeats_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"x\.wav are the same audio.*fewer than two"):
        read_corpus(write_utterances(tmp_path, "ann/x", "bob/x", "cy/x", seed=0))


def test_the_same_audio_under_two_speakers_with_other_labels_is_refused(root):
    copy(root, "bob/x", "zoé/z")
    write(root / "zoé/z.TextGrid", textgrid([("phones", PHONES[1:])]))
    with pytest.raises(UserError, match="same audio with different labels"):
        read_corpus(root)


def test_two_speakers_may_have_their_own_turns_in_copies_of_one_recording(tmp_path):
    for name, turn in (("ann", PHONES[:2]), ("bob", PHONES[2:])):
        write_audio(tmp_path / name / "x.wav", seed=0)
        write(tmp_path / name / "x.phn", phn(turn))
    assert read_corpus(tmp_path).speakers == ["ann", "bob"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_in_an_old_encoding(root):
    corpus = read_corpus(write_utterances(root, os.fsdecode(b"ren\xe9e/x")))
    assert corpus.speakers == ["bob", "ren\\xe9e", "zoé"]
