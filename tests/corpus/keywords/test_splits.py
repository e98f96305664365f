from collections import Counter

import pytest

from phonecnn.corpus.keywords.reading import read_clips
from phonecnn.corpus.keywords.splits import hashed_split, split_clips
from phonecnn.data.clip_source import ClipSource
from phonecnn.errors import UserError
from tests.corpus.trees import write
from tests.keywords import clips


def with_lists(root, val="yes/bob_nohash_0.wav\n", test="no/eve_nohash_0.wav\n"):
    write(clips(root) / "validation_list.txt", val)
    write(root / "testing_list.txt", test)
    return root


LISTED = {"train": ("ann", "cat", "dan"), "val": ("bob",), "test": ("eve",)}


def test_lists_that_name_absent_files_and_a_relative_root(tmp_path, monkeypatch):
    val = "\ufeffyes\\bob_nohash_7.wav\r\nup/nobody_nohash_0.wav\r\n"
    with_lists(tmp_path / "x" / "inner", val, "./no/eve_nohash_0.wav\n\nbed/eve_nohash_1.wav")
    monkeypatch.chdir(tmp_path)
    for root in ("./x", "x/inner/", tmp_path / "x"):
        assert split_clips(read_clips(root)).by_name() == LISTED


def test_lists_that_share_a_speaker_are_refused(tmp_path):
    with pytest.raises(UserError, match="both name clips of bob"):
        split_clips(read_clips(with_lists(tmp_path, test="no/bob_nohash_0.wav")))


def test_other_lists_make_another_corpus(tmp_path):
    before, _, _ = ClipSource(str(with_lists(tmp_path))).open()
    after, _, _ = ClipSource(str(with_lists(tmp_path, test="no/ann_nohash_0.wav"))).open()
    assert before.fingerprint != after.fingerprint


def test_named_speakers_overrule_the_lists(tmp_path):
    folder = read_clips(with_lists(tmp_path))
    assert split_clips(folder, ["cat"], ["ann"]).test == ("ann",)
    without_validation = split_clips(folder, val_speakers=[])
    assert (without_validation.val, without_validation.test) == ((), ("eve",))


def test_the_hash_splits_many_speakers(tmp_path):
    people = [f"{number:08x}" for number in range(40)]
    splits = split_clips(read_clips(clips(tmp_path, people=people)))
    assert "hash" in splits.method and "not comparable" not in splits.method
    assert all(hashed_split(s) == name for name, own in splits.by_name().items() for s in own)
    shares = Counter(hashed_split(f"{number:08x}") for number in range(10_000))
    assert shares == pytest.approx({"train": 8000, "val": 1000, "test": 1000}, rel=0.1)


def test_an_empty_split_gives_a_seeded_one_that_says_so(tmp_path):
    people = [name for number in range(99) if hashed_split(name := f"p{number}") == "test"]
    splits = split_clips(read_clips(clips(tmp_path, people=people)))
    assert all(splits.by_name().values())
    assert sorted([*splits.train, *splits.val, *splits.test]) == sorted(people)
    assert "not comparable with published" in splits.method


@pytest.mark.slow
def test_the_hash_agrees_with_the_published_lists(real_speech):
    for name, split in (("validation", "val"), ("testing", "test")):
        lines = (real_speech / "speech-commands-v1-sample" / f"{name}_list.txt").read_text().split()
        assert {hashed_split(line.split("/")[1].split("_")[0]) for line in lines} == {split}
