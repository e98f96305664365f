"""The package as a user installs it, away from the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.commands import QUICK, ROOT, SMALL_CORPUS, metrics, rows


@pytest.mark.slow
def test_a_built_wheel_trains_in_another_folder_and_runs_the_example_project(tmp_path):
    def run(*command, **options):
        return subprocess.run(command, check=True, cwd=tmp_path, stdout=subprocess.PIPE, **options)

    uv, site = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "site"
    run(*uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    run(*uv, "pip", "install", "--python", sys.executable, "--no-deps", "--target", site, wheel)
    env = os.environ | {"PYTHONPATH": str(site)}
    code = "import phonecnn.callbacks as c, phonecnn.conf as f; print(c.__file__, f.__file__)"
    assert run(sys.executable, "-c", code, env=env, text=True).stdout.count(str(site)) == 2
    assert (site / "phonecnn" / "py.typed").exists()
    run(
        site / "bin" / "phonecnn-train",
        *SMALL_CORPUS,
        "data.per_class=9",
        "trainer.max_epochs=1",
        env=env,
    )
    (folder,) = (tmp_path / "outputs").iterdir()
    assert metrics(folder)["train/epochs"] == 1

    project = shutil.copytree(ROOT / "examples" / "keywords", tmp_path / "project")
    env["PYTHONPATH"] += f"{os.pathsep}{project}"
    brief = *SMALL_CORPUS, *QUICK, "trainer.max_epochs=1", "reducers.genealogy.draws=19"
    chosen = "--config-dir", project / "my_conf", "experiment=widths", "output_dir=sweep"
    run(site / "bin" / "phonecnn-train", *chosen, *brief, env=env)
    links = rows(tmp_path / "sweep" / "tables" / "genealogy.csv")
    assert [row["n_h"] for row in links] == ["16"] * 16 + ["32"] * 32
