"""Running the product's commands from tests."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import torch

from phonecnn.run.commands.redraw import _redraw
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.sweep.running import run_command

ROOT = Path(__file__).parents[1]
SMALL_CORPUS = ["data.synthetic_speakers=6", "data.synthetic_utterances=2"]
QUICK = ["logger=none", "report.dpi=40", "trainer.accelerator=cpu"]
TINY = [
    *SMALL_CORPUS,
    *QUICK,
    "callbacks=none",
    "model.dense=[32]",
    "model.dropout=0.2",
    "data.per_class=10",
    "data.batch_size=32",
    "trainer.max_epochs=2",
]
REFERENCE_SPLIT = [
    "data.test_speakers=[1088,1970,32,3664,5789,7367]",
    "data.val_speakers=[226,332]",
]


def train(output, *overrides, multirun=False):
    """Run the train command in this process. A later override replaces an earlier one."""
    run_command("train", Arguments([*overrides, f"output_dir={output}"], multirun))
    return output


def redraw(source, *overrides):
    _redraw(Arguments([f"source={source}", *overrides]))


def start(*arguments, script="train.py", env=None, **options):
    """Start a command in a process of its own."""
    return subprocess.Popen(
        [sys.executable, str(ROOT / script), *map(str, arguments)],
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )


def finish(process, code=0):
    """Wait for a command, check its exit code, and give what it printed."""
    try:
        output, _ = process.communicate(timeout=900)
    finally:
        process.kill()
    assert process.returncode == code, output
    return output


def run_script(commands, folder):
    """Run a page's shell commands as they stand, and give what they printed."""
    for script in ("align.py", "analyze.py", "train.py"):
        (folder / script).symlink_to(ROOT / script)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-c", commands],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def checkpoint(folder, which="last"):
    return torch.load(folder / "checkpoints" / f"{which}.ckpt", weights_only=True)


def assert_same_weights(one, other, tolerance=0):
    for which in ("last", "best"):
        weights = (checkpoint(folder, which)["state_dict"] for folder in (one, other))
        torch.testing.assert_close(*weights, rtol=0, atol=tolerance)
