from pathlib import Path

import pytest

from phonecnn.corpus.files import File
from phonecnn.corpus.speaker_names import speakers_by_path, speakers_by_pattern
from phonecnn.errors import UserError


def files(names):
    paths = [Path(f"{name}.wav") for name in names.split()]
    return [File(path, path.parts[:-1], path.stem, "wav") for path in paths]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("TRAIN/DR1/FAAA0/SX1 TEST/DR1/MBBB0/SX1", "faaa0 mbbb0"),
        ("dr1_faaa0_sx1 dr1_mbbb0_sx1", "faaa0 mbbb0"),
        ("dev-clean/19/198/19-198-0001 dev-clean/19/227/19-227-0001", "19 19"),
        ("19-198-0001 19-227-0001 26-495-0000", "19 19 26"),
        ("19/198/19_198_000001_000002 19/227/19_227_000001_000002", "19 19"),
        ("ann/01-05-2020 bob/01-05-2020", "ann bob"),
        ("x/ann/1 x/ann/2 x/bob/1", "ann ann bob"),
        ("train/ann/1 test/ann/2 test/bob/1", "ann ann bob"),
        ("bdl/wav/arctic_a0001 slt/wav/arctic_a0001", "bdl slt"),
        ("ann/session1/1 ann/session2/1 bob/1", "ann ann bob"),
        ("ann/2020-01-05/1 ann/2020-01-06/1 bob/2020-01-05/1", "ann ann bob"),
        ("north/ann/ann_1 north/bob/bob_1 south/cy/cy_1", "ann bob cy"),
        ("ann/x/ann_1 ann/y/ann_2 bob/x/bob_1", "ann ann bob"),
        ("north/spk1/1 north/spk2/1 south/spk3/1", "spk1 spk2 spk3"),
        ("read/read_spk1_1 free/free_spk1_1 read/read_spk2_1", "spk1 spk1 spk2"),
        ("s01/heed_1 s01/hid_1 s02/heed_1", "s01 s01 s02"),
        ("ann_1 ann_2 bob_1", "ann ann bob"),
        ("exp-ann-1 exp-bob-1", "ann bob"),
        ("day1/ann_1 day2/ann_1 day1/bob_1", "ann ann bob"),
        ("ann_take1_1 ann_take2_1 bob_take1_1", "ann ann bob"),
        ("p225_heed p225_hid p226_heed", "p225 p225 p226"),
        ("2020-01-05_1 2020-01-06_1", "root root"),
        ("ann/a_1 ann/a_2", "ann ann"),
    ],
)
def test_layouts(names, expected):
    assert speakers_by_path(files(names), Path("root"))[0] == expected.split()


@pytest.mark.parametrize(
    "names",
    [
        "north/ann/1 north/bob/1 south/cy/1",
        "ann/x/ann_x_1 ann/y/ann_y_1 bob/z/bob_z_1",
        "ann/read/read_1 ann/free/free_1 bob/read/read_1",
        "read/ann_1 read/bob_1 free/ann_1",
        "s1/ann_1 s1/bob_1 s2/ann_1",
        "north_ann_1 north_bob_1 south_cy_1",
        "heed_s1 hid_s1 heed_s2",
        "1_ann 2_ann 1_bob",
        "ann bob",
        "ann/1 bob/1 stray",
    ],
)
def test_doubt_names_the_options(names):
    with pytest.raises(UserError, match=r"Cannot tell.*data\.speaker_pattern.*data\.speakers"):
        speakers_by_path(files(names), Path("root"))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("^([^/]+)/", "north"),
        ("([^/]+)/[^/]+$", "ann"),
        ("([^/_]+)_[^/]*$", "x"),
        ("([^/]+)[.][^./]+$", "x_1"),
        (r"(\w+)/(?P<speaker>\w+)/", "ann"),
        (r"(\w+)/(\w+)/", "north-ann"),
        ("a.n", "ann"),
    ],
)
def test_patterns(pattern, expected):
    assert speakers_by_pattern(files("north/ann/x_1"), pattern) == [expected]
