from pathlib import Path

import pytest

from phonecnn.corpus.labels.tier_choice import choose_tracks
from phonecnn.corpus.labels.tiers import Tier, Track
from phonecnn.errors import UserError


def choose(names, wanted=None):
    return choose_tracks(Path("a.TextGrid"), [Tier(name, [name]) for name in names], wanted)


@pytest.mark.parametrize("name", ["phones", "phone", "phonemes", "Phones"])
def test_usual_names_are_found(name):
    assert choose(["Word", name, "notes"]) == [Track([name], ["Word"], "", name)]


@pytest.mark.parametrize("names", [["a", "b"], ["phones", "phonemes"], ["phones", "phones"]])
def test_none_or_several_list_the_tiers_and_name_the_option(names):
    with pytest.raises(UserError, match=f"a.TextGrid.*'{names[0]}', '{names[1]}'.*data.tier"):
        choose(names)


def test_the_option_chooses_a_tier_or_one_for_each_speaker():
    assert choose(["phones", "MAU"], "mau")[0].phones == ["MAU"]
    tracks = choose(["A - B - seg", "C - words", "C - seg"], "seg")
    assert [(track.name, track.words) for track in tracks] == [("A - B", []), ("C", ["C - words"])]
