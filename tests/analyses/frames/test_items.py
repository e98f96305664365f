from pathlib import Path
from urllib.parse import unquote

from hypothesis import given
from hypothesis import strategies as st

from phonecnn.analyses.frames.items import items_of
from phonecnn.analyses.frames.names import as_field, file_names, recording_names
from phonecnn.corpus.records import Interval, Utterance


def items(text, kind):
    """Each label lasts one sample, and a dash is a gap."""
    intervals = [Interval(i, i + 1, x) for i, x in enumerate(text.split()) if x != "-"]
    return items_of(intervals, {"sil", "cl", "vcl"}, kind)


def test_a_triphone_spans_three_phones_and_no_silence_or_gap():
    assert items("sil s ih n sil m iy - l ow z", "triphone") == [
        (1, 4, "ih", "s", "n"),
        (8, 11, "ow", "l", "z"),
    ]


def test_a_phoneme_item_is_the_phone_alone():
    assert items("s ih - n sil", "phoneme") == [
        (0, 1, "s", "sil", "ih"),
        (1, 2, "ih", "s", "sil"),
        (3, 4, "n", "sil", "sil"),
    ]


def test_a_closure_joins_its_release_and_is_otherwise_a_pause():
    assert items("ah cl t iy vcl m aa", "triphone") == [(0, 4, "t", "ah", "iy")]


@given(st.text(min_size=1))
def test_any_label_is_one_field_and_can_be_read_back(text):
    field = as_field(text)
    assert field.split() == [field] and '"' not in field and unquote(field) == text


def test_ipa_stays_as_it_is():
    assert as_field("t͡ʃʰː") == "t͡ʃʰː"


def test_names_stay_apart_on_any_file_system():
    names = file_names(["a", "A", "a~2", "\u00e9", "e\u0301", "../x", "ʃ" * 200, "ʃ" * 201])
    assert names[:6] == ["a", "A~2", "a~2~2", "\u00e9", "e\u0301~2", "%2E.%2Fx"]
    assert names[6:] == ["ʃ" * 100, "ʃ" * 100 + "~2"]


def test_recordings_keep_their_files_names_unless_two_clash():
    def named(*ids):
        return recording_names([Utterance(x, "", Path(f"{x}.wav"), 1, ()) for x in ids])

    assert named("19/19-198-0", "26/26-495-0") == ["19-198-0", "26-495-0"]
    assert named("ann/sa1", "bo/SA1", "bo/sx2") == ["ann_sa1", "bo_SA1", "bo_sx2"]
