"""The package as a user installs it, away from the checkout."""

import os
import subprocess
import sys

import pytest

from tests.commands import ROOT, SMALL_CORPUS, metrics


@pytest.mark.slow
def test_a_built_wheel_trains_and_reports_in_another_folder(tmp_path):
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
