import json
import shutil

import pytest
import yaml

from phonecnn.errors import UserError
from tests.commands import TINY, assert_same_weights, metrics, rows, train


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return train(tmp_path_factory.mktemp("sweep"), *TINY, "model.dropout=0.5,0.2", multirun=True)


@pytest.fixture
def sweep(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "sweep")


def test_each_job_equals_the_same_run_alone(finished, tiny_run):
    summary = rows(finished / "summary.csv")
    assert [row["model.dropout"] for row in summary] == ["0.5", "0.2"]
    assert_same_weights(finished / summary[1]["job"], tiny_run)
    assert float(summary[1]["test/accuracy"]) == metrics(tiny_run)["test/accuracy"]


def test_a_new_swept_key_adds_only_the_missing_jobs_and_averages_over_seeds(sweep):
    before = {path: path.stat().st_mtime_ns for path in sweep.glob("*/metrics.json")}
    train(sweep, *TINY, "seed=0,1", "model.dropout=0.20", multirun=True)
    summary = rows(sweep / "summary.csv")
    settings = [(row["model.dropout"], row["seed"]) for row in summary]
    assert settings == [("0.5", "0"), ("0.2", "0"), ("0.2", "1")]
    assert before == {path: path.stat().st_mtime_ns for path in before}
    one, two = (
        r for r in rows(sweep / "tables" / "comparison.csv") if r["metric"] == "test/accuracy"
    )
    assert (one["seeds"], one["low"], two["seeds"]) == ("1", "", "2")
    mean = sum(float(row["test/accuracy"]) for row in summary[1:]) / 2
    assert float(two["mean"]) == pytest.approx(mean)


def test_more_epochs_extend_every_job(sweep):
    train(sweep, *TINY, "model.dropout=0.5,0.2", "trainer.max_epochs=3", multirun=True)
    assert [row["train/epochs"] for row in rows(sweep / "summary.csv")] == ["3", "3"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model.dropout=0.7,0.8", "model.lr=0.1"], "model.lr: 0.01 there, 0.1 now"),
        (["model.dropout=0.5", "trainer.max_epochs=3"], "001-dropout-0.2"),
    ],
)
def test_jobs_that_would_not_be_comparable_are_refused(sweep, overrides, message):
    before = sorted(sweep.iterdir())
    with pytest.raises(UserError, match=message):
        train(sweep, *TINY, *overrides, multirun=True)
    assert sorted(sweep.iterdir()) == before


def test_a_run_and_a_sweep_do_not_take_each_others_folder(sweep, tiny_run):
    with pytest.raises(UserError, match="holds a sweep"):
        train(sweep, *TINY)
    with pytest.raises(UserError, match="already holds"):
        train(tiny_run, *TINY, multirun=True)


def test_a_failed_job_or_reducer_leaves_the_rest_and_fails_the_sweep(tmp_path):
    broken = "+reducers.mine._target_=math.sqrt"
    with pytest.raises(UserError, match=r"(?s)Mine: TypeError.*loss became"):
        train(tmp_path, *TINY, "model.lr=1e30,0.01", broken, multirun=True)
    failed, fine = rows(tmp_path / "summary.csv")
    assert (failed["status"], failed["test/accuracy"], fine["status"]) == ("failed", "", "finished")
    assert "loss became" in failed["reason"]
    assert "loss became" in (tmp_path / "report.html").read_text()


def test_swept_groups_are_named_by_their_choice(tmp_path):
    train(tmp_path, *TINY, "features=mel,gammatone", "trainer.max_epochs=0", multirun=True)
    assert [row["features"] for row in rows(tmp_path / "summary.csv")] == ["mel", "gammatone"]


def test_the_page_ranks_by_validation_and_never_by_test(sweep):
    for job, val, test in zip(sorted(sweep.glob("00*")), (0.2, 0.3), (0.9, 0.1), strict=True):
        figures = {"val/balanced_accuracy": val, "val/loss": val, "test/balanced_accuracy": test}
        (job / "metrics.json").write_text(json.dumps(metrics(job) | figures))
    train(sweep, *TINY, "model.dropout=0.5,0.2", multirun=True)
    ranked = rows(sweep / "tables" / "ranking.csv")
    assert [(x["rank"], x["model.dropout"]) for x in ranked] == [("1", "0.2"), ("2", "0.5")]
    assert "model.dropout=0.2 has the highest val/bal" in (sweep / "report.html").read_text()
    train(sweep, *TINY, "model.dropout=0.5,0.2", "optimized_metric=val/loss", multirun=True)
    assert rows(sweep / "tables" / "ranking.csv")[0]["model.dropout"] == "0.5"


def test_settings_that_tie_have_no_winner(sweep, capsys):
    for job in sweep.glob("00*"):
        (job / "metrics.json").write_text(json.dumps(metrics(job) | {"val/balanced_accuracy": 0.2}))
    train(sweep, *TINY, "model.dropout=0.5,0.2", multirun=True)
    for text in (capsys.readouterr().out, (sweep / "report.html").read_text()):
        assert "Of 2 settings, 2 tie for the best" in text and "does best" not in text


def change_config(job, change):
    config = yaml.safe_load((job / "config.yaml").read_text())
    change(config)
    (job / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


def test_a_job_folder_chooses_only_among_our_own_reducers(sweep, tmp_path):
    made = {"_target_": "os.mkdir", "path": str(tmp_path / "made")}
    ours = {"_target_": "phonecnn.report.sections.sweep.jobs_section"}
    theirs = {
        "again": {"_target_": "tests.followers.comparison_again"},
        "nested": ours | {"jobs": made},
    }
    change_config(sweep / "000-dropout-0.5", lambda config: config["reducers"].update(theirs))
    train(sweep, *TINY, "model.dropout=0.2", multirun=True)
    assert not (tmp_path / "made").exists()
    assert not list((sweep / "sections").glob("*again*"))
    named = "+reducers.again._target_=tests.followers.comparison_again"
    train(sweep, *TINY, "model.dropout=0.2", named, multirun=True)
    assert list((sweep / "sections").glob("*again*"))


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("data._target_", "data._target_=their_package.Data", "names the code their_package"),
        ("seed", "hydra.searchpath=[pkg://their_package]", "damaged"),
    ],
)
def test_a_sweeps_record_chooses_no_code(sweep, key, text, message):
    record = json.loads((sweep / "sweep.json").read_text())
    record["swept"].append(key)
    record["overrides"]["000-dropout-0.5"][key] = text
    (sweep / "sweep.json").write_text(json.dumps(record))
    with pytest.raises(UserError, match=message):
        train(sweep, *TINY, "model.dropout=0.2", multirun=True)


def test_a_saved_style_chooses_no_code(sweep, tmp_path):
    style = {"shareable": False, "font": {"_target_": "os.mkdir", "path": str(tmp_path / "made")}}
    (sweep / ".report-style.json").write_text(json.dumps({"style": style}))
    with pytest.raises(UserError, match="names code"):
        train(sweep, *TINY, "model.dropout=0.2", multirun=True)
    assert not (tmp_path / "made").exists()
