"""A run analysed on its own corpus after a move, and on others."""

import re
import shutil

import pytest
import soundfile

from phonecnn.corpus.synthetic import synthetic_corpus
from phonecnn.errors import UserError
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.config.composing import Composer
from phonecnn.run.sources.opening import open_subject
from phonecnn.run.sweep.planning import check_run
from tests.commands import TINY, train
from tests.corpus.trees import write

SPLITS = {"train": ("voice01", "voice02"), "val": ("voice03",), "test": ("voice04", "voice05")}


def lay_out(root, corpus):
    """Give each of a speaker's recordings a folder, which a path alone would take for a person."""
    for number, each in enumerate(corpus.utterances):
        folder = root / f"tape{number:02d}"
        folder.mkdir(parents=True)
        for suffix in (".wav", ".TextGrid"):
            name = f"{each.speaker}take{number}{suffix}"
            shutil.copy(each.audio.with_suffix(suffix), folder / name)
    return root


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A run, and its corpus and table, which are no longer where the run read them."""
    home = tmp_path_factory.mktemp("study")
    root = lay_out(home / "corpus", synthetic_corpus(6, 2))
    table = write(home / "who.csv", "speaker,exclude,sex\nvoice06,yes,f\nvoice04,,m\n")
    options = [f"data.root={root}", f"data.speakers={table}", r"data.speaker_pattern=voice\d+"]
    named = ["data.test_speakers=[voice04,voice05]", "data.val_speakers=[voice03]"]
    run = train(home / "run", *TINY, *options, *named, "data.split_seed=3", "trainer.max_epochs=1")
    table.rename(home / "kept.csv")
    return run, root.rename(home / "kept")


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained[0], tmp_path / "run")


@pytest.fixture
def moved(trained, tmp_path):
    return shutil.copytree(trained[1], tmp_path / "moved")


def opened(run, root, *overrides):
    typed = [f"source={run}", f"data.root={root}", "callbacks=none", *overrides]
    config = check_run(Composer("analyze", Arguments(typed)), run.parent / "unused").config
    return open_subject(config)


def disguise(root, convert=False):
    """Round the labels to 10 ms, and give every speaker and file another name."""
    for path in sorted(root.glob("*/*.wav")):
        number = int(path.stem[5:7])
        target = root / f"person{7 - number}" / f"{path.parent.name[4:]}.wav"
        text = path.with_suffix(".TextGrid").read_text()
        rounded = re.sub(r"\d+\.\d{3,}", lambda time: f"{float(time[0]):.2f}", text)
        write(target.with_suffix(".TextGrid"), rounded)
        if convert:
            soundfile.write(target.with_suffix(".flac"), soundfile.read(path)[0] / 2, 16000)
        else:
            shutil.copy(path, target)
        shutil.rmtree(path.parent)
    return root


def test_a_moved_corpus_is_read_with_the_runs_pattern_and_table(run, moved):
    data = opened(run, moved).data
    assert data.splits.by_name() == SPLITS and "voice06" not in data.corpus.speakers
    assert data.corpus.speaker_columns == {"voice04": {"sex": "m"}}


@pytest.mark.parametrize("convert", [False, True])
def test_new_names_and_rounded_labels_hide_no_one(run, moved, convert):
    data = opened(run, disguise(moved, convert), "data.new_speakers=true").data
    assert data.splits.by_name() == {
        "train": ("person5", "person6"),
        "val": ("person4",),
        "test": ("person2", "person3"),
    }
    assert "person1" not in data.corpus.speakers
    with pytest.raises(UserError, match="person6, whom the model was trained or validated on"):
        opened(run, moved, "data.test_speakers=[person6]")


def test_a_table_that_moved_along_and_was_edited_is_read_afresh(run, moved):
    write(moved.parent / "who.csv", "speaker,exclude\nvoice06,yes\nvoice05,yes\n")
    assert opened(run, moved).data.splits.test == ("voice04",)


def test_other_people_are_read_without_the_runs_options(run, tmp_path):
    others = synthetic_corpus(6, 1, seed=1).root
    assert opened(run, others).data.splits.test == SPLITS["test"]
    source = opened(run, others, "data.new_speakers=true")
    assert len(source.data.corpus.speakers) == 6 and not source.reading.get("speakers")


def test_an_option_typed_at_its_default_overrules_the_run(run, moved):
    assert opened(run, moved).reading["split_seed"] == 3
    named = "data.test_speakers=[voice04]"
    assert opened(run, moved, named, "data.split_seed=0").reading["split_seed"] == 0
    assert "voice06" in opened(run, moved, "data.speakers=null").data.corpus.speakers


def test_a_run_without_a_record_is_safe(run, moved, trained):
    (run / "corpus.json").unlink()
    with pytest.raises(UserError, match=r"(?s)who\.csv, which is not a file.*noted no recordings"):
        opened(run, moved)
    shutil.copy(trained[1].parent / "kept.csv", moved.parent / "who.csv")
    assert opened(run, moved).data.splits.by_name() == SPLITS
    shutil.rmtree(moved / "tape00")
    with pytest.raises(UserError, match=r"a name may now be another person's.*voice04, voice05"):
        opened(run, moved)
    assert opened(run, moved, "data.test_speakers=[voice04]").data.splits.test == ("voice04",)
    as_they_lie = "data.speakers=null", "data.speaker_pattern=null", "data.val_speakers=null"
    with pytest.raises(UserError, match="may be its speakers under other names"):
        opened(run, disguise(moved), *as_they_lie)


def test_a_damaged_record_is_named(run, moved):
    write(run / "corpus.json", '{"recordings": [{}]}')
    with pytest.raises(UserError, match=r"corpus\.json is damaged"):
        opened(run, moved)


def test_a_second_day_of_the_same_people_is_known_by_the_runs_pattern(run, tmp_path):
    data = opened(run, lay_out(tmp_path / "again", synthetic_corpus(6, 1, seed=1))).data
    assert data.splits.by_name() == SPLITS and "voice06" not in data.corpus.speakers


def test_new_recordings_of_an_excluded_person_stay_out(run, moved):
    new = synthetic_corpus(6, 1, seed=1).utterances[-1].audio
    folder = disguise(moved) / "person1"
    for suffix in (".wav", ".TextGrid"):
        shutil.copy(new.with_suffix(suffix), folder / f"99{suffix}")
    assert "person1" not in opened(run, moved).data.corpus.speakers


def test_a_corpus_of_heard_speakers_alone_is_refused(run, moved):
    for path in list(moved.glob("*/voice0[45]*")):
        path.unlink()
    with pytest.raises(UserError, match="every speaker here"):
        opened(run, moved)
