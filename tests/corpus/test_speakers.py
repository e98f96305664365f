import shutil

import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.trees import left_out, write, write_utterances

FIRST = [(0, 0.05, ""), (0.05, 0.15, "AA1"), (0.15, 0.25, "S"), (0.25, 0.5, "")]
SECOND = [(0, 0.2, ""), (0.2, 0.3, "M"), (0.3, 0.4, "IY1"), (0.4, 0.5, "")]


def interviews(root, first="A - phones", second="B - phones", **audio):
    return write_utterances(root, "one", "two", tiers=[(first, FIRST), (second, SECOND)], **audio)


def with_table(root, text):
    return read_corpus(root, speakers=write(root / "who.csv", text))


def spoken(corpus):
    return {u.id: (u.speaker, [i.label for i in u.intervals]) for u in corpus.utterances}


def test_each_tier_is_a_speaker_and_overlaps_are_dropped(tmp_path):
    corpus = read_corpus(interviews(tmp_path))
    assert spoken(corpus)["one#A"] == ("A", ["sil", "aa"])
    assert spoken(corpus)["one#B"] == ("B", ["iy", "sil"])
    assert left_out(corpus) == {"overlapping speech": 4, "pauses in which another speaks": 4}
    assert "tiers' names" in corpus.notes[0] and "recur in several files (A, B)" in corpus.notes[1]


def test_a_shared_pause_belongs_to_one_speaker(tmp_path):
    tiers = [
        (f"{s} - phones", [(0, 0.1, ""), (t, t + 0.1, "AA1")]) for s, t in [("a", 0.1), ("b", 0.3)]
    ]
    corpus = read_corpus(write_utterances(tmp_path, "x", tiers=tiers))
    assert spoken(corpus) == {"x#a": ("a", ["sil", "aa"]), "x#b": ("b", ["aa"])}


@pytest.mark.parametrize("tiers", [("A", "B"), ("A - phones", "B - phones")])
def test_the_table_says_who_is_who(tmp_path, tiers):
    table = "File;Tier;Speaker;Age\n;A;host;\none.wav;B;ann;31\nTWO.TextGrid;b;bob;7,5\n"
    corpus = with_table(interviews(tmp_path, *tiers), table)
    assert [u.speaker for u in corpus.utterances] == ["ann", "bob", "host", "host"]
    assert corpus.speaker_columns == {
        "host": {"Age": ""},
        "ann": {"Age": "31"},
        "bob": {"Age": "7,5"},
    }
    assert len(corpus.notes) == 1 and "data.speakers" in corpus.notes[0]


def test_an_excluded_speaker_still_masks_the_other(tmp_path):
    corpus = with_table(interviews(tmp_path), "tier,speaker,exclude\nA,,TRUE\n")
    assert spoken(corpus) == {name: ("B", ["iy", "sil"]) for name in ("one#B", "two#B")}
    assert left_out(corpus)["excluded by data.speakers"] == 2


def test_speakers_on_their_own_channels_do_not_overlap(tmp_path):
    corpus = with_table(
        interviews(tmp_path, channels=2), "tier,speaker,channel\nA,a,1\nB,b,right\n"
    )
    assert [(u.channel, len(u.intervals)) for u in corpus.utterances] == [(0, 2)] * 2 + [(1, 2)] * 2
    assert "overlapping speech" not in left_out(corpus)


def test_a_table_can_describe_or_exclude_recognised_speakers(tmp_path):
    write_utterances(tmp_path, "007/x", "008/x")
    corpus = with_table(tmp_path, "speaker,sex,exclude\n7,F,no\n8,M,yes\n9,F,\n")
    assert corpus.speaker_columns == {"007": {"sex": "F"}} and corpus.speakers == ["007"]


def test_files_may_be_written_as_windows_or_a_spreadsheet_writes_them(tmp_path):
    write_utterances(tmp_path, "a/001", "b/002", "b/003")
    table = f"file,speaker\n.\\a\\001.wav,ann\n2,Bob\n{tmp_path}/b/003.wav,bob\n"
    assert [u.speaker for u in with_table(tmp_path, table).utterances] == ["ann", "Bob", "Bob"]


