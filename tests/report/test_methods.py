"""The paragraph of methods, against what a run with unusual options did."""

import re

import numpy as np
import pytest

import phonecnn
from tests.any_models import OWN, analyze, blank_figures  # noqa: F401
from tests.commands import QUICK, SMALL_CORPUS, TINY, rows, train

pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    options = ["ask=[layers,tokens]", "analyses.removal.layers=[block]", "pooling=centre"]
    options += ["probes.targets=[word]"]
    corpus = ["data.synthetic_speakers=12", "data.synthetic_utterances=2"]
    return phonecnn.Results(analyze(tmp_path_factory.mktemp("own"), *OWN, *options, corpus=corpus))


def test_a_word_is_not_said_to_be_pooled_as_a_phone_is(results):
    assert "nearest its middle. A word's was the mean over all its frames." in results.methods


def test_only_the_layers_that_were_skipped_are_named(results):
    assert "We skipped layer block (after" in results.methods


def test_the_share_of_silence_is_that_of_the_scored_tokens(results):
    scored = results.table("tokens").dropna(subset="prediction")
    share = np.mean(scored.scored_as == "sil")
    assert share > 0.01 and f"were scored too, and were {share:.0%} of" in results.methods


def test_a_module_without_weights_says_so_on_the_first_screen(results):
    first_screen = results.report.read_text("utf-8").split("<section")[0]
    assert "No weights= were given" in first_screen


def test_the_segments_that_were_too_long_are_counted(tiny_run):
    (left_out,) = (x for x in rows(tiny_run / "tables" / "left_out.csv") if "Longer" in x["why"])
    longest = re.search(r"\d+ ms", left_out["why"])[0]
    said = f"Segments over {longest} were left out: {left_out['count']} of"
    assert said in phonecnn.Results(tiny_run).methods


def test_a_callbacks_own_layers_targets_and_method_are_those_that_are_named(tmp_path):
    own = ["layers=[dense_relu1]", "targets=[voicing]", "method=ridge", "every_n_epochs=1"]
    train(tmp_path, *TINY, "callbacks=layers", *(f"callbacks.layers.{each}" for each in own))
    methods = phonecnn.Results(tmp_path).methods
    assert "read the phone and voicing from 1 layer, by ridge regression." in methods
    points = len({row["step"] for row in rows(tmp_path / "tables" / "over_training.csv")})
    assert f"also probed at {points} points of the training, on the validation" in methods


@pytest.mark.parametrize("members", [1, 2])
def test_morphs_are_described_only_if_there_were_any_and_by_their_layer(tmp_path, members):
    model = ["model=tanh_ae", f"model.members={members}", "trainer.max_epochs=5"]
    morphs = ["layer=output", "iterations=2", "rays=4", "fit_frames=200", "score_frames=200"]
    options = ["callbacks=morphing", *(f"callbacks.morphing.{each}" for each in morphs)]
    results = phonecnn.Results(train(tmp_path, *SMALL_CORPUS, *QUICK, *model, *options))
    assert ("maps between their output layers" in results.methods) == (members > 1)
    assert any("Between the output layers" in x for x in results.findings) == (members > 1)
