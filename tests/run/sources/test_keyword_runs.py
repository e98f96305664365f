"""A keyword run as a source. Some of its speakers said only words of which few are drawn."""

import shutil

import numpy as np
import pytest
import soundfile

import phonecnn
from phonecnn.corpus.keywords.synthetic import synthetic_clips
from phonecnn.run.sources.data import open_data
from phonecnn.store.run_folder import RunFolder
from tests.any_models import analyze, blank_figures  # noqa: F401
from tests.commands import QUICK, rows, train

pytestmark = pytest.mark.usefixtures("blank_figures")

WORDS = ("yes", "no", "up", "down", "go")
SAY_THE_WORDS = ("voice01", "voice02", "voice03", "voice04", "voice05")
TEST, VAL = "voice01,voice06,voice07,voice08", "voice02,voice09,voice10"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words") / "clips"
    for clip in synthetic_clips(12, 3).corpus.utterances:
        word = clip.audio.parent.name
        if clip.speaker in SAY_THE_WORDS or word not in WORDS:
            (folder / word).mkdir(parents=True, exist_ok=True)
            shutil.copy(clip.audio, folder / word)
    (folder / "_silence_").mkdir()
    for number, hiss in enumerate(np.random.default_rng(0).normal(0, 0.01, (30, 16_000))):
        soundfile.write(folder / "_silence_" / f"{number}.wav", hiss, 16_000)
    return folder


def training(root):
    data = [f"data.root={root}", f"data.words=[{','.join(WORDS)}]"]
    data += [f"data.test_speakers=[{TEST}]", f"data.val_speakers=[{VAL}]"]
    model = ["model=keyword_cnn", "model.n_h=2", "trainer.max_epochs=1", "callbacks=none"]
    return [*QUICK, *data, *model]


@pytest.fixture(scope="module")
def run(root):
    return train(root.parent / "run", *training(root))


@pytest.fixture(scope="module")
def trained_on(run):
    data = open_data(RunFolder(run).read_config())
    data.setup()
    assert set(data.splits.test) - set(data.corpus.speakers)
    return data


def clips(data):
    return {
        split: [items.utterances[index].id for index in items.utterance]
        for split, items in data.items.items()
    }


@pytest.mark.parametrize("moved", [False, True])
def test_the_analysis_has_the_very_clips_of_the_training(run, root, trained_on, tmp_path, moved):
    subject = phonecnn.open(run, shutil.copytree(root, tmp_path / "moved") if moved else None)
    assert clips(subject.data) == clips(trained_on)
    assert any("_silence_" in each for each in clips(trained_on)["test"])
    assert not any("drawn anew" in note for note in subject.data.notes)


@pytest.mark.parametrize("change", ["no validation", "a clip less", "one tester"])
def test_another_draw_scores_nothing_that_training_heard(run, root, trained_on, tmp_path, change):
    options = {"no validation": {"val_speakers": []}, "one tester": {"test_speakers": ["voice01"]}}
    moved = shutil.copytree(root, tmp_path / "moved")
    if change == "a clip less":
        (moved / "_silence_" / "0.wav").unlink()
    data = phonecnn.open(run, moved, data=options.get(change, {})).data
    heard = {*clips(trained_on)["train"], *clips(trained_on)["val"]}
    assert not heard & set(clips(data)["test"])
    assert any("drawn anew" in note for note in data.notes)


def test_a_sweep_over_the_draw_says_that_its_jobs_have_other_items(root, tmp_path, capsys):
    train(tmp_path, *training(root), "data.split_seed=0,1", multirun=True)
    assert "not all validated on the same items" in capsys.readouterr().out


def test_only_speakers_who_have_clips_are_counted(run, trained_on):
    counts = [
        len({items.utterances[index].speaker for index in items.utterance})
        for items in trained_on.items.values()
    ]
    assert [int(row["speakers"]) for row in rows(run / "tables" / "splits.csv")] == counts
    said = "{} served to train, {} to validate and {} to test".format(*counts)
    assert said in phonecnn.Results(run).methods


def test_the_spectrogram_control_hears_the_whole_clip_as_the_layers_do(run):
    subject = phonecnn.open(run)
    whole = subject.of_input().activations("log-mel", "whole")
    assert not np.allclose(subject.of_input().activations("log-mel", "middle_third"), whole)
    np.testing.assert_array_equal(subject.log_mel, whole)


def test_a_sweep_prints_what_it_finds_of_words(run, tmp_path, capsys):
    options = ["ask=[layers]", "probes.method=lda,ridge"]
    analyze(tmp_path, f"source={run}", *options, multirun=True, corpus=[])
    assert "- In identifying words, model 1" in capsys.readouterr().out
    job = min(tmp_path.glob("00*"))
    assert "read the word from 2 layers" in phonecnn.Results(job).methods
