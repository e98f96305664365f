"""Repeat a job from its saved config: `python -m phonecnn.run.job FOLDER`."""

import sys
from pathlib import Path

from phonecnn.errors import require
from phonecnn.report.saved_style import saved_style
from phonecnn.run.exits import ending_cleanly
from phonecnn.run.job import cluster
from phonecnn.run.job.running import run_job
from phonecnn.store.run_folder import RunFolder

if __name__ == "__main__":
    with ending_cleanly():
        require(len(sys.argv) == 2, "Give one argument: a folder that holds a config.yaml.")
        job = RunFolder(Path(sys.argv[1]).resolve())
        if cluster.is_leader() or not job.finished:
            settings = job.read_config()
            run_job(job, settings | {"report": settings["report"] | saved_style(job.path)})
