"""Our own runs as sources."""

import json
import shutil

import numpy as np
import pytest
import soundfile
import yaml

import phonecnn
from phonecnn.corpus.synthetic import synthetic_corpus
from phonecnn.errors import UserError
from phonecnn.report.section_files import load_sections
from tests.any_models import LAYERS_ONLY, analyze, blank_figures  # noqa: F401
from tests.commands import QUICK, SMALL_CORPUS, metrics, rows, train

pytestmark = pytest.mark.usefixtures("blank_figures")


def splits(folder):
    return json.loads((folder / "splits.json").read_text())


@pytest.mark.slow
def test_a_run_scores_as_in_training_and_gets_its_models_callbacks(tiny_run, tmp_path):
    few = ["analyses.ablation.draws=2", "analyses.continua.voices=1", "layers=[relu3,dense_relu1]"]
    analyze(tmp_path, f"source={tiny_run}", *few, corpus=[])
    assert metrics(tiny_run)["test/accuracy"] == metrics(tmp_path)["test/accuracy"]
    assert splits(tiny_run) == splits(tmp_path)
    names = {section.name for section in load_sections(tmp_path)}
    assert names >= {"profile", "scores", "selectivity", "ablation", "continua"}
    scored = [row for row in rows(tmp_path / "tables" / "tokens.csv") if row["prediction"]]
    assert {row["speaker"] for row in scored} == set(splits(tiny_run)["test"])
    right = np.mean([row["prediction"] == row["scored_as"] for row in scored])
    assert right == pytest.approx(metrics(tiny_run)["test/accuracy"])


def test_another_corpus_meets_the_models_own_front_end_and_only_new_speakers(tiny_run, tmp_path):
    """Its speakers have new names, and their audio another level and so another mean."""
    root, heard = tmp_path / "corpus", {*splits(tiny_run)["train"], *splits(tiny_run)["val"]}
    for each in synthetic_corpus(8, 2).utterances:
        path = root / each.speaker.replace("voice", "person") / each.audio.name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, 0.3 * soundfile.read(each.audio)[0], 16_000)
        shutil.copy(each.audio.with_suffix(".TextGrid"), path.parent)
    corpus = [f"data.root={root}", "data.speaker_pattern=^([^/]+)/", "callbacks=none", *LAYERS_ONLY]
    command = [f"source={tiny_run}", "layers=[dense_relu1]"]
    output = analyze(tmp_path / "out", *command, corpus=corpus)
    assert not heard & {name.replace("person", "voice") for name in splits(output)["test"]}
    scored = [row for row in rows(output / "tables" / "tokens.csv") if row["prediction"]]
    own = [row for row in scored if row["file"] == scored[0]["file"]]
    times = [(float(row["start"]), float(row["end"])) for row in own]
    labels = phonecnn.load(tiny_run).label_intervals(root / own[0]["file"], times)
    assert labels == [row["prediction"] for row in own]

    named = f"data.test_speakers=[{min(heard).replace('voice', 'person')}]"
    with pytest.raises(UserError, match="whom the model was trained or validated on"):
        analyze(tmp_path / "named", *command, named, corpus=corpus)
    with pytest.raises(UserError, match="would score speakers that the model was trained on"):
        analyze(tmp_path / "folds", *command, "probes.folds=3", corpus=corpus)


@pytest.mark.parametrize("target", ["os.mkdir", "phonecnn.run_folder.gift.X", "phonecnn.data.no.X"])
def test_a_run_folder_does_not_choose_what_code_runs(tiny_run, tmp_path, target, monkeypatch):
    monkeypatch.setattr(phonecnn, "__path__", [*phonecnn.__path__, str(tmp_path)])  # A checkout.
    run = shutil.copytree(tiny_run, tmp_path / "run_folder")
    (run / "gift.py").write_text(f"import os; os.mkdir({str(tmp_path / 'ran')!r})")
    config = yaml.safe_load((run / "config.yaml").read_text())
    config["callbacks"] = {"theirs": {"_target_": target, "path": str(tmp_path / "ran")}}
    (run / "config.yaml").write_text(yaml.safe_dump(config))
    output = analyze(tmp_path / "out", f"source={run}", "analyses=null", corpus=[])
    assert (
        not (tmp_path / "ran").exists()
        and "were not run: theirs" in (output / "report.html").read_text()
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("training", "score", "layers"),
    [
        (
            ["model=phone_resnet", "model.channels=[4,4,8,8]", "trainer.max_epochs=1"],
            "test/accuracy",
            10,
        ),
        (["model=keyword_cnn", "model.n_h=2", "trainer.max_epochs=1"], "test/accuracy", 2),
        (
            ["model=tanh_ae", "model.members=2", "trainer.max_epochs=5"],
            "test/explained_variance",
            4,
        ),
    ],
)
def test_the_other_models_score_as_in_training(tmp_path, training, score, layers):
    run = train(tmp_path / "run", *SMALL_CORPUS, *QUICK, "callbacks=none", *training)
    output = analyze(tmp_path / "out", f"source={run}", "analyses.ablation.draws=2", corpus=[])
    assert metrics(output)[score] == pytest.approx(metrics(run)[score], abs=1e-6)
    assert len(rows(output / "tables" / "layers.csv")) == layers
    assert {x.name for x in load_sections(output)} > {x.name for x in load_sections(run)} - {
        "training"
    }
