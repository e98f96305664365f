"""Our own records, empty or cut short, as a crash or a full disk leaves them."""

import shutil

import pytest

from phonecnn.errors import UserError
from tests.any_models import blank_figures  # noqa: F401
from tests.commands import TINY, metrics, redraw, train

pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture
def run(tiny_run, tmp_path):
    return shutil.copytree(tiny_run, tmp_path / "run")


def cut(path, share):
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])


def test_a_run_with_damaged_sections_is_extended(run):
    cut(run / "sections" / "scores.npz", 0.5)
    cut(run / "sections" / "corpus.npz", 0)
    with pytest.raises(UserError, match=r"corpus\.npz is damaged"):
        redraw(run)
    assert metrics(train(run, *TINY, "trainer.max_epochs=3"))["train/epochs"] == 3


def test_damaged_metrics_are_computed_again(run, tiny_run):
    cut(run / "metrics.json", 0.5)
    assert metrics(train(run, *TINY)) == metrics(tiny_run)


@pytest.mark.parametrize("share", [0, 0.5, 0.8])
@pytest.mark.parametrize("name", ["config.yaml", "splits.json"])
def test_a_record_that_cannot_be_made_again_is_named(run, tiny_run, name, share):
    cut(run / name, share)
    with pytest.raises(UserError, match=f"{name} is damaged"):
        train(run, *TINY, "trainer.max_epochs=3")
    assert metrics(run) == metrics(tiny_run)


@pytest.mark.parametrize("content", ["", '{"format_version": 1, "jobs": 3}'])
def test_a_sweeps_damaged_record_is_named(tmp_path, content):
    (tmp_path / "sweep.json").write_text(content)
    with pytest.raises(UserError, match=r"sweep\.json is damaged"):
        train(tmp_path, *TINY, "seed=0,1", multirun=True)
