import numpy as np
import pytest

from calibration.claims.genealogy import planted_tree
from phonecnn.analyses.genealogy.analysis import genealogy_section
from phonecnn.analyses.genealogy.report.generation import generation_section
from phonecnn.data.clips import LOG_MEL
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from phonecnn.report.section_files import save_section
from phonecnn.report.style import Style
from phonecnn.report.writing import write_report
from phonecnn.store.atomic import write_json
from phonecnn.store.run_folder import RunFolder, SweepJob
from tests.commands import rows

FRONT_END = FrontEnd(LOG_MEL, 16000)


def job(root, width, filters, seed=0, lr=0.1):
    """A finished job, or without filters a failed one."""
    folder = RunFolder(root / f"{width}-{seed}-{lr}")
    model = {"_target_": "phonecnn.models.keyword_cnn.model.KeywordCNN", "n_h": width}
    folder.write_config({"model": model, "seed": seed})
    if filters is None:
        folder.failure_file.write_text("The loss became nan.")
    else:
        save_section(folder.path, generation_section(filters, np.zeros(width), FRONT_END))
        write_json(folder.metrics_file, {"test/accuracy": width / 10})
    return SweepJob(folder, {"model.n_h": width, "seed": seed, "model.lr": lr})


def table(section, name):
    return next(each.rows for each in section.tables if each.name == name)


def test_each_seed_and_setting_has_its_own_tree_whatever_the_order(tmp_path):
    rng, jobs, expected = np.random.default_rng(0), [], []
    for seed, lr in ((0, 0.1), (0, 0.2), (1, 0.1)):
        filters, parents = planted_tree(rng, (2, 4, 8))
        jobs += [job(tmp_path, width, each, seed, lr) for width, each in filters.items()]
        expected += [(seed, lr, n, parent) for n, own in parents.items() for parent in own]
    section, again = (genealogy_section(each, draws=19) for each in (jobs, jobs[::-1]))
    links = table(section, "genealogy")
    assert [(x["seed"], x["model.lr"], x["n_h"], x["parent"]) for x in links] == expected
    assert section.tables == again.tables and section.metrics == again.metrics
    repeated = {(x["model.lr"], x["n_h"], x["seeds"]) for x in table(section, "repeatability")}
    assert repeated == {(0.1, 2, 2), (0.1, 4, 2), (0.1, 8, 2)}


def test_failed_and_missing_generations_are_shown(tmp_path):
    filters, _ = planted_tree(np.random.default_rng(0), (2, 4, 8))
    jobs = [job(tmp_path, n, None if n == 2 else filters[n]) for n in filters]
    jobs += [job(tmp_path, n, filters[n], seed=1) for n in (2, 8)]
    save_section(tmp_path, genealogy_section(jobs, draws=19))
    page = write_report(tmp_path, Style(dpi=20)).read_text()
    assert "n_h=2 (failed)" in page and "n_h=4 (missing)" in page
    states = [row["status"] for row in rows(tmp_path / "tables" / "generations.csv")]
    assert states == ["failed", "finished", "finished", "finished", "missing", "finished"]
    links = rows(tmp_path / "tables" / "genealogy.csv")
    assert [(row["seed"], row["n_h"], row["parent_n_h"]) for row in links] == [("0", "8", "4")] * 8


def test_one_width_and_one_seed_have_no_genealogy(tmp_path):
    jobs = [job(tmp_path, 2, np.ones((2, 8, 20)), lr=lr) for lr in (0.1, 0.2)]
    assert genealogy_section(jobs) is None


@pytest.mark.parametrize("kind", ["mel", "mfcc"])
def test_only_frequencies_are_labelled_in_hertz(kind):
    front_end = FrontEnd(FeatureSettings(kind, 480, 512, 160, 40, 40), 16000)
    (figure,) = generation_section(np.ones((2, 8, 20)), np.zeros(2), front_end).figures
    assert ("Hz" in figure.data["scales"]["label"]) == (kind == "mel")
    assert figure.data["scales"]["hop_ms"] == 10
