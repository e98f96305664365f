from collections import Counter

import numpy as np
import pytest
import soundfile

from phonecnn.corpus.keywords.fields import COMMANDS
from phonecnn.corpus.keywords.reading import label_of, read_clips
from phonecnn.corpus.keywords.silence import overlap_groups
from phonecnn.corpus.keywords.task import choose_clips
from phonecnn.corpus.records import Splits
from phonecnn.errors import UserError
from tests.corpus.trees import write_audio
from tests.keywords import clips

SPLITS = Splits(("ann", "bob", "cat"), ("dan",), ("eve",), "")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = clips(tmp_path_factory.mktemp("clips"), words=(*COMMANDS, "bed", "tree"))
    write_audio(root / "_background_noise_" / "tap.wav", seconds=4)
    write_audio(root / "_silence_" / "1.wav")
    return read_clips(root)


def counts(corpus, speakers=SPLITS.train):
    return Counter(label_of(clip) for clip in corpus.utterances if clip.speaker in speakers)


def test_ten_words_with_a_tenth_of_unknown_and_of_silence(folder):
    corpus = choose_clips(folder, SPLITS)
    assert counts(corpus) == dict.fromkeys([*COMMANDS, "_unknown_", "_silence_"], 3)
    assert counts(corpus, SPLITS.test) == dict.fromkeys([*COMMANDS, "_unknown_", "_silence_"], 1)
    assert not any(clip.id.startswith("_silence_") for clip in corpus.utterances)


def test_chosen_words_and_shares(folder):
    corpus = choose_clips(folder, SPLITS, ["Yes", "bed"], unknown_share=0.5, silence_share=0)
    assert counts(corpus) == {"yes": 3, "bed": 3, "_unknown_": 3}


@pytest.mark.parametrize("words", ["all", ["all"], ["yes", "no"]])
def test_all_the_words_have_no_further_class(tmp_path, words):
    write_audio(clips(tmp_path) / "_background_noise_" / "tap.wav", seconds=4)
    assert counts(choose_clips(read_clips(tmp_path), SPLITS, words)) == {"yes": 3, "no": 3}


@pytest.mark.parametrize(
    ("words", "message"), [([True, "up"], "in quotes"), (["yse"], "names yse"), ([], "a list")]
)
def test_bad_words(folder, words, message):
    with pytest.raises(UserError, match=message):
        choose_clips(folder, SPLITS, words)


def test_silence_clips_cut_from_one_recording_never_cross_splits(tmp_path):
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 0.1, 30 * 16000)
    starts = [base + step for base in range(0, 27 * 16000, 48000) for step in (0, 9000, 24000)]
    (clips(tmp_path) / "_silence_").mkdir()
    for start in starts:
        wave = rng.uniform(0.01, 1) * noise[start : start + 16000]
        soundfile.write(tmp_path / "_silence_" / f"{start}.wav", wave, 16000)
    corpus = choose_clips(read_clips(tmp_path), SPLITS)
    heard = {
        split: {
            int(clip.audio.stem) // 48000
            for clip in corpus.utterances
            if label_of(clip) == "_silence_" and clip.speaker in speakers
        }
        for split, speakers in SPLITS.by_name().items()
    }
    assert [len(each) for each in heard.values()] == [5, 2, 2]
    assert set.union(*heard.values()) == set(range(9))
    assert corpus.speakers == ["ann", "bob", "cat", "dan", "eve"]


def test_separate_rumbles_and_zeros_do_not_overlap():
    rumble = np.random.default_rng(0).normal(size=(4, 16000)).cumsum(1)
    groups = overlap_groups([*rumble, np.zeros(16000), rumble[0, 9000:]])
    assert groups.tolist() == [0, 1, 2, 3, 4, 0]
