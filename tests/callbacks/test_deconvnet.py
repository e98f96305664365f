import itertools
from dataclasses import replace

import numpy as np
import pytest
import pytorch_lightning as pl
import soundfile
import torch
from markupsafe import escape
from torch import nn

from calibration.made_subjects import sections_of
from phonecnn.analyses.deconvnet.analysis import FeatureProjection
from phonecnn.analyses.runner import check_analyses
from phonecnn.callbacks.deconvnet import Deconvnet
from phonecnn.data.segments import SegmentData
from phonecnn.encoders.families import encoder_of
from phonecnn.errors import UserError
from phonecnn.layers.units import unit_layers
from phonecnn.models.forms import Form
from phonecnn.models.loading import load
from phonecnn.models.phone_cnn.model import PhoneCNN
from phonecnn.report.section_files import load_sections, save_section
from phonecnn.report.style import Style
from phonecnn.report.writing import write_report
from phonecnn.subject.subject import Subject
from tests.analyses.deconvnet.test_projection import Residual
from tests.commands import QUICK, REFERENCE_SPLIT, assert_same_weights, metrics, rows, train
from tests.wandb_files import offline_runs

AWKWARD = ["=n", "@", "<unk>", "a/b", "$x$", "$\\frac$", "</script>", "it's"]


@pytest.fixture
def data():
    found = SegmentData(per_class=4, synthetic_speakers=6, synthetic_utterances=2)
    found.setup()
    return found


class MarkedForm(Form):
    """It has a second channel, and holds the context too."""

    channels = 2

    def inputs(self, stored):
        plain = super().inputs(stored)
        return torch.cat([plain, torch.ones_like(plain)], dim=1)

    def locate(self, start, end):
        origin = super().locate(start, end)[0]
        return origin, origin, origin + self.front_end.length


class Marked(PhoneCNN):
    def __init__(self, front_end, classes, seed):
        super().__init__(front_end, classes, dense=[])
        head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, len(classes.labels))
        self.form, self.network = (
            MarkedForm(front_end),
            nn.Sequential(Residual("functional"), *head),
        )


def test_training_gives_the_same_weights_with_the_analyses(analysed_run, tiny_run):
    assert_same_weights(analysed_run, tiny_run)
    assert not (tiny_run / "tables" / "features.csv").exists()
    assert {row["epoch"] for row in rows(analysed_run / "tables" / "forming.csv")} == {"1", "2"}


def test_the_files(analysed_run):
    tables = analysed_run / "tables"
    features = rows(tables / "features.csv")
    assert list(features[0])[:2] == ["layer", "unit"] and len(features) == 8 + 16 + 32
    assert {row["learned"].lower() for row in features} <= {"true", "false"}
    decoys = rows(tables / "decoys.csv")
    assert list(decoys[0])[:3] == ["picture", "passed", "tried"] and len(decoys) == 5
    assert decoys[0]["picture"] == "own" and decoys[1]["passed"] == "0"
    assert int(decoys[0]["passed"]) == metrics(analysed_run)["features/pictures_that_hold"] > 0
    similarity = rows(tables / "similarity.csv")
    assert list(similarity[0])[:5] == ["experiment", "layer", "comparison", "sse", "corr"]
    within = [x for x in similarity if (x["layer"], x["comparison"]) == ("conv1", "within")]
    assert [float(row["corr"]) for row in within] == pytest.approx([1, 1])
    kinds = "consonants", "vowels", "neither"
    totals = [sum(int(row[kind]) for kind in kinds) for row in rows(tables / "sensitivity.csv")]
    assert totals == [8, 16, 32]
    page = (analysed_run / "report.html").read_text()
    firing = sum(row["verdict"] != "never fires" for row in features)
    assert page.count("<article") == firing == metrics(analysed_run)["features/firing"]
    assert "holds recordings" in page
    wave, rate = soundfile.read(analysed_run / "audio" / "conv1-0-top1-input.wav")
    assert rate == 16000 and abs(wave).max() == pytest.approx(0.7, abs=0.01)
    assert len(soundfile.read(analysed_run / "audio" / "conv1-0-top1-part.wav")[0]) == len(wave)


