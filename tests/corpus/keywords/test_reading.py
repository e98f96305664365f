import shutil

import pytest
import soundfile

from phonecnn.corpus.keywords.reading import label_of, read_clips
from phonecnn.errors import UserError
from tests.corpus.trees import left_out, write, write_audio
from tests.keywords import PEOPLE, clips


def found(folder):
    return sorted((label_of(clip), clip.speaker) for clip in folder.corpus.utterances)


EXPECTED = sorted((word, who) for word in ("yes", "no") for who in PEOPLE)


@pytest.mark.parametrize(
    "name",
    [
        "{word}/{who}_nohash_{take}.wav",
        "{word}/{word}_{who}_nohash_{take}.wav",
        "extra/folders/{word}/{who}_nohash_{take}.flac",
        "{word}/{who}_{take}.wav",
        "{word}/{word}_{who}_{take}.wav",
        "{word}/{who}-{word}-{take}.WAV",
    ],
)
def test_names_that_tell_the_speaker(tmp_path, name):
    assert found(read_clips(clips(tmp_path, name))) == EXPECTED


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("{word}/{who}.wav", "12345"),
        ("{word}/{word}_{who}.wav", "12345"),
        ("{word}/take_{who}.wav", "12345"),
        ("{word}/Recording ({who}).wav", "12345"),
        ("{word}/{who}_{take}.wav", "12345"),
        ("{word}/2024-03-0{who}_{take}.wav", "12345"),
        ("{word}/x{word}{who}_{take}.wav", "abcde"),
        ("{word}/{who}/{take}.wav", PEOPLE),
        ("user{who}/x{word}_{take}.wav", "123"),
        ("{word}/ann_day{who}_nohash_{take}.wav", "12"),
    ],
)
def test_names_that_do_not_are_refused(tmp_path, name, people):
    with pytest.raises(UserError, match=r"Cannot tell who speaks.*data\.speaker_pattern"):
        read_clips(clips(tmp_path, name, people=people))


def test_one_clip_without_a_speaker_among_named_ones_is_refused(tmp_path):
    write_audio(clips(tmp_path) / "yes" / "new.wav")
    with pytest.raises(UserError, match=r"yes/new\.wav"):
        read_clips(tmp_path)


@pytest.mark.parametrize(
    ("name", "pattern"), [("{word}/{who}/1.wav", "/(.+)/"), ("{who}/{word}/1.wav", "^([^/]+)/")]
)
def test_a_pattern_finds_the_speaker_in_a_folder(tmp_path, name, pattern):
    assert found(read_clips(clips(tmp_path, name), speaker_pattern=pattern)) == EXPECTED


def test_a_table_says_who_speaks(tmp_path):
    root = clips(tmp_path / "clips", "{word}/{who}.wav", people="123456")
    lines = [f"{w}/{n}.wav,{who}," for w in ("yes", "no") for n, who in enumerate(PEOPLE, 1)]
    text = "\n".join(["file,speaker,exclude", *lines, "yes/6,,yes", "no/6,,yes"])
    assert found(read_clips(root, speakers=write(tmp_path / "who.csv", text))) == EXPECTED


def test_the_test_archive_and_the_noise(tmp_path):
    clips(tmp_path, people=("0a1b2c3d", "ffee0011"))
    write_audio(tmp_path / "_unknown_" / "bed_0a1b2c3d_nohash_0.wav.wav")
    write_audio(tmp_path / "_unknown_" / "cat_12345678_nohash_3.wav.wav")
    write_audio(tmp_path / "_silence_" / "17.wav")
    write_audio(tmp_path / "_background_noise_" / "tap.wav", seconds=11)
    folder = read_clips(tmp_path)
    assert found(folder)[:2] == [("_unknown_", "0a1b2c3d"), ("_unknown_", "12345678")]
    assert folder.corpus.speakers == ["0a1b2c3d", "12345678", "ffee0011"]
    assert {word for word, _ in found(folder)} == {"_unknown_", "yes", "no"}
    assert [each.id for each in (*folder.silence, *folder.noise)] == [
        "_silence_/17",
        "_background_noise_/tap",
    ]


