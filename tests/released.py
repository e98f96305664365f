"""Folders of format 1, written by the code of the commit that released it."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from tests.any_models import save_tiny
from tests.commands import ROOT

COMMIT = "4d2d4a9"


def write_released(folder, commands):
    """Run `commands`, each a name with (command, overrides, multirun), into `folder / name`.

    A single training run also leaves `<name>-stopped`, as it was after its first epoch, and
    `<name>.npy`, with its model's `answer`. `hub` holds a tiny wav2vec2 for them to analyse.
    """
    git = ["git", "archive", COMMIT, "phonecnn", "callbacks", "conf"]
    archive = shutil.which("git") and subprocess.run(git, cwd=ROOT, capture_output=True).stdout
    if not archive:
        pytest.skip(f"git lacks the commit {COMMIT}")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "code", filter="data")
    shutil.copy(ROOT / "tests" / "released_script.py", folder / "code")
    save_tiny("wav2vec2", folder / "hub")
    done = subprocess.run(
        [sys.executable, "released_script.py", str(folder), json.dumps(commands)],
        cwd=folder / "code",
        env=os.environ | {"PHONECNN_CACHE": str(folder / "cache")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return folder
