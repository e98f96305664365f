from collections import Counter

import pytest

from phonecnn.phonetics.folding import ARPABET_48, judge_phone_set, scoring_label, training_label

TIMIT = """aa ae ah ao aw ax ax-h axr ay b bcl ch d dcl dh dx eh el em en eng epi er ey f g gcl h#
hh hv ih ix iy jh k kcl l m n ng nx ow oy p pau pcl q r s sh t tcl th uh uw ux v w y z zh"""


def test_61_labels_fold_to_48_and_39():
    assert len(TIMIT.split()) == 61
    training = {training_label(label, "arpabet") for label in TIMIT.split()} - {None}
    assert training == ARPABET_48 and len(training) == 48
    assert len({scoring_label(label, "arpabet") for label in training}) == 39


@pytest.mark.parametrize(
    "row",
    [
        *("AH0 ah ah", "AH1 ah ah", "ah ah ah", "ax-h ax ah", "axr er er", "em m m", "eng ng ng"),
        *("hv hh hh", "nx n n", "ux uw uw", "gcl vcl sil", "kcl cl sil", "h# sil sil"),
        *("pau sil sil", "sp sil sil", "epi epi sil", "AO2 ao aa", "ix ix ih", "el el l"),
        *("en en n", "ZH zh sh"),
    ],
)
def test_arpabet_folds(row):
    label, training, scoring = row.split()
    assert training_label(label, "arpabet") == training
    assert scoring_label(training, "arpabet") == scoring


def test_other_sets_keep_their_labels():
    for label in ("S", "s", "a1", "q", "ao", "AH0"):
        assert scoring_label(training_label(label, "other"), "other") == label
    assert [training_label(label, "other") for label in ("", "sp", "spn")] == ["sil", "sil", None]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (TIMIT, "arpabet"),
        ("B AA1 B IY0 R IH1 PT DH AH0 L EH1 JH ER0", "arpabet"),
        ("AA1 IY0 sil spn", "arpabet"),
        ("S s Z z f v T D", "other"),
        ("S s t n d @ I aU OY m l", "other"),
        ("sh zh ch ao er eng a1 i2 u3 b p m", "other"),
        ("a i u e o k s sh ch N cl pau", "other"),
        ("m ə r i l d θ aw ow", "ipa"),
    ],
)
def test_the_phone_set_is_judged_from_the_whole_inventory(labels, expected):
    assert judge_phone_set(Counter(labels.split())) == expected
