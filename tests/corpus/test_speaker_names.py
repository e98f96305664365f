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
        ("men/m01ae men/m02ae women/w01ae kids/b01iy", "m01 m02 w01 b01"),
        ("s01/s0101a/s0101a s01/s0102b/s0102b s02/s0201a/s0201a", "s01 s01 s02"),
        ("ann_ses/u1_bndl/u1 ann_ses/u2_bndl/u2 bob_ses/u1_bndl/u1", "ann ann bob"),
        (
            "wav48/p225/p225_001_mic1 wav48/p225/p225_002_mic1 wav48/p226/p226_001_mic1",
            "p225 p225 p226",
        ),
        ("Actor_01/03-01-01 Actor_01/03-02-01 Actor_02/03-01-02", "Actor_01 Actor_01 Actor_02"),
        ("ann/heed ann/hid bob/heed bob/hid", "ann ann bob bob"),
        ("ann/moon ann/sun bob/moon bob/sun", "ann ann bob bob"),
        ("ann/read_1 ann/free_1 bob/read_1 bob/free_1", "ann ann bob bob"),
        ("ann/track1 bob/clip1 cyd/clip1", "ann bob cyd"),
        ("ann/01_heed ann/02_hid bob/01_hid bob/02_heed", "ann ann bob bob"),
        ("DC/a01 DC/f01 DC/sa01 JE/a01 JE/f01 JE/sa01", "DC DC DC JE JE JE"),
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
        "heed/s01 heed/s02 hid/s01 hid/s02",
        "moon/s01 moon/s02 sun/s01 sun/s02",
        "moon/ann_moon moon/bob_moon sun/ann_sun sun/bob_sun",
        "moon/moon_s01 moon/moon_s02 sun/sun_s01",
        "casual/ann casual/bob formal/ann formal/bob",
        "york/ann_moon york/bob_moon hull/ann_sun hull/bob_sun",
        "men/ann_1 women/bob_1",
        "york/m01moon york/m01sun york/m02moon york/m02sun hull/w01moon",
        "york/ann_1 york/ann_2 york/bob_1 york/bob_2 hull/cy_1",
        "ann/1 bob/1 late/ann_2",
        "ann/1 bob/1 misc/1",
        "lab/101 lab/102 home/101 home/102",
        "ann/1 bob/1 late/ann2",
        "york/ann1 york/bob1 hull/ann2 hull/bob2",
        "york/101_moon york/101_sun york/102_moon york/102_sun hull/101_up hull/101_on",
        "heed_1 heed_2 hid_1 hid_2",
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


@pytest.mark.parametrize(
    "folders",
    [
        "s01_day1 s01_day2 s02_day1",
        "speaker_1_visit1 speaker_1_visit2 speaker_2_visit1",
        "day1_ann day2_ann day1_bob",
        "annDay1 annDay2 bobDay1",
        "ann_pre ann_post bob_pre",
        "ann-T1 ann-T2 bob-T1",
        "ann-20100101-abc ann-20100203-xyz bob-20100101-def",
        "s01a s01b s02a",
        "101_1 101_2 102_1",
        "P07_helium P07_air P08_air",
        "ann ann_mp3 bob",
        "AB_train AB_test CD_train CD_test",
        "AB_1 AB_2 CD_1 CD_2 EF_1",
        "ann_1 ann_2 bob cy",
        "ann_lab ann_home bob cy",
        "ann1 ann2 bob1",
        "AB_1 AB_2 CD EF",
        "ann_6mo ann_12mo bob_6mo",
        "ann_12-03-2024 ann_19-04-2024 bob_13-03-2024",
        "ann_240312 ann_240419 bob_240313",
        "PD01_on PD01_off PD02_on",
        "101_en 101_es 102_en",
        "s1_1 s1_2 s2_1",
        "annpre annpost bobpre",
        "01_helium 01_air 02_helium",
        "ann_1 ann_2 bob_1 bob_2",
        "ann_helium ann_air bob_helium bob_air",
    ],
)
def test_one_person_on_two_occasions_is_refused(folders):
    with pytest.raises(UserError, match=r"may be one person.*data\.speaker_pattern"):
        speakers_by_path(files(" ".join(f"{name}/1" for name in folders.split())), Path("root"))


@pytest.mark.parametrize(
    "folders",
    [
        "speaker_1 speaker_2 speaker_3",
        "voice01 voice02",
        "1 2 10 100",
        "F_01 F_02 M_01 M_02",
        "f1 f2 m1 m2",
        "s01_f s02_m s03_f",
        "control_1 control_2 patient_1 patient_2",
        "control_s01 patient_s01",
        "ASD_1 ASD_2 TD_1 TD_2",
        "VCC2SF1 VCC2SF2 VCC2TM1 VCC2TM2",
        "cmu_us_bdl_arctic cmu_us_slt_arctic",
        "dr1-mjar0 dr1-mjar1 dr2-fvmh0 dr2-fvmh1",
        "york_s01 york_s02 hull_s03",
        "Ann_Smith Ann_Jones Bob_Brown",
        "F01 F03 FC01 FC02 M01 MC01",
        "CF02 CF03 CM01 F02 M01",
        "SF1 SF2 SM1 SM2 TF1 TF2 TM1",
        "A1 A2 B1 B2 C1 C2",
        "student1 student2 teacher1 teacher2",
        "eng01 eng02 spa01 spa02",
        "site1_01 site1_02 site2_01",
        "pupil1 pupil2 pupil10",
        "ann anna annabel",
        "s01_day1 s02_day1 s03_day2",
        "0a2b400e 0a2b4f11 0a7c2a8d",
        "ABA SKA YBAA ZHAA",
        "01F 01M 02F 02M",
    ],
)
def test_different_people_with_like_names_need_no_option(folders):
    names = folders.split()
    assert (
        speakers_by_path(files(" ".join(f"{name}/1" for name in names)), Path("root"))[0] == names
    )
