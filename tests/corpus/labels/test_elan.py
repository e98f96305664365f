import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.trees import (
    heard,
    left_out,
    see,
    write,
    write_audio,
)

SLOTS = {"a": 0, "b": 100, "c": 250, "d": 400, "e": None, "f": 500}


def tier(name, who, *annotations):
    """An annotation is (first slot, last slot, text), or (parent's id, text)."""
    text = ""
    for index, (*place, value) in enumerate(annotations):
        kind, keys = "ALIGNABLE", ("TIME_SLOT_REF1", "TIME_SLOT_REF2")
        if len(place) == 1:
            kind, keys = "REF", ("ANNOTATION_REF",)
        links = " ".join(f'{key}="{each}"' for key, each in zip(keys, place, strict=True))
        text += (
            f'<ANNOTATION><{kind}_ANNOTATION ANNOTATION_ID="{name}{index}" {links}>'
            f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></{kind}_ANNOTATION></ANNOTATION>"
        )
    return f'<TIER TIER_ID="{name}" PARTICIPANT="{who}">{text}</TIER>'


def read(root, *tiers, origin=0):
    media = f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/my%20talk.wav" TIME_ORIGIN="{origin}"/>'
    media += '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/film.mp4" TIME_ORIGIN="70"/>'
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="{name}" ' + ("/>" if ms is None else f'TIME_VALUE="{ms}"/>')
        for name, ms in SLOTS.items()
    )
    body = f"<HEADER>{media}</HEADER><TIME_ORDER>{slots}</TIME_ORDER>{''.join(tiers)}"
    write(root / "my talk.eaf", f"<ANNOTATION_DOCUMENT>{body}</ANNOTATION_DOCUMENT>")
    write_audio(root / "my talk.wav", seconds=2)
    return read_corpus(root)


SEE = ("a", "b", "sil"), ("b", "c", "S"), ("c", "d", "IY1")


def test_the_participant_speaks_from_the_recordings_offset(tmp_path):
    tiers = tier("A_phones", "Ann", *SEE), tier("A_words", "Ann", ("b", "d", "see"))
    corpus = read(tmp_path, *tiers, tier("B_phones", "Bob"), origin=1000)
    assert heard(corpus) == [("Ann", see(1), [(1.1, 1.4, "see")])]


def test_boundaries_that_nobody_set_are_not_invented(tmp_path):
    corpus = read(tmp_path, tier("phones", "Ann", *SEE, ("d", "e", "T"), ("e", "f", "S")))
    assert heard(corpus) == [("Ann", see(), [])] and sum(left_out(corpus).values()) == 1


def test_a_reference_tier_has_its_parents_times_unless_it_divides_them(tmp_path):
    parent = tier("x", "Ann", *((a, b, "?") for a, b, _ in SEE))
    child = tier("phones", "Ann", ("x0", "sil"), ("x1", "S"), ("x2", "IY1"))
    assert heard(read(tmp_path, child, parent)) == [("Ann", see(), [])]
    with pytest.raises(UserError, match="no times of their own"):
        read(tmp_path, parent, tier("phones", "Ann", ("x1", "S"), ("x1", "IY1")))
