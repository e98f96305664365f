import numpy as np
import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.sounds import save, sentence
from tests.corpus.trees import ctm, phn, textgrid, write

WRITERS = {
    "ctm": lambda name, rows, _: ctm(name, rows),
    "txt": lambda name, rows, _: "".join(f"{a:.6f}\t{b:.6f}\t{x}\n" for a, b, x in rows),
    "phn": lambda name, rows, _: phn(rows),
    "TextGrid": lambda name, rows, seconds: textgrid([("phones", rows)], end=seconds),
}


def corpus(root, kind, relabel, phones=60, sound=np.copy):
    for seed, who in enumerate(("ann", "bob", "cy")):
        wave, rows = sentence(seed, phones)
        save(root / who / f"{who}1.wav", sound(wave))
        text = WRITERS[kind](f"{who}1", relabel(rows, who), len(wave) / 16000)
        write(root / who / f"{who}1.{kind}", text)
    return root


def scaled(factor, only=None):
    def relabel(rows, who):
        own = factor if only in (None, who) else 1
        return [(start / own, end / own, label) for start, end, label in rows]

    return relabel


def steady(wave):
    return np.random.default_rng(len(wave)).normal(0, 0.1, len(wave))


@pytest.mark.parametrize(
    ("kind", "factor"), [("ctm", 3), ("phn", 2), ("TextGrid", 2.756), ("phn", 48000 / 44100)]
)
def test_labels_that_fit_only_when_stretched_are_refused(tmp_path, kind, factor):
    with pytest.raises(UserError, match=f"multiplied by {factor:.3g}.*--frame-shift"):
        read_corpus(corpus(tmp_path, kind, scaled(factor)))


def test_one_speakers_wrong_scale_is_found(tmp_path):
    with pytest.raises(UserError, match=r"1 of the 3 .*\n- bob/bob1"):
        read_corpus(corpus(tmp_path, "phn", scaled(2, only="bob")))


@pytest.mark.parametrize(("phones", "sound"), [(6, np.copy), (10, np.copy), (60, steady)])
@pytest.mark.parametrize("kind", ["ctm", "txt"])
def test_a_common_factor_is_refused_where_one_file_cannot_tell(tmp_path, kind, phones, sound):
    with pytest.raises(UserError, match=r"cover 1/3 of the time|multiplied by 3"):
        read_corpus(corpus(tmp_path, kind, scaled(3), phones, sound))


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("share", [1 / 3, 1 / 2, 0.8])
def test_an_honest_first_part_is_read(tmp_path, kind, share):
    def first_part(rows, _):
        return [row for row in rows if row[1] <= share * rows[-1][1]]

    found = read_corpus(corpus(tmp_path, kind, first_part))
    assert len(found.utterances[0].intervals) == len(first_part(sentence(0)[1], None))


def test_a_few_chosen_phones_are_read(tmp_path):
    def early_vowels(rows, _):
        return [row for row in rows if row[2] in ("aa", "iy", "m") and row[1] < rows[-1][1] / 2]

    assert len(read_corpus(corpus(tmp_path, "ctm", early_vowels, phones=200)).utterances) == 3


@pytest.mark.parametrize("share", [0.5, 0.9, 1.5])
def test_a_textgrid_for_another_length_is_refused(tmp_path, share):
    wave, rows = sentence(0)
    corpus(tmp_path, "TextGrid", scaled(1))
    text = textgrid([("phones", rows[:5])], end=share * len(wave) / 16000)
    write(tmp_path / "ann" / "ann1.TextGrid", text)
    with pytest.raises(UserError, match=r"ann1\.TextGrid is for a recording of"):
        read_corpus(tmp_path)


def test_a_textgrid_may_end_where_the_speech_does(tmp_path):
    corpus(tmp_path, "TextGrid", scaled(1), sound=lambda wave: np.pad(wave, (0, 2 * len(wave))))
    assert len(read_corpus(tmp_path).utterances) == 3