def test_a_speaker_whose_zeros_a_spreadsheet_dropped_is_one_person(tmp_path):
    write_utterances(tmp_path, "007/x", "008/y", "extra/z")
    assert with_table(tmp_path, "file,speaker\nz,7\n").speakers == ["007", "008"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,tier,speaker\nonne,A,ann\n", "line 2: .* fit 'onne A'"),
        ("file,speaker\none,ann\n", "several speakers in one"),
        ("tier,speaker\nA,ann\nA,bob\n", "lines 2 and 3 disagree"),
        ("tier,speaker\nA,\n", "line 2, names no speaker"),
        ("tier,speaker,channel\nA,ann,0\n", "channel is '0'"),
        ("tier,speaker,channel\nA,ann,2\n", "has 1 channel"),
        ("tier,speaker,exclude\nA,ann,maybe\n", "exclude is 'maybe'"),
        ("item,speaker\none,ann\n", "'ann' is not a speaker"),
        ("speaker,exclude\nA,no\nBB,yes\n", "'BB' is not a speaker"),
        ("file,speaker\n", "has no rows"),
    ],
)
def test_mistakes_in_the_table_are_named(tmp_path, table, message):
    with pytest.raises(UserError, match=message):
        with_table(interviews(tmp_path), table)


def test_a_name_that_fits_two_files_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"could be a/x\.wav or b/x\.wav"):
        with_table(write_utterances(tmp_path, "a/x", "b/x"), "file,speaker\nx,ann\n")


def test_utt2spk(tmp_path):
    write(write_utterances(tmp_path, "wav/a", "wav/b") / "data/utt2spk", "a ann\r\nb bob\r\n")
    corpus = read_corpus(tmp_path)
    assert corpus.speakers == ["ann", "bob"] and "utt2spk" in corpus.notes[0]
    with pytest.raises(UserError, match=r"utt2spk does not list wav/c\.wav"):
        read_corpus(write_utterances(tmp_path, "wav/c"))


def test_utt2spk_that_only_repeats_the_utterances_is_passed_over(tmp_path):
    write(write_utterances(tmp_path, "ann_1", "bob_1") / "utt2spk", "ann_1 ann_1\nbob_1 bob_1\n")
    assert read_corpus(tmp_path).speakers == ["ann", "bob"]


@pytest.mark.parametrize(
    "table",
    [
        "Speaker,Excluded\nann,\nbob,x\n",
        "Participant ID;Exclude?\nann;FALSE\nbob;TRUE\n",
        "subject,Withdrawn (y/n)\nann,N\nbob,Y\n",
        "speaker,exclude from analysis\nann,-\nbob,✓\n",
        "speaker,exclude,dropped out\nann,no,no\nbob,no,yes\n",
        "speaker,Include\nann,x\nbob,\n",
        "speaker,include\nann,\nbob,no\n",
        "speaker,No consent\nann,no\nbob,yes\n",
        "speaker,isExcluded\nann,0\nbob,1\n",
        "speaker,Do not use\nann,\nbob,x\n",
        "speaker,Informed consent (yes/no)\nann,yes\nbob,no\n",
        "speaker,Consent revoked\nann,\nbob,yes\n",
        "speaker,Consent\nann,yes\nbob,withdrawn\n",
        "File name,Speaker,Excluded\na/1.wav,ann,0\nb/1.wav,bob,1\n",
    ],
)
def test_a_withdrawn_participant_is_left_out_however_the_table_says_so(tmp_path, table):
    names = ("a/1", "b/1") if "File" in table else ("ann/1", "bob/1")
    corpus = with_table(write_utterances(tmp_path, *names), table)
    assert corpus.speakers == ["ann"] and left_out(corpus) == {"excluded by data.speakers": 1}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("speaker,status\nann,done\nbob,Withdrawn\n", "line 3: status .* column called exclude"),
        ("speaker,reason for exclusion\nann,\nbob,left\n", "line 3: .* column called exclude"),
        ("speaker,status\nann,done\nbob,removed\n", "line 3: status"),
        ("speaker,Consent to share\nann,yes\nbob,no\n", "line 3: Consent to share"),
        ("speaker,consent,status\nann,yes,withdrawn\n", "line 2: status"),
        ("speaker,include\nbob,yes\ncy,yes\n", "has no row for ann"),
        ("speaker,keep\nann,yes\nbob,no\ncy,\n", "line 4: keep is empty"),
        ("speaker,exclude\nbob,yes\nbob,no\n", "lines 2 and 3 disagree about bob"),
        ("stimulus,speaker\n1.wav,ann\n", "looks like a file"),
    ],
)
def test_an_exclusion_or_a_file_is_never_passed_over(tmp_path, table, message):
    with pytest.raises(UserError, match=message):
        with_table(write_utterances(tmp_path, "ann/1", "bob/1", "cy/1"), table)


