import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.phonetics.folding import PHONE_SETS, judge_phone_set, training_label
from tests.corpus.trees import left_out, write_utterances


@pytest.mark.parametrize("phone_set", PHONE_SETS)
def test_marks_of_silence_and_noise_are_no_phones(phone_set):
    silences = "silB silE <p:> <p> # < > !SIL <s> </s> {SL} SIL _ [pause] (sil) (.) sp1 + #h"
    noises = (
        "<usb> <nib> <<fp>> <<fs>uh> **** NSN SPN LAU <unk> oov [noise] [laughter] +NSN+ ++UM++ "
        "IVER IVER-LAUGH VOCNOISE NOISE LAUGH UNKNOWN {B_TRANS} <EXCLUDE-name> {NS} {LG} #0 "
        "[bracketed] [inaudible] (laughs) dummy xxx ???"
    )
    assert {training_label(label, phone_set) for label in silences.split()} == {"sil"}
    assert [x for x in (*noises.split(), "IVER y") if training_label(x, phone_set)] == []


def test_phones_that_look_like_marks_are_kept():
    for (
        label
    ) in r"{ } {: {I @ @U ? ?\ b_< <\ >\ |\ !\ [ts] (h) ns br lg lau q cl N aen a+1".split():  # noqa: SIM905
        assert training_label(label, "other") == label


def test_english_corpora_have_marks_and_remarks_of_their_own():
    expected = {
        **dict.fromkeys(("ns", "br", "lg", "cg", "ls", "lau", "SMK", "[NS]", "[hes]", "Z,err,s")),
        **dict.fromkeys(("ae+1", "aen", "ae+1n", "ae;", "EH1, AE1, s", "sil,AE,a"), "ae"),
        "R,R*,s": "r",
        "T,sil,d": "sil",
        "en": "en",
    }
    assert {label: training_label(label, "arpabet") for label in expected} == expected
    assert judge_phone_set(dict.fromkeys(expected, 1)) == "arpabet"


def test_tied_letters_without_a_class_are_still_ipa():
    assert judge_phone_set(dict.fromkeys(["ŋ͡w", "p͡t", "k͡f", "ɛ", "a"], 1)) == "ipa"


def test_tags_are_counted_and_are_no_words(tmp_path):
    phones = [(0, 0.1, "<p:>"), (0.1, 0.2, "k"), (0.2, 0.3, "O"), (0.3, 0.5, "<<fp>>")]
    words = [(0, 0.1, "<p:>"), (0.1, 0.3, "noise"), (0.3, 0.5, "<<fp>eh>")]
    write_utterances(tmp_path, "ann/1", "bob/1", tiers=[("phones", phones), ("words", words)])
    corpus = read_corpus(tmp_path)
    assert [each.label for each in corpus.utterances[0].intervals] == ["sil", "k", "O"]
    assert [each.label for each in corpus.utterances[0].words] == ["noise"]
    assert left_out(corpus) == {"marks of noise and other non-speech": 2}
    as_words = read_corpus(tmp_path, tier="words", phone_set="other", of_phones=False)
    assert [each.label for each in as_words.utterances[0].intervals] == ["sil", "noise", "sil"]
