"""From a folder of recordings with transcripts to a folder that `read_corpus` reads."""

from collections.abc import Collection
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from phonecnn.corpus.account import Account
from phonecnn.corpus.alignment.dictionary import load_dictionary, require_pocketsphinx
from phonecnn.corpus.alignment.output import Output, require_apart
from phonecnn.corpus.alignment.record import Record
from phonecnn.corpus.alignment.tasks import Failure, Task, find_tasks
from phonecnn.corpus.alignment.workers import align_each
from phonecnn.corpus.files import AUDIO, clean_name, find_files
from phonecnn.corpus.speaker_table import SpeakerTable
from phonecnn.errors import require, require_count, require_number
from phonecnn.progress import track
from phonecnn.store.run_folder import locked


@dataclass(frozen=True)
class Outcome:
    """What came of aligning. `tried` had words, and `resumed` of them were done before."""

    tried: list[Task]
    aligned: int
    resumed: int
    failures: list[Failure]
    account: Account


def align_corpus(
    root: str | Path,
    output: str | Path,
    *,
    dictionary: str | Path | None = None,
    speaker_pattern: str | None = None,
    speakers: str | Path | None = None,
    workers: int | None = None,
    tolerance: float = 1.0,
    only: Collection[str] | None = None,
) -> Outcome:
    """Write a TextGrid and a copy of the audio for each recording whose transcript fits it.

    `output` gets the same folders as `root`, and what it already has is not done again.
    `dictionary` is a file of further pronunciations, `tolerance` scales the limits on a misfit,
    and the speakers are recognised as in `read_corpus`. `only` chooses recordings, by their paths
    below `root` without an extension.
    """
    require_pocketsphinx()
    require_number("tolerance", tolerance, least=0.1)
    if workers is not None:
        require_count("workers", workers)
    root, output, account = _path(root), _path(output), Account()
    files = find_files(root, "data.root", account)
    require_apart(output, root, files)
    if only is not None:
        files = [each for each in files if each.name in only or each.kind not in AUDIO]
    words = load_dictionary(_path(dictionary) if dictionary else None)
    table = SpeakerTable(_path(speakers) if speakers else None)
    tasks, failures = find_tasks(root, files, words, table, speaker_pattern, tolerance, account)
    first = f" {failures[0].file}: {failures[0].reason}" if failures else ""
    require(tasks, f"No recording in {root} can be aligned.{first}")

    with locked(output, "align"):
        folder = Output(output)
        folder.check(tasks)
        Record().write(folder.own)
        folder.tidy(tasks, account)
        waiting = [task for task in tasks if not folder.is_done(task)]
        for task, textgrid, fault in track(align_each(waiting, workers), "Aligning", len(waiting)):
            folder.save(task, textgrid, fault)
            folder.copy_audio(task)
        aligned = {}
        for task in tasks:
            folder.copy_audio(task)
            if fault := folder.fault(task):
                failures.append(Failure(clean_name(task.name.as_posix()), fault))
            else:
                aligned[clean_name(task.textgrid.as_posix())] = task
        Record(
            finished=True,
            aligner=f"PocketSphinx {version('pocketsphinx')}",
            not_aligned=len(failures),
            speakers={name: task.speaker for name, task in aligned.items() if task.speaker},
            channels={name: t.channel for name, t in aligned.items() if t.channel is not None},
        ).write(folder.own)
        folder.own.forget_the_gone()
    return Outcome(tasks, len(aligned), len(tasks) - len(waiting), sorted(failures), account)


def _path(value: str | Path) -> Path:
    return Path(value).expanduser().resolve()