def test_common_voices_table_and_the_clips_that_it_does_not_list(tmp_path):
    write_utterances(tmp_path, *(f"clips/common_voice_xx_{number}" for number in range(4)))
    rows = [f"{who}\tcommon_voice_xx_{n}.mp3\tHe withdrew." for n, who in enumerate("aab")]
    table = write(tmp_path / "validated.tsv", "\n".join(["client_id\tpath\tsentence", *rows]))
    corpus = read_corpus(tmp_path, speakers=table)
    assert [u.speaker for u in corpus.utterances] == ["a", "a", "b"]
    assert left_out(corpus) == {"not in the data.speakers table": 1}


def test_a_file_that_the_table_forgot_is_no_new_speaker(tmp_path):
    write_utterances(tmp_path, "ann/1", "ann/2", "bob/1")
    with pytest.raises(UserError, match=r"ann/2\.wav: it has no row, .* P1's"):
        with_table(tmp_path, "file,speaker\nann/1,P1\n")
    assert with_table(tmp_path, "file,speaker\nann/1,bob\n").speakers == ["ann", "bob"]


def test_the_chapters_that_kaldi_calls_speakers_are_one_reader(tmp_path):
    names = ("19-198-0001", "19-227-0001", "26-495-0000")
    write(write_utterances(tmp_path, *names) / "utt2spk", "".join(f"{n} {n[:6]}\n" for n in names))
    assert read_corpus(tmp_path).speakers == ["19", "26"]


def test_a_name_typed_in_several_ways_is_one_person(tmp_path):
    write_utterances(tmp_path, "1", "2", "3")
    table = "file,speaker\n1,ann.\n2,ann\n3,\uff41\uff4e\uff4e\n"
    assert with_table(tmp_path, table).speakers == ["ann"]


def test_the_row_of_a_skipped_file_is_no_mistake(tmp_path):
    write(write_utterances(tmp_path, "ann/1", "bob/1", "late/2") / "late/2.wav", "not audio")
    table = write(tmp_path / "who.csv", "file,speaker\nlate/2,ann\n")
    assert read_corpus(tmp_path, speakers=table, skip_bad=True).speakers == ["ann", "bob"]


def test_a_copy_does_not_bring_an_excluded_speaker_back(tmp_path):
    shutil.copytree(write_utterances(tmp_path, "ann/1", "bob/1") / "ann", tmp_path / "spare")
    with pytest.raises(UserError, match=r"whose speaker is excluded\. Exclude spare too"):
        with_table(tmp_path, "speaker,exclude\nann,yes\n")
    assert with_table(tmp_path, "speaker,exclude\nann,yes\nspare,yes\n").speakers == ["bob"]


def test_a_withdrawal_reaches_files_without_a_row_and_a_bad_take_does_not(tmp_path):
    write_utterances(tmp_path, "ann/1", "ann/2", "bob/1")
    assert with_table(tmp_path, "file,speaker,withdrawn\nann/1,ann,yes\n").speakers == ["bob"]
    assert len(with_table(tmp_path, "file,speaker,exclude\nann/1,ann,yes\n").utterances) == 2


def test_an_excluded_speakers_files_may_be_gone_if_all_others_have_a_row(tmp_path):
    write_utterances(tmp_path, "ann/1")
    assert with_table(tmp_path, "speaker,exclude\nann,no\nbob,yes\n").speakers == ["ann"]


@pytest.mark.parametrize("names", [("s01_day1", "s01_day2"), ("1", "01"), ("2", "2.0")])
def test_stated_speakers_may_be_one_person(tmp_path, names):
    write(write_utterances(tmp_path, "a", "b") / "utt2spk", "a {}\nb {}\n".format(*names))
    with pytest.raises(UserError, match="who may be"):
        read_corpus(tmp_path)
