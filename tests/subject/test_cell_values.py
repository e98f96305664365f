import numpy as np
import pytest

from phonecnn.errors import UserError
from phonecnn.subject.cell_values import cell_target, tidy_column


def read(texts, kind="", cases=None):
    return cell_target("x", kind, texts, cases or len(texts), "the tier 'x'")


@pytest.mark.parametrize("missing", [None, "", "NA", "n/a", "--undefined--", "NaN", "?", "#N/A"])
@pytest.mark.parametrize(
    "texts",
    [
        ["1.5", "-2", "30"],
        ["1,5", "−2", "30,0"],
        ["1.50", "-2.", "3e1"],
        ["1.5 dB", "-2dB", "30 db"],
    ],
)
def test_numbers_are_read_however_they_are_written(texts, missing):
    target = read([*texts, missing])
    assert target.numeric and not target.classes
    np.testing.assert_array_equal(target.label, [1.5, -2, 30, np.nan])


def test_a_few_whole_numbers_that_recur_are_classes_unless_asked_otherwise():
    tones = ["1", "2", "4", "NA"] * 3
    assert read(tones).classes == ["1", "2", "4"] and "x:number" in read(tones).about
    assert read(tones).label[:4].tolist() == [0, 1, 2, -1]
    assert read(tones, "number").label[:3].tolist() == [1, 2, 4]
    ages = ["23", "41", "35", "23", "67"]
    assert read(ages * 100, cases=5).numeric and read(["0.5", "1"] * 9).numeric
    assert read(ages, "class").classes == ["23", "35", "41", "67"]


def test_words_are_classes_and_keep_one_called_none():
    assert read(["none", "primary", "none", "2"]).classes == ["2", "none", "primary"]


@pytest.mark.parametrize(
    ("texts", "kind", "message"),
    [
        (["23", "41", "35", "60+"], "", r"there is 60\+.*x:class"),
        ([f"{k} {'ms' if k % 2 else 's'}" for k in range(20)], "", "Write plain numbers"),
        (["low", "high"], "number", "there is high"),
        (["987", "1,234", "2,110"], "", "1,234.* thousands or decimals"),
        ([f"w{k}" for k in range(1001)], "", "1,001 classes"),
    ],
)
def test_what_is_in_doubt_is_refused(texts, kind, message):
    with pytest.raises(UserError, match=message):
        read(texts, kind)


def test_a_column_of_classes_loses_its_unknown_cells_and_its_differences_of_case():
    cells = dict(zip("abcdefg", ["F", "f", "F", "m", "NA", "n/a", "none"], strict=True))
    assert tidy_column(cells) == {"a": "F", "b": "F", "c": "F", "d": "m", "g": "none"}
    assert read(["na", "ma", "--undefined--"]).classes == ["ma", "na"]