def test_wandb_gets_the_tables_and_figures_but_no_audio(analysed_run):
    (run,) = offline_runs(analysed_run)
    assert {"tables/features", "tables/similarity", "figures/projections"} <= run.keys
    assert not [name for name in run.files if name.endswith((".wav", ".html"))]


@pytest.mark.parametrize("stage", ["fit", "validate", "test"])
def test_it_runs_under_each_stage(data, tmp_path, stage):
    model = PhoneCNN(data.front_end, data.classes, channels=[2, 2], dense=[4])
    quiet = dict.fromkeys(("logger", "enable_checkpointing", "enable_progress_bar"), False)
    trainer = pl.Trainer(
        accelerator="cpu", max_epochs=1, default_root_dir=tmp_path, callbacks=[Deconvnet()], **quiet
    )
    getattr(trainer, stage)(model, datamodule=data)
    sections = load_sections(tmp_path)
    assert [each.name for each in sections] == ["features", "selectivity", "thesis"]
    assert sections[0].cards[0].examples[0].pictures[0].values.any()
    assert not any(module._forward_hooks for module in model.modules())


def test_a_residual_network_with_awkward_labels_of_no_known_class(data, tmp_path):
    labels = [f"{a}{b}" for b, a in itertools.product(["", *"123"], AWKWARD)]
    labels = labels[: len(data.classes.labels)]
    data.classes = replace(data.classes, labels=labels, phone_set="other")
    model = Marked(data.front_end, data.classes).eval()
    sections = sections_of(FeatureProjection(), Subject(encoder_of(model), data))
    for section in sections:
        save_section(tmp_path, section)
    page = write_report(tmp_path, Style(dpi=20)).read_text()
    assert "<unk>" not in page and page.count("</script>") == 1
    assert f"no phonetic class: {escape(', '.join(labels))}." in page
    assert not (tmp_path / "tables" / "sensitivity.csv").exists()
    assert {"'=n", "'@", "a/b"} <= {x["label"] for x in rows(tmp_path / "tables/label_counts.csv")}
    assert all(file.suffix == ".wav" for file in (tmp_path / "audio").iterdir())
    assert max(len(x.samples) for x in sections[0].all_sounds) == data.front_end.length + 2560


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "lrp"}, "guided, deconvnet, gradient"),
        ({"top": 0}, "callbacks.deconvnet.top"),
        ({"layers": "conv1"}, "is a list"),
        ({"layers": ["conv9"]}, "conv1, conv2, conv3, dense1"),
        ({"layers": ["dense1"]}, "no convolution"),
    ],
)
def test_bad_options_are_refused_before_training(data, options, message):
    model = PhoneCNN(data.front_end, data.classes, dense=[4])
    with pytest.raises(UserError, match=message):
        check_analyses(Subject(encoder_of(model), data), Deconvnet(**options).analyses)


@pytest.mark.slow
def test_every_design_and_front_end_builds(tmp_path):
    small = "data.synthetic_speakers=6", "data.synthetic_utterances=2", "data.per_class=2"
    settings = "experiment=kemper2015_designs", "trainer.max_epochs=1"
    train(tmp_path, *settings, *small, *QUICK)
    assert [row["status"] for row in rows(tmp_path / "summary.csv")] == ["finished"] * 9
    for job in tmp_path.glob("*/config.yaml"):
        layers = unit_layers((model := load(job.parent)).network, model.input_shape)
        assert [layer.units for layer in layers] == [8, 16, 1000, 1000]


@pytest.mark.slow
def test_real_speech_gives_selective_features_and_a_small_page(real_speech, tmp_path):
    corpus = f"data.root={real_speech / 'mini-librispeech'}"
    short = "trainer.max_epochs=1", "model.dense=[64]", "model.dropout=0.2"
    train(tmp_path, corpus, *REFERENCE_SPLIT, *QUICK, *short)
    assert (tmp_path / "report.html").stat().st_size < 25e6
    assert {"s", "aa"} <= {row["name"] for row in rows(tmp_path / "tables" / "selective.csv")}
    gains = [
        float(row["deletion_fall"]) - float(row["random_fall"])
        for row in rows(tmp_path / "tables" / "features.csv")
        if row["deletion_fall"]
    ]
    assert np.median(gains) > 0.1
