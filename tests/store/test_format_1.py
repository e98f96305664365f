"""Folders that the released code wrote, opened by today's."""

import shutil
from pathlib import Path

import matplotlib.figure
import numpy as np
import pytest
import yaml

from phonecnn.errors import UserError
from phonecnn.report.section_files import load_sections
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.sweep.running import run_command
from tests.commands import assert_same_weights, metrics, redraw, rows
from tests.released import write_released
from tests.released_script import answer

pytestmark = pytest.mark.slow

# These are the released code's commands, so they are not shared with other tests.
QUICK = ["logger=none", "report.dpi=20", "trainer.accelerator=cpu"]
SMALL = [*QUICK, "data.synthetic_speakers=6", "data.synthetic_utterances=2"]
TRAINED = [*SMALL, "trainer.max_epochs=2"]
CONVNET = [*TRAINED, "model.dense=[16]", "model.dropout=0.2", "data.per_class=4"]
AUTOENCODER = [*SMALL, "trainer.max_epochs=4", "model.members=3", "data.max_frames=256"]
MORPHS = [f"callbacks.morphing.{x}" for x in ("fit_frames=128", "score_frames=128", "iterations=3")]
KL = ["callbacks.kl.min_frames=12", "callbacks.kl.frames=40", "callbacks.kl.em_steps=1"]
FOLLOWED = ["layers=[conv3]", "every_n_epochs=1", "max_cards=2", "top=1", "top_averages=1"]
RUNS = {
    "phone_cnn": [
        *CONVNET,
        "experiment=kemper2015",
        "model.channels=[2,2,4]",
        *(f"callbacks.deconvnet.{option}" for option in FOLLOWED),
    ],
    "phone_resnet": [
        *TRAINED,
        *KL,
        "model=phone_resnet",
        "callbacks=kl",
        "model.channels=[2,2,8,8]",
        "data.per_class=4",
    ],
    "keyword_cnn": [
        *TRAINED,
        "model=keyword_cnn",
        "callbacks=none",
        "data.synthetic_speakers=4",
        "data.synthetic_utterances=1",
        "model.n_h=2",
    ],
    "sparse_ae": [*AUTOENCODER, *KL, "model=sparse_ae"],
    "tanh_ae": [*AUTOENCODER, *MORPHS, "experiment=tenbosch2018_morph", "hydra.mode=RUN"],
}
SWEEPS = {
    "seeds": [*CONVNET, "callbacks=none", "seed=0,1"],
    "designs": [
        *CONVNET,
        "experiment=kemper2015_designs",
        "model/design=time",
        "features=stft",
        "trainer.max_epochs=0",
    ],
    "genealogy": [*RUNS["keyword_cnn"], "model.n_h=2,4", "reducers.genealogy.draws=19"],
    "widths": [*AUTOENCODER, *MORPHS, "experiment=tenbosch2018_morph", "model.n_h=3,4"],
}
BRIEF = ["units.cards=1", "units.top=1", "continua.voices=1", "ablation.draws=2"]
NO_QUESTIONS = [
    f"analyses.{name}=null"
    for name in ("layers", "units", "ablation", "removal", "continua", "tokens")
]
OLD = {
    "phone_cnn": {"features", "selectivity"},
    "sparse_ae": {"kl"},
    "genealogy": {"genealogy"},
    "of_hub": {"layers", "removal", "continua"},
}


def commands(folder):
    brief = [f"analyses.{option}" for option in BRIEF]
    hub = [*SMALL, f"source=hf:{folder / 'hub'}", "data.max_utterances=6"]
    of_run = [*QUICK, f"source={folder / 'seeds' / '000-seed-0'}", "callbacks=none"]
    return (
        {name: ("train", overrides, False) for name, overrides in RUNS.items()}
        | {name: ("train", overrides, True) for name, overrides in SWEEPS.items()}
        | {"of_run": ("analyze", [*of_run, *brief, "layers=[relu3,dense_relu1]"], False)}
        | {"of_hub": ("analyze", [*hub, *brief], False)}
        | {"models": ("analyze", [*hub, *NO_QUESTIONS[1:], "pooling=middle_third,centre"], True)}
    )


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    return write_released(folder, commands(folder))


@pytest.fixture(autouse=True)
def unsaved_figures(monkeypatch):
    """Each plot is still called with its data, but the slow layout and rendering are left out."""
    monkeypatch.setattr(
        matplotlib.figure.Figure, "savefig", lambda _, path, **__: Path(path).write_text("new")
    )


@pytest.fixture
def again(released, tmp_path):
    """Repeat the command that made a folder, on a copy of it."""

    def repeat(name, *overrides):
        command, original, multirun = commands(released)[name.removesuffix("-stopped")]
        if not (copy := tmp_path / name).exists():
            shutil.copytree(released / name, copy)
        run_command(command, Arguments([*original, *overrides, f"output_dir={copy}"], multirun))
        return copy

    return repeat


def config(folder):
    return yaml.safe_load((folder / "config.yaml").read_text())


