"""A mistake in a user's section costs that analysis alone."""

import numpy as np
import pandas as pd
import pytest
import torch

import phonecnn
from phonecnn import Analysis, Figure, Results, Section, Table, UserError
from phonecnn.report.section import Sound
from tests.any_models import Net


class Gives(Analysis):
    name = title = "mine"

    def __init__(self, given):
        self.given = given

    def compute(self, subject):
        return None

    def sections(self, result, history=()):
        return self.given


def mine(**parts):
    return [Section("mine", "Mine", **parts)]


@pytest.fixture(scope="module")
def subject():
    data = {"synthetic_speakers": 6, "synthetic_utterances": 1}
    return phonecnn.open(Net(), layers=["conv"], frame_rate=100, data=data)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (mine(figures=[Figure("odd", "Odd", lambda _: 1 / 0, {})]), "figure odd cannot be drawn"),
        (mine(tables=[Table("t", "T", pd.DataFrame({"a": [1]}))]), "must be a list of dicts"),
        (mine(tables=[Table("../up", "T", [{"a": 1}])]), "without a slash"),
        (Section("mine", "Mine"), "Give a list of Section"),
    ],
)
def test_the_other_results_are_written(subject, tmp_path, monkeypatch, given, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        phonecnn.analyze(subject, ask=[Gives(given), "tokens"], logger=None)
    (folder,) = (tmp_path / "outputs").iterdir()
    assert message in Results(folder).report.read_text()
    assert (folder / "tables" / "tokens.csv").exists()


def test_a_metric_may_be_a_tensor_and_a_section_may_have_sounds(subject, tmp_path):
    given = mine(metrics={"half": torch.tensor(0.5)}, sounds=[Sound("s", "S", np.ones(800))])
    result = phonecnn.analyze(subject, ask=[Gives(given)], logger=None, output_dir=tmp_path)
    assert result.metrics["half"] == 0.5