def test_an_untidy_copy_gives_the_same_clips(tmp_path):
    clean = read_clips(clips(tmp_path / "clean"))
    root = shutil.copytree(tmp_path / "clean", tmp_path / "untidy")
    shutil.copy(root / "yes/ann_nohash_0.wav", root / "yes/ann_nohash_0 (1).wav")
    shutil.copy(root / "yes/bob_nohash_0.wav", root / "yes/bob_nohash_0.wav.wav")
    (root / "no/cat_nohash_0.wav").rename(root / "no/Cat_nohash_0.wav")
    shutil.copytree(root / "no", root / "no - Copy")
    write(root / "yes/._ann_nohash_0.wav", "a resource fork")
    write_audio(root / "stray.wav")
    write_audio(root / "yes/ann_nohash_9.wav", seconds=11)
    untidy = read_clips(root)
    assert untidy.corpus.fingerprint == clean.corpus.fingerprint
    assert sum(each.count for each in untidy.corpus.left_out) == 4 + len(PEOPLE)


def test_a_changed_clip_is_noticed(tmp_path):
    before = read_clips(clips(tmp_path)).corpus.fingerprint
    write_audio(tmp_path / "yes" / "ann_nohash_0.wav", seconds=0.1, seed=1)
    assert read_clips(tmp_path).corpus.fingerprint != before


def test_a_folder_without_clips_is_refused(tmp_path):
    with pytest.raises(UserError, match="does not hold folders of clips"):
        read_clips(tmp_path)


@pytest.mark.parametrize(
    ("name", "words", "people"),
    [
        ("data/{who}/{word}_{who}_{take}.wav", "012", ("01", "02", "10")),
        ("{word}_{who}_{take}.wav", "012", ("01", "02", "10")),
        ("recordings/{word}_{who}_{take}.wav", "012", PEOPLE),
        ("{word}_{who}.wav", ("yes", "no"), PEOPLE),
        ("{who}_{word}_{take}.wav", ("yes", "no"), PEOPLE),
        ("{who}/{word}_{take}.wav", ("yes", "no"), PEOPLE),
        ("{who}/{word}.wav", ("moon", "sun"), ("s01", "s02")),
    ],
)
def test_the_word_may_be_in_the_name(tmp_path, name, words, people):
    folder = read_clips(clips(tmp_path, name, words, people))
    assert found(folder) == sorted((word, who) for word in words for who in people)


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("{word}_{who}_{take}.wav", "_(.+)_"), ("{who}/{word}_{take}.wav", "(.+)/")],
)
def test_a_speaker_is_never_a_class(tmp_path, name, pattern):
    clips(tmp_path, name, ("moon", "sun"), ("01", "02"))
    with pytest.raises(UserError, match=r"Cannot tell who speaks.*data\.speaker_pattern"):
        read_clips(tmp_path)
    assert {word for word, _ in found(read_clips(tmp_path, speaker_pattern=pattern))} == {
        "moon",
        "sun",
    }


def test_a_table_excludes_and_describes_a_speaker(tmp_path):
    root = clips(tmp_path / "clips")
    write_audio(root / "_silence_" / "bob_nohash_0.wav")
    table = write(tmp_path / "who.csv", "speaker,exclude,sex\nBob,yes,m\nann,,f\n")
    folder = read_clips(root, speakers=table)
    assert found(folder) == [pair for pair in EXPECTED if pair[1] != "bob"] and not folder.silence
    assert left_out(folder.corpus) == {"excluded by data.speakers": 3}
    assert folder.corpus.speaker_columns == {"ann": {"sex": "f"}}
    with pytest.raises(UserError, match="'bobb' is not a speaker"):
        read_clips(root, speakers=write(table, "speaker,exclude\nbobb,yes\n"))


def test_bad_clips_are_named_together_and_can_be_skipped(tmp_path):
    for name in ("no/ann_nohash_1.wav", "yes/bob_nohash_1.wav"):
        write(clips(tmp_path) / name, "not audio")
    with pytest.raises(UserError, match=r"(?s)no/ann_nohash_1.*yes/bob_nohash_1.*data\.skip_bad"):
        read_clips(tmp_path)
    assert found(read_clips(tmp_path, skip_bad=True)) == EXPECTED


def test_a_softer_copy_of_a_speaker_is_that_speaker(tmp_path):
    for path in list(clips(tmp_path).glob("*/ann_*")):
        soundfile.write(path.with_name("zoe_nohash_0.wav"), soundfile.read(path)[0] / 3, 16000)
    assert found(read_clips(tmp_path)) == EXPECTED
