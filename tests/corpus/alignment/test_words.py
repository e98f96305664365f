import pytest

from phonecnn.corpus.alignment.dictionary import load_dictionary
from phonecnn.corpus.alignment.numerals import readings
from phonecnn.corpus.alignment.words import words_of
from phonecnn.errors import UserError
from tests.corpus.trees import write


def texts(transcript, dictionary=None):
    words = words_of(transcript, dictionary or load_dictionary())
    return " ".join(word.text if word.known else f"?{word.text}" for word in words)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("“Don’t,” she said—‘NEVER again!’", "don't she said never again"),
        ("'Cause' and 'em; the dogs' bowls...gone", "cause and 'em the dogs' bowls gone"),
        ("A green-eyed cat -- and/or a dog.It ran", "a green eyed cat and or a dog it ran"),
        ("Mr. Smith, 7 a.m., U.S.A. (a.)", "mr smith 7 a.m u.s.a a"),
        ("the café’s naïve ﬁsh\u00a0&\tchips", "the café's naïve fish & chips"),
        ("one,two: 1,200 on the 21st, 1984.", "one two 1,200 on the 21st 1984"),
        ("$5 or 3.5% at 10:30", "?$5 or ?3.5% at ?10:30"),
        ("a [loud laugh] <sil> zorblat-like 猫", "a ?[loud laugh] ?zorblat like ?猫"),
        ("* — ... _so_ - ", "so"),
    ],
)
def test_transcripts_as_people_write_them(written, expected):
    assert texts(written) == expected


@pytest.mark.parametrize(
    ("numeral", "reading"),
    [
        ("0", "zero"),
        ("42", "forty two"),
        ("105", "a hundred and five"),
        ("1905", "nineteen oh five"),
        ("1984", "nineteen eighty four"),
        ("2010", "two thousand and ten"),
        ("007", "oh oh seven"),
        ("2,000,300", "two million three hundred"),
        ("20th", "twentieth"),
        ("32nd", "thirty second"),
    ],
)
def test_numerals(numeral, reading):
    assert reading in readings(numeral)


def test_a_possessive_follows_its_stem():
    words = words_of("a's b's c's", {"a": ("K AE T",), "b": ("D AO G",), "c": ("F IH SH",)})
    assert [word.pronunciations for word in words] == [
        ("K AE T S",),
        ("D AO G Z",),
        ("F IH SH IH Z",),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "zorblat Z AO R B\nthe DH IY\n",
        "\ufeff;;; ours\r\nZORBLAT  Z AO1 R B # a name\r\n\r\nTHE(2)  DH IY0\r\n",
        "zorblat\t0.99\t0.1\t1.0\t1.0\tZ AO1 R B\n<unk>\tspn\nthe\t1\tDH IY\n",
        'Word;Phones\n"Zorblat";"z ao r b"\n;\nthe;dh iy\n',
    ],
)
def test_the_users_dictionary_adds_and_overrules(tmp_path, text):
    words = words_of("the Zorblat is", load_dictionary(write(tmp_path / "words.txt", text)))
    assert [word.pronunciations for word in words] == [("DH IY",), ("Z AO R B",), ("IH Z",)]
    assert texts("zorblat") == "?zorblat"


@pytest.mark.parametrize("line", ["zorblat", "zorblat z ɔ r", "new york N UW"])
def test_a_bad_line_of_the_dictionary_is_named(tmp_path, line):
    with pytest.raises(UserError, match="line 2"):
        load_dictionary(write(tmp_path / "words.txt", f"a AH\n{line}\n"))