@pytest.mark.parametrize("name", RUNS)
def test_a_model_loads_with_the_same_predictions(released, name):
    assert config(released / name)["format_version"] == 1
    np.testing.assert_allclose(answer(released / name), np.load(released / f"{name}.npy"), 1e-6)


@pytest.mark.parametrize("name", RUNS)
def test_a_stopped_run_resumes_to_the_weights_that_it_would_have_had(released, again, name):
    resumed = again(f"{name}-stopped")
    assert_same_weights(resumed, released / name, tolerance=1e-6)
    old = [section.name for section in load_sections(resumed) if section.outdated]
    assert old == (["forming"] if name == "phone_cnn" else [])


def test_the_old_kl_goes_on_as_the_papers_estimator(released, again):
    before, after = (
        rows(folder / "tables" / "learning_curves.csv")[0]
        for folder in (released / "sparse_ae", again("sparse_ae-stopped"))
    )
    assert after["kl_paper/vowels"] == before["kl/vowels"] and not after.get("kl/vowels")


def test_an_experiments_new_job_gets_the_sizes_that_its_design_had(again):
    copy = again("designs", "model/design=time,frequency")
    sizes = [config(job)["model"]["channels"] for job in sorted(copy.glob("00*"))]
    assert sizes == [[32, 64], [8, 16, 32]]


def test_a_run_is_extended_again_and_again_under_its_own_settings(released, again):
    again("tanh_ae", "trainer.max_epochs=5")
    extended = again("tanh_ae", "trainer.max_epochs=6")
    assert metrics(extended)["train/epochs"] == 6
    assert config(extended)["format_version"] == 2
    assert config(extended)["features"]["level"] == "absolute"
    moved = {"_target_": "phonecnn.models.autoencoders.tanh_ae.TanhAutoencoder"}
    settings = config(released / "tanh_ae")["model"] | moved
    assert config(extended)["model"].items() >= settings.items()
    assert metrics(extended / ".set-aside" / "1") == metrics(released / "tanh_ae")
    assert not list(extended.glob(".set-aside/*/report.html"))
    with pytest.raises(UserError, match="absolute there, relative now"):
        again("tanh_ae", "trainer.max_epochs=6", "features.level=relative")


@pytest.mark.parametrize("name", [*RUNS, *SWEEPS, "of_run", "of_hub", "models"])
def test_a_report_is_redrawn_whole_and_says_what_is_old(released, tmp_path, name):
    copy = shutil.copytree(released / name, tmp_path / name)
    redraw(copy, "report.font_size=11")
    for table in (released / name / "tables").iterdir():
        assert (copy / "tables" / table.name).read_bytes() == table.read_bytes()
    figures = list((released / name / "figures").iterdir())
    assert {(copy / "figures" / figure.name).read_text() for figure in figures} == {"new"}
    assert not (copy / ".set-aside").exists()
    old = [section.name for section in load_sections(copy) if section.outdated]
    assert (copy / "report.html").read_text().count("Old method.") == len(old)
    assert set(old) >= OLD.get(name, set()) and "corpus" not in old


@pytest.mark.parametrize("name", ["of_run", "of_hub"])
def test_an_analysis_is_left_alone_or_finished_under_its_own_settings(released, again, name):
    copy = again(name)
    assert metrics(copy) == metrics(released / name)
    (copy / "metrics.json").unlink()
    again(name)
    assert config(copy)["probes"]["method"] == "ridge"
    assert not any(section.outdated for section in load_sections(copy))


def test_another_command_on_a_folder_without_results_gets_todays_defaults(again):
    (again("of_hub") / "metrics.json").unlink()
    assert config(again("of_hub", *NO_QUESTIONS))["probes"]["method"] == "lda"


@pytest.mark.parametrize("name", [*SWEEPS, "models"])
def test_a_repeated_sweep_keeps_its_jobs_and_marks_them(released, again, name):
    copy = again(name)
    before, after = (rows(folder / "summary.csv") for folder in (released / name, copy))
    assert [row["job"] for row in after] == [row["job"] for row in before]
    assert {row["methods"] for row in after} == {"old"}
    assert all(section.outdated for section in load_sections(copy))


def test_a_sweeps_new_job_gets_the_old_settings_and_is_told_apart(again):
    copy = again("seeds", "seed=0,1,2")
    assert [row["methods"] for row in rows(copy / "summary.csv")] == ["old", "old", "current"]
    assert config(copy / "002-seed-2")["features"]["level"] == "absolute"
    assert "corrected: 000-seed-0, 001-seed-1." in (copy / "report.html").read_text()
    again("seeds", "seed=0,1,2", "trainer.max_epochs=3")
    assert "Old method" not in (copy / "report.html").read_text()


@pytest.mark.parametrize("name", RUNS)
def test_a_run_serves_as_a_source(released, tmp_path, name):
    options = [f"source={released / name}", *QUICK, *NO_QUESTIONS, f"output_dir={tmp_path}"]
    run_command("analyze", Arguments(options))
    score = "test/explained_variance" if name.endswith("_ae") else "test/accuracy"
    assert metrics(tmp_path)[score] == pytest.approx(metrics(released / name)[score])
