import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from scipy.signal import resample_poly

import phonecnn
from phonecnn.corpus.synthetic import synthetic_corpus
from phonecnn.errors import UserError
from phonecnn.store.run_folder import RunFolder
from tests.commands import checkpoint, metrics, rows

BURST = np.random.default_rng(0).normal(0, 0.05, 1200).astype(np.float32)


@pytest.mark.parametrize("corrected", [False, True])
def test_a_loaded_model_labels_the_test_files_as_the_test_did(tiny_run, corrected):
    model, pairs = phonecnn.load(tiny_run), Counter()
    scored = dict(zip(model.classes.labels, model.classes.scored_as, strict=True))
    for each in synthetic_corpus(6, 2).utterances:
        if each.speaker in RunFolder(tiny_run).read_splits()["test"]:
            times = [(start / 16000, end / 16000) for start, end, _ in each.intervals]
            guesses = model.label_intervals(each.audio, times, prior_corrected=corrected)
            for (_, _, label), guess in zip(each.intervals, guesses, strict=True):
                if guess is not None and label in scored:
                    pairs[scored[label], guess] += 1
    right = sum(count for (true, guess), count in pairs.items() if true == guess)
    name = "test/prior_corrected_accuracy" if corrected else "test/accuracy"
    assert right / pairs.total() == metrics(tiny_run)[name]
    if not corrected:
        table = rows(tiny_run / "tables" / "confusion.csv")
        assert pairs == {(row["true"], row["predicted"]): int(row["items"]) for row in table}


def test_another_rate_and_a_file_give_the_same_answer(tiny_run, tmp_path):
    model, wave = phonecnn.load(tiny_run), resample_poly(BURST, 3, 1)
    soundfile.write(tmp_path / "burst.wav", wave, 48000, subtype="FLOAT")
    from_file = model.probabilities(tmp_path / "burst.wav")
    assert from_file == pytest.approx(model.probabilities(torch.tensor(wave)[None], 48000))
    assert from_file == pytest.approx(model.probabilities(BURST, 16000), abs=0.01)
    assert model.label(BURST, 16000) in model.classes.scored


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((BURST * 32768).astype(np.int16), 16000), "between -1 and 1"),
        ((BURST * 32768, 16000), "between -1 and 1"),
        ((BURST * np.nan, 16000), "finite"),
        ((np.stack([BURST, BURST]), 16000), "one channel"),
        ((BURST,), "sample_rate"),
        ((np.tile(BURST, 20), 16000), "label_intervals"),
    ],
)
def test_audio_that_would_be_misread_is_refused(tiny_run, arguments, message):
    with pytest.raises(UserError, match=message):
        phonecnn.load(tiny_run).label(*arguments)


def test_times_in_samples_are_refused(tiny_run):
    with pytest.raises(UserError, match="in seconds"):
        phonecnn.load(tiny_run).label_intervals(BURST, [(0, 800)], 16000)


def test_an_overrun_that_a_corpus_may_have_is_clipped(tiny_run):
    model, end = phonecnn.load(tiny_run), len(BURST) / 16000
    clipped, whole = model.label_intervals(BURST, [(0, end + 0.019), (0, end)], 16000)
    assert clipped == whole is not None


def cut_short(path):
    path.write_bytes(path.read_bytes()[:5000])


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def add_an_object(path):
    torch.save(checkpoint(path.parents[1], "best") | {"object": Path("x")}, path)


def raise_the_version(path):
    torch.save(checkpoint(path.parents[1], "best") | {"phonecnn": {"format_version": 99}}, path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (cut_short, "damaged"),
        (flip_a_bit, "damaged"),
        (add_an_object, "more than tensors"),
        (raise_the_version, "Upgrade"),
    ],
)
def test_a_checkpoint_that_cannot_be_trusted_is_named(tiny_run, tmp_path, change, message):
    folder = shutil.copytree(tiny_run, tmp_path / "run")
    change(folder / "checkpoints" / "best.ckpt")
    with pytest.raises(UserError, match=rf"best\.ckpt .*{message}"):
        phonecnn.load(folder)


def test_a_folder_of_an_analysis_is_refused_by_name(tmp_path):
    RunFolder(tmp_path).write_config({"source": "hf:some/model"})
    with pytest.raises(UserError, match="holds an analysis and no model"):
        phonecnn.load(tmp_path)
