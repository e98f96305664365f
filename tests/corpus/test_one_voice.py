"""What the labels and the sound say about who is who."""

from itertools import product

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.trees import PHONES, left_out, textgrid, write, write_utterances

PEOPLE = ("ann", "bob", "cyd")
WORDS = {"moon": "M UW N", "seat": "S IY T", "lark": "L AA K"}


def say(root, name, phones):
    rows = [(0.1 * i, 0.1 * (i + 1), label) for i, label in enumerate(["sil", *phones, "sil"])]
    write_utterances(root, name, tiers=[("phones", rows)])


def word_list(root, layout):
    for (number, who), (item, word) in product(enumerate(PEOPLE, 1), enumerate(WORDS, 1)):
        say(root, layout.format(who=who, number=number, word=word, item=item), WORDS[word].split())
    return root


@pytest.mark.parametrize(
    "layout",
    [
        "{word}/{who}",
        "{word}/{number}",
        "{word}/{word}_{who}",
        "s0{item}/{who}",
        "{word}_{number}",
        "s0{item}_{who}",
    ],
)
def test_a_name_whose_files_all_say_the_same_is_no_speaker(tmp_path, layout):
    with pytest.raises(UserError, match=r"may be a word or a sentence.*data\.speaker_pattern"):
        read_corpus(word_list(tmp_path, layout))


@pytest.mark.parametrize(
    "layout",
    [
        "{who}/{word}",
        "{who}/{item}",
        "{who}/s0{item}",
        "{who}/{word}_1",
        "{who}/{word}_{who}",
        "{who}/{who}_s0{item}",
        "{who}_{item}",
    ],
)
def test_people_who_all_say_the_same_words_need_no_option(tmp_path, layout):
    assert read_corpus(word_list(tmp_path, layout)).speakers == list(PEOPLE)


def test_names_that_recur_over_free_speech_are_refused(tmp_path):
    for (place, who), vowel in zip(product(("york", "hull"), PEOPLE), "aeiouy", strict=True):
        say(tmp_path, f"{place}/{who}", ["t", vowel, "k"])
    with pytest.raises(UserError, match="could be 'hull' or 'ann', which recurs"):
        read_corpus(tmp_path)
    assert read_corpus(tmp_path, speaker_pattern=r"/(\w+)").speakers == list(PEOPLE)


COPIES = {
    "louder": lambda path, wave: soundfile.write(f"{path}.wav", (3 * wave).clip(-1, 1), 16000),
    "MP3": lambda path, wave: soundfile.write(f"{path}.mp3", wave, 16000),
    "8 kHz": lambda path, wave: soundfile.write(f"{path}.flac", resample_poly(wave, 1, 2), 8000),
    "inverted and late": lambda path, wave: soundfile.write(
        f"{path}.wav", np.r_[np.zeros(90), -wave], 16000
    ),
}


@pytest.mark.parametrize("others", [1, 12])
@pytest.mark.parametrize("kind", COPIES)
def test_an_altered_copy_of_a_speaker_is_that_speaker(tmp_path, kind, others):
    """Everyone has the same labels, so that only the sound tells."""
    people = ["ann", *(f"voice{number:02d}" for number in range(others))]
    write_utterances(tmp_path, *(f"{who}/{take}" for who in people for take in (1, 2)))
    moved = [(start + 0.004, end + 0.004, label) for start, end, label in PHONES]
    for take in (1, 2):
        write(tmp_path / f"zoe/{take}.TextGrid", textgrid([("phones", moved)]))
        COPIES[kind](tmp_path / f"zoe/{take}", soundfile.read(tmp_path / f"ann/{take}.wav")[0])
    corpus = read_corpus(tmp_path)
    assert corpus.speakers == people
    assert left_out(corpus) == {"copies of another recording": 2}


def test_initials_that_recur_over_free_speech_are_refused(tmp_path):
    for name, vowel in zip(("york/JS", "york/MK", "hull/JS", "hull/MK"), "aeio", strict=True):
        say(tmp_path, name, ["t", vowel, "k"])
    with pytest.raises(UserError, match="which recurs"):
        read_corpus(tmp_path)
