"""A job on several devices, in a process of its own.

Lightning starts the other ranks by running its own command line again. Here that is this module
and one job, where in the command's process it would be the whole sweep.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from phonecnn.errors import explain, require
from phonecnn.run.job import cluster
from phonecnn.store.atomic import write_text
from phonecnn.store.run_folder import RunFolder

_CONFIG = "PHONECNN_JOB_CONFIG"


def run_in_worker(folder: RunFolder, config: dict[str, Any]) -> None:
    """Run the job's ranks, and leave none of them behind, however this process ends."""
    with subprocess.Popen(
        [sys.executable, "-m", "phonecnn.run.job.worker", str(folder.path)],
        env=os.environ | {_CONFIG: json.dumps(config)},
        stdin=subprocess.PIPE,
        start_new_session=True,
    ) as worker:
        try:
            code = worker.wait()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(worker.pid, signal.SIGKILL)
    require(code == 0, folder.read_failure() or f"A rank of the job ended with code {code}.")


def _end_with_parent() -> None:
    """The parent never writes to our input, so a read returns only once the parent is gone."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)


def _main(folder: RunFolder) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    leader = cluster.is_leader()
    try:
        from phonecnn.run.job.training import train_and_test

        train_and_test(folder, json.loads(os.environ[_CONFIG]))
    except Exception as error:
        reason = explain(error)
        if leader:
            write_text(folder.failure_file, reason + "\n")
        sys.exit(1)


if __name__ == "__main__":
    _main(RunFolder(Path(sys.argv[1])))
