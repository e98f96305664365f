"""What copying between systems, and earlier runs, leave in a folder."""

import os
import shutil
import sys

import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.trees import PHONES, content, left_out, textgrid, write, write_utterances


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


def test_one_recording_under_two_speakers_is_used_once(root):
    copy(root, "bob/x", "zoé/z")
    corpus = read_corpus(root)
    assert "bob/x.wav and zoé/z.wav" in corpus.notes[-1] and len(corpus.utterances) == 3


def test_a_corpus_made_of_repeats_is_kept_and_pointed_out(tmp_path):
    corpus = read_corpus(write_utterances(tmp_path, "ann/x", "bob/x", seed=0))
    assert corpus.speakers == ["ann", "bob"] and "under two speakers" in corpus.notes[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_in_an_old_encoding(root):
    corpus = read_corpus(write_utterances(root, os.fsdecode(b"ren\xe9e/x")))
    assert corpus.speakers == ["bob", "ren\\xe9e", "zoé"]
