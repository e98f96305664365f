"""A command in a process of its own, with its time and its peak memory."""

import io
import os
import subprocess
import sys
import tarfile
import time
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Finished:
    """`lines` holds what it printed, each with the seconds that had passed by then."""

    seconds: float
    gigabytes: float
    lines: list[tuple[float, str]]

    def when(self, text: str) -> float:
        return next(seconds for seconds, line in self.lines if text in line)

    @property
    def own_seconds(self) -> float:
        """Give the time that a script measured itself, and printed last."""
        return float(self.lines[-1][1])


def run_python(*arguments: object, cache: Path, code: Path = CHECKOUT, status: int = 0) -> Finished:
    """Run Python in a checkout, with this cache and with W&B offline."""
    settings = {"PYTHONPATH": str(code), "PHONECNN_CACHE": str(cache), "WANDB_MODE": "offline"}
    start, command = time.perf_counter(), [sys.executable, "-u", *map(str, arguments)]
    with subprocess.Popen(
        command,
        cwd=code,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        lines = [(time.perf_counter() - start, line) for line in process.stdout or ()]
        _, ended, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ended) != status:
        sys.exit(f"{' '.join(command)} failed:\n{''.join(line for _, line in lines)}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Finished(time.perf_counter() - start, usage.ru_maxrss * unit / 1e9, lines)


def earlier_code(commit: str, folder: Path) -> Path:
    """Unpack and compile a commit of this repository, so that its first run is not slower."""
    archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return folder
