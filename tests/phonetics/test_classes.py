import pytest

from phonecnn.phonetics.classes import BROAD_CLASSES, Phone, describe
from phonecnn.phonetics.folding import ARPABET_48


def test_every_training_label_has_the_classes_of_its_kind():
    phones = [describe(label, "arpabet") for label in ARPABET_48]
    assert {phone.broad_class for phone in phones} == {*BROAD_CLASSES, None}
    for phone in phones:
        assert bool(phone.height and phone.backness) == (phone.kind == "vowel")
        assert bool(phone.manner and phone.place) == (phone.kind == "consonant")
        assert bool(phone.voicing) == (phone.kind != "neither")


@pytest.mark.parametrize(
    ("score", "labels"),
    [(1, "iy ae p m f dh"), (4, "ax er t n s l"), (7, "uw aa sh ch k ng hh"), (None, "sil cl w")],
)
def test_front_back_scores(score, labels):
    assert {describe(label, "arpabet").front_back for label in labels.split()} == {score}


def test_voicing_tells_the_pairs_apart():
    for pair in ("p b", "t d", "k g", "f v", "th dh", "s z", "sh zh", "ch jh"):
        first, second = (describe(label, "arpabet") for label in pair.split())
        assert (first.voicing, second.voicing) == ("voiceless", "voiced")
        assert (first.place, first.manner) == (second.place, second.manner)


def test_unknown_labels_have_no_description():
    assert describe("pt", "arpabet") is None
    assert describe("y", "other") is None
    assert describe("sil", "other") == Phone("neither")
