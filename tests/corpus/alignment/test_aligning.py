import shutil

import numpy as np
import pytest
import soundfile
from praatio import textgrid

from phonecnn.corpus.alignment import aligning, tasks
from phonecnn.corpus.alignment.aligning import align_corpus
from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from phonecnn.run.commands.align import _align
from phonecnn.run.config.arguments import Arguments
from tests.corpus.trees import write
from tests.transcribed import record, snapshot, spoken

FIRST, SECOND = "wise boot", "calm dove"


def align(folder, **options):
    return align_corpus(folder / "in", folder / "out", **{"workers": 1} | options)


def tier(path, name):
    return textgrid.openTextgrid(str(path), includeEmptyIntervals=False).getTier(name).entries


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("aligned")
    record(folder / "in/ann/1.wav", FIRST)
    record(folder / "in/bob/1.wav", SECOND, voice=1)
    before = snapshot(folder / "in")
    assert align(folder).aligned == 2
    assert snapshot(folder / "in") == before
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def test_the_output_is_a_corpus_with_the_planted_phones(finished):
    corpus = read_corpus(finished / "out")
    assert corpus.automatic and corpus.speakers == ["ann", "bob"]
    found, planted = corpus.utterances[0].intervals, spoken(FIRST).intervals
    assert [each.label for each in found] == [each.label for each in planted]
    assert np.median([abs(a.start - b.start) for a, b in zip(found, planted, strict=True)]) < 320
    assert [word.label for word in tier(finished / "out/ann/1.TextGrid", "words")] == FIRST.split()


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("ann/1.txt", "“Wise”—\r\nBOOT!\r\n", "utf-8-sig"),
        ("ann/1.TXT", "0 14000 Wise boot.\n", "utf-8"),
        ("ann/1.lab", "wise-boot", "utf-16"),
        ("text/ann/1.txt", "wise boot", "utf-8"),
        ("ann/ann.trans.txt", "2 CALM\n\n1 WISE BOOT\n", "utf-8"),
    ],
)
def test_every_form_of_a_transcript_gives_the_same_words(folder, name, text, encoding):
    (folder / "in/ann/1.txt").unlink()
    write(folder / "in" / name, text, encoding)
    assert align(folder).resumed == 2


def test_an_unknown_word_costs_only_itself_until_a_dictionary_has_it(folder):
    write(folder / "in/ann/1.txt", "wise bootte")
    align(folder)
    phones = tier(folder / "out/ann/1.TextGrid", "phones")
    assert [phone.label for phone in phones] == ["sil", "W", "AY", "Z", "spn", "sil"]
    assert phones[4].start == pytest.approx(spoken(FIRST).intervals[4].start / 16000, abs=0.04)
    assert align(folder, dictionary=write(folder / "words.txt", "bootte B UW1 T")).resumed == 1
    assert tier(folder / "out/ann/1.TextGrid", "phones")[5].label == "UW"


def test_changed_audio_is_aligned_again_as_if_alone(folder):
    record(folder / "in/ann/1.wav", SECOND, voice=1)
    assert align(folder).resumed == 1
    assert snapshot(folder / "out/ann") == snapshot(folder / "out/bob")


def test_what_cannot_be_aligned_is_reported_and_leaves_no_labels(folder, monkeypatch):
    monkeypatch.setattr(tasks, "MAX_MINUTES", 0.1)
    write(folder / "in/ann/1.txt", "she sells fresh fish")
    record(folder / "in/ann/2.wav", FIRST, transcript=None)
    write(record(folder / "in/ann/3.wav", FIRST).with_suffix(".lab"), SECOND)
    write(record(folder / "in/ann/4.wav", FIRST), "not audio")
    soundfile.write(record(folder / "in/ann/5.wav", FIRST), np.zeros(7 * 16000), 16000)
    soundfile.write(record(folder / "in/ann/6.wav", FIRST), np.zeros(16000), 16000)
    reasons = ("not fit", "no transcript", "differ", "not audio", "longer than", "not fit")
    for failure, reason in zip(align(folder).failures, reasons, strict=True):
        assert reason in failure.reason
    assert not snapshot(folder / "out/ann")
    # Alone, bob/1.wav would be named after its folder too; the record is what says so.
    assert "the aligner's record: bob" in read_corpus(folder / "out").notes[0]


