"""`make gpu-check`: the GPU tests and the benchmark's GPU rows, as one table, within 8 minutes."""

import os
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import torch

from phonecnn.errors import UserError
from phonecnn.run.devices import choose_device, device_name

TEST_SECONDS, ALL_SECONDS = 300, 450
_GRACE_SECONDS = 10
_OUTCOMES = ("passed", "failed", "skipped")
_RACES = ("phone", "keyword", "autoencoders", "mixtures")


def run_within(seconds: float, *arguments: str, **variables: str) -> int | None:
    """Run Python, and give its exit code, or None if it ran out of time."""
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, env=os.environ | variables, start_new_session=True) as process:
        try:
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)  # pytest then reports the tests that have ended.
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
            return None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def outcome_table(report: Path) -> list[str]:
    """Give a line for each test function in pytest's JUnit file."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        if name := case.get("name", "").partition("[")[0].removeprefix("test_").replace("_", " "):
            tags = {child.tag for child in case}
            unfailed = "skipped" if "skipped" in tags else "passed"
            counts[name]["failed" if tags & {"failure", "error"} else unfailed] += 1
    lines = [f"{'test':<70}" + "".join(f"{outcome:>9}" for outcome in _OUTCOMES)]
    for name, count in sorted(counts.items()):
        lines.append(f"{name:<70}" + "".join(f"{count[outcome]:>9}" for outcome in _OUTCOMES))
    return lines


def verdict(code: int | None) -> str:
    return "ran out of time" if code is None else "failed" if code else "passed"


def main() -> int:
    start = time.monotonic()
    try:
        device = choose_device("cuda")
    except UserError as error:
        reason = str(error).partition("\n")[0].removesuffix(" Leave out trainer.accelerator.")
        print(f"Nothing was checked. {reason}")
        return 1
    with TemporaryDirectory() as scratch:
        report, workers = Path(scratch) / "tests.xml", min(os.cpu_count() or 1, 8)
        options = ["-q", "--tb=short", f"--numprocesses={workers}", f"--junitxml={report}"]
        tests = run_within(
            TEST_SECONDS, "-m", "pytest", *options, "tests/test_gpu.py", OMP_NUM_THREADS="1"
        )
        print(f"\ntorch {torch.__version__}, {device_name(device, torch.cuda.device_count())}")
        print("\n".join(outcome_table(report)), end="\n\n", flush=True)
    left = ALL_SECONDS - (time.monotonic() - start)
    races = run_within(left, "-m", "benchmarks", *_RACES, "--device=cuda")
    print(f"\nThe tests {verdict(tests)}. The benchmark {verdict(races)}.")
    print(f"It took {time.monotonic() - start:.0f} s.")
    return int((tests, races) != (0, 0))


if __name__ == "__main__":
    sys.exit(main())
