import shutil
import subprocess
import sys

from matplotlib.image import imread

from phonecnn.run.config.arguments import CONF
from tests.commands import ROOT, finish, start


def test_help_lists_the_models_without_importing_torch_or_hydra():
    shown = finish(start("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}))
    imported = {line.split("|")[-1].strip() for line in shown.splitlines() if "|" in line}
    assert "argparse" in imported
    assert not imported & {"torch", "hydra", "numpy"}
    assert all(path.stem in shown for path in (CONF / "model").glob("*.yaml"))


def test_importing_the_package_does_not_import_torch():
    code = "import sys, phonecnn; phonecnn.read_corpus; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_a_flag_may_stand_between_overrides():
    assert "seed: 3" in finish(start("seed=3,4", "-m", "logger=none", "--cfg", "job"))


def test_bad_input_ends_with_a_message_and_leaves_nothing(tmp_path):
    (tmp_path / "empty").mkdir()
    shown = finish(start("data.root=empty", cwd=tmp_path), code=1)
    assert str(tmp_path / "empty") in shown
    assert "Traceback" not in shown
    assert not list((tmp_path / "outputs").iterdir())


def test_redrawing_needs_only_the_sections(tiny_run, tmp_path):
    shutil.copytree(tiny_run / "sections", tmp_path / "run" / "sections")
    options = ["source=run", "output_dir=paper", "report.dpi=20", "+report.names={aa:ɑ,iy:i}"]
    finish(start(*options, script="redraw.py", cwd=tmp_path))
    assert imread(tmp_path / "paper" / "figures" / "recall.png").shape[:2] == (60, 140)
    assert not (tmp_path / "run" / "figures").exists()
