import numpy as np
import pytest

from phonecnn.subject.spelling import align, changes, replacements


def test_phones_find_their_letters_in_a_spelling_that_is_made_up():
    """Some phones take two letters, one is never written, and there are pauses and commas."""
    random = np.random.default_rng(0)
    spelling = [*"bcdfgjklmnpqrs", "th", "oo", ""]
    phones, texts, truth = [], [], []
    for _ in range(8):
        said, text, places = random.integers(-1, len(spelling), 150), [], []
        for phone in said:
            letters = ", " if phone < 0 else spelling[phone]
            places.append(range(len(text), len(text) + len(letters) * (phone >= 0)))
            text += letters
        phones.append(said), texts.append(text), truth.extend(places)
    places, met = align([*phones, np.array([3, 4])], [*texts, []])
    found = list(zip(np.concatenate(places[:-1]), truth, strict=True))
    assert np.mean([place in own for place, own in found if own]) > 0.97
    assert (np.concatenate(places[:-1])[np.concatenate(phones) < 0] == -1).all()
    assert places[-1].tolist() == [-1, -1]
    assert all(max(met, key=lambda x: met[x] * (x[1] == y))[0] == k for k, y in enumerate("bcdfg"))


def test_a_few_labelled_phones_are_not_spread_over_a_whole_transcript():
    places, met = align([np.array([0, 1, 2])] * 9, [list("a long sentence")] * 9)
    assert not met and (np.concatenate(places) == -1).all()


@pytest.mark.parametrize(
    ("edited", "wanted", "count"),
    [
        ("STOP IT", "S,T,O,P, ,I,T", 0),
        ("SDOB IT", "S,D,O,B, ,I,T", 2),
        ("SOP IT", "S,,O,P, ,I,T", 1),
        ("STOBB ID", "S,T,O,BB, ,I,D", 3),
        ("", ",,,,,,", 7),
    ],
)
def test_each_symbol_is_given_what_stands_in_its_place(edited, wanted, count):
    stretches = replacements(list("STOP IT"), list(edited), "character")
    assert ",".join(edited[each] for each in stretches) == wanted
    assert changes(list("STOP IT"), list(edited), "character") == count


def test_classes_are_compared_in_place():
    assert changes(list("abab"), list("baba"), "class") == 4
