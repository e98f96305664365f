import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.data.classes import Classes
from phonecnn.errors import UserError
from phonecnn.phonetics.classes import Phone, describe
from phonecnn.phonetics.phone_table import read_phone_table
from tests.corpus.trees import write, write_utterances

SAMPA = ["S", "s", "@", "2:", "sil"]
SH = Phone("consonant", "fricatives", "fricative", "postalveolar", "voiceless")
SCHWA = Phone("vowel", "vowels", voicing="voiced", height="mid", backness="central")


def changed(tmp_path, text, phone_set="other", labels=SAMPA, encoding="utf-8"):
    return read_phone_table(write(tmp_path / "phones.csv", text, encoding), phone_set, labels)[0]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("phone,ipa\nS,ʃ\n@,ə\n", "utf-8"),
        ("Our phones;;\r\n\r\nPhone;IPA;\r\nS;[ʃ];\r\n'@;/ə/;\r\n;;\r\n", "utf-8-sig"),
        (
            "phone\tManner\tPlace\tVoicing\tHeight\tBackness\n"
            "S\tFricatives\tpost-alveolar\tFALSE\t-\tNA\n@\tvowel\t\t\tClose mid\tcentral\n",
            "utf-16",
        ),
    ],
)
def test_a_table_describes_another_set_however_it_is_saved(tmp_path, text, encoding):
    assert changed(tmp_path, text, encoding=encoding) == {"S": SH, "@": SCHWA}


def test_an_empty_cell_keeps_the_built_in_class(tmp_path):
    text = "phone,manner,backness\nAH1,,back\nDX,stop,\nR,,\n"
    found = changed(tmp_path, text, "arpabet", ["ah", "dx", "r"])
    assert found == {"ah": describe("ao", "arpabet"), "dx": describe("d", "arpabet")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("phone,manner\nS,fricitive\n", "line 2: manner is 'fricitive'. Write one of: plosive"),
        ("phone,manner,height\nS,fricative,high\n", "line 2, mixes"),
        ("phone,manner,broad_class\nS,fricative,plosives\n", "not among the plosives"),
        ("phone,voicing\nS,voiced\n", "vowel or a consonant"),
        ("phone,ipa\nS,sh\n", "not one sound"),
        ("phone,ipa\nS,ʃ\nS,s\n", "lines 2 and 3 disagree"),
        ("phone,ipa\n,ʃ\n", "names no phone"),
        ("phone,ipa\nsh,ʃ\n", "No phone in"),
        ("phone,maner\nS,fricative\n", "none of the columns"),
        ("phone,ipa\n", "no rows"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        changed(tmp_path, text)


def test_the_classes_reach_the_analyses_and_the_fingerprint(tmp_path):
    phones = [(0.0, 0.1, "S"), (0.1, 0.2, "@"), (0.2, 0.3, "y")]
    root = write_utterances(tmp_path / "corpus", "ann/1", tiers=[("phones", phones)])

    def read(text):
        return read_corpus(root, phones=write(tmp_path / "phones.csv", text))

    corpus = read("phone,ipa,remark\nS,ʃ,\n@,ə,\nZ,ʒ,rare\n")
    classes = Classes.found_in(["S", "@", "y"], corpus.phone_set, False, corpus.phone_table)
    assert classes.phones == {"S": SH, "@": SCHWA, "y": None}
    for note in ("no phonetic class: y.", "the corpus lacks: Z.", "not read: remark."):
        assert note in " ".join(corpus.notes)
    assert read("phone;ipa\n@;ə\nS;ʃ\n").fingerprint == corpus.fingerprint
    assert read("phone,ipa\nS,s\n@,ə\n").fingerprint != corpus.fingerprint