def test_the_speakers_and_channels_of_the_options_reach_training(folder):
    waves = spoken(FIRST).wave
    soundfile.write(folder / "in/ann/1.wav", np.stack([waves[::-1], waves], axis=1), 16000)
    table = write(folder / "who.csv", "file,speaker,channel\nann/1,cy,2\nbob/1,di,\n")
    align(folder, speakers=table)
    utterances = read_corpus(folder / "out").utterances
    assert [(each.speaker, each.channel) for each in utterances] == [("cy", 1), ("di", None)]


def test_an_interrupted_alignment_is_not_read_and_resumes(folder, finished, monkeypatch):
    shutil.rmtree(folder / "out")
    align_each = aligning.align_each

    def interrupted(waiting, workers):
        yield next(align_each(waiting, workers))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(aligning, "align_each", interrupted)
        align(folder)
    with pytest.raises(UserError, match="did not finish"):
        read_corpus(folder / "out")
    assert align(folder).resumed == 1
    assert snapshot(folder / "out") == snapshot(finished / "out")


def test_corrections_and_last_copies_are_never_lost(folder):
    grid = folder / "out/ann/1.TextGrid"
    corrected = grid.read_text().replace('"AY"', '"AA"')
    grid.write_text(corrected)
    shutil.rmtree(folder / "in/bob")
    align(folder)
    assert len(read_corpus(folder / "out").utterances) == 1
    assert (folder / "out/.set-aside/1/bob/1.wav").exists()
    write(folder / "in/ann/1.txt", "wise boots")
    with pytest.raises(UserError, match="was edited"):
        align(folder)
    assert grid.read_text() == corrected


def bleep(path):
    wave, rate = soundfile.read(path)
    wave[4000:6000] = 0
    soundfile.write(path, wave, rate, subtype="PCM_16")
    return path.read_bytes()


@pytest.mark.parametrize("listed", [True, False])
def test_a_bleeped_recording_is_never_replaced(folder, listed):
    if not listed:
        (folder / "out/.written").unlink(missing_ok=True)  # As in a folder of format 1.
    bleeped = bleep(folder / "out/ann/1.wav")
    assert align(folder, tolerance=1.5).resumed == 0
    write(folder / "in/ann/1.txt", "wise boots")
    assert align(folder, tolerance=1.5).resumed == 1
    assert (folder / "out/ann/1.wav").read_bytes() == bleeped
    record(folder / "in/ann/1.wav", FIRST, voice=2)
    with pytest.raises(UserError, match=r"1\.wav was edited"):
        align(folder)
    assert (folder / "out/ann/1.wav").read_bytes() == bleeped


def test_pronunciations_typed_into_the_list_of_unknown_words_stay(folder):
    command = Arguments([f"data.root={folder / 'in'}", f"output_dir={folder / 'out'}", "workers=1"])
    write(folder / "in/ann/1.txt", "wise bootte")
    _align(command)
    words = folder / "out/unknown_words.csv"
    listed = words.read_text()
    words.write_text(typed := listed.replace(".wav", ".wav,B UW T"))
    _align(command)
    assert "bootte" in listed != words.read_text() == typed
    assert (folder / "out/unknown_words-2.csv").read_text() == listed


@pytest.mark.parametrize("damaged", [".progress/*", ".progress", "phonecnn-alignment.json"])
def test_an_empty_record_costs_only_time(folder, finished, damaged):
    for path in list((folder / "out").glob(damaged)):
        if path.is_dir():
            shutil.rmtree(path)
        path.write_text("")
    shutil.rmtree(folder / "in/bob")
    assert align(folder).aligned == 1
    assert snapshot(folder / "out/ann") == snapshot(finished / "out/ann")
    assert len(read_corpus(folder / "out").utterances) == 1


@pytest.mark.parametrize("output", ["in", "in/new", ".", "link/new", "far/new", "out", "busy"])
def test_nothing_is_written_into_the_input_or_over_other_files(folder, output):
    (folder / "link").symlink_to(folder / "in")
    (folder / "in/bob").rename(folder / "far")
    (folder / "in/bob").symlink_to(folder / "far")
    shutil.rmtree(folder / "out/ann")
    (folder / "out/ann").symlink_to(folder / "in/ann")
    write(folder / "busy/ann/1.TextGrid", "mine")
    before = snapshot(folder)
    with pytest.raises(UserError, match=r"inside the input|is a link|did not write"):
        align_corpus(folder / "in", folder / output)
    assert snapshot(folder) == before


@pytest.mark.slow
def test_workers_change_nothing(folder, finished):
    shutil.rmtree(folder / "out")
    align(folder, workers=2)
    assert snapshot(folder / "out") == snapshot(finished / "out")
