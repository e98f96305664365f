"""Aligning recordings side by side. Workers only compute, and their parent writes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

from phonecnn.corpus.alignment.decoding import place_phones
from phonecnn.corpus.alignment.fit import misfit, tiers_of
from phonecnn.corpus.alignment.tasks import Task
from phonecnn.corpus.audio import read_audio
from phonecnn.corpus.labels.textgrid_writing import textgrid_text
from phonecnn.errors import UserError


def align_one(task: Task) -> tuple[str, str]:
    """Give a TextGrid's text, or else the reason why there is none."""
    if not any(word.known for word in task.words):
        return "", "None of its words is in the dictionary."
    try:
        wave = read_audio(task.audio, channel=task.channel)
    except UserError as error:
        return "", str(error)
    placed = place_phones(wave, task.words)
    if fault := misfit(placed, task.words, task.tolerance):
        return "", f"The transcript does not fit its audio: {fault}."
    return textgrid_text(tiers_of(placed, task.words, len(wave)), len(wave)), ""


def align_each(tasks: list[Task], workers: int | None) -> Iterator[tuple[Task, str, str]]:
    """Give each task with its result as it finishes. None takes a worker for each core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(workers or cores or 1, len(tasks))
    if workers <= 1:
        yield from ((task, *align_one(task)) for task in tasks)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        futures = {pool.submit(align_one, task): task for task in tasks}
        for future in as_completed(futures):
            yield futures.pop(future), *future.result()
    except BrokenProcessPool:
        raise UserError(
            "A worker ended, perhaps for lack of memory. Repeat the command with fewer workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
