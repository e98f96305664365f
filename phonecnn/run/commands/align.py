"""The `align` command: phone labels for English recordings, from their transcripts."""

import shlex
from collections import Counter
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phonecnn.counts import counted
from phonecnn.errors import require
from phonecnn.progress import console
from phonecnn.run.commands.parsing import command
from phonecnn.run.config.arguments import Arguments

if TYPE_CHECKING:
    from phonecnn.corpus.alignment.aligning import Outcome

_EXAMPLES = """\
examples:
  {align} data.root=recordings output_dir=aligned
      each recording has a .txt or a .lab; the same command resumes, and redoes what has changed
  {align} data.root=recordings output_dir=aligned dictionary=words.txt
  {align} data.download=true output_dir=dev-clean
      fetch LibriSpeech's dev-clean, and align that
  {align} --cfg job
      every option and its value
"""
_SHOWN = 10


def _align(arguments: Arguments) -> None:
    from phonecnn.corpus.alignment.aligning import align_corpus
    from phonecnn.run.config.composing import single_config

    if not (config := single_config("align", arguments)):
        return
    data = config["data"]
    root = data["root"]
    require(isinstance(data["download"], bool), "Give data.download as true or false.")
    if data["download"]:
        from phonecnn.data.librispeech import dev_clean

        root = dev_clean(root)
    require(root, "Give data.root, a folder of recordings with transcripts, or data.download=true.")
    output = Path(config["output_dir"] or f"outputs/{datetime.now():%Y-%m-%d-%H%M%S}-aligned")
    outcome = align_corpus(
        root,
        output,
        speaker_pattern=data["speaker_pattern"],
        speakers=data["speakers"],
        **{name: config[name] for name in ("dictionary", "workers", "tolerance")},
    )
    _report(outcome, output)
    require(outcome.aligned, "No recording was aligned.")
    console.print(
        "The labels are automatic, so look at some in Praat. "
        f"To train on them, give {shlex.quote(f'data.root={output}')}"
    )


def _report(outcome: "Outcome", output: Path) -> None:
    from phonecnn.corpus.account import left_out_line
    from phonecnn.corpus.files import clean_name

    unknown = [(word, task) for task in outcome.tried for word in task.words if not word.known]
    counts = Counter(word.text for word, _ in unknown).most_common()
    first = {word.text: clean_name(task.name.as_posix()) for word, task in reversed(unknown)}
    words = [{"word": word, "count": times, "first_in": first[word]} for word, times in counts]
    failures = [failure._asdict() for failure in outcome.failures]
    words_file = _write_list(output, "unknown_words", words, ["word", "count", "first_in"])
    failures_file = _write_list(output, "not_aligned", failures, ["file", "reason"])

    lines = list(outcome.account.notes)
    for each in outcome.account.left_out():
        lines += [left_out_line(each.count, each.unit, each.reason, ", ".join(each.examples))]
    earlier = f" {outcome.resumed} were done before." if outcome.resumed else ""
    lines += [
        f"Aligned {outcome.aligned} of {outcome.aligned + len(failures)} recordings.{earlier}"
    ]
    if failures:
        lines += [f"Not aligned (all are in {failures_file}):"]
        lines += [f"  {file}: {reason}" for file, reason in outcome.failures[:_SHOWN]]
    if words:
        lines += [
            f"The dictionary lacks {counted(len(words), 'word')}, labelled spn: "
            f"{', '.join(word for word, _ in counts[:_SHOWN])}. All are in "
            f"{words_file}. Add them with dictionary=FILE."
        ]
    console.print("\n".join(lines))


def _write_list(output: Path, name: str, rows: list[dict[str, Any]], columns: list[str]) -> Path:
    """Write `<name>.csv` or, beside one that the user has typed into, `<name>-2.csv`."""
    from phonecnn.report.section import Table
    from phonecnn.report.table_files import table_text
    from phonecnn.store.own_files import OwnFiles

    own, text = OwnFiles(output), table_text(Table(name, name, rows, columns=columns), False)
    paths = (output / f"{name}{f'-{number}' * (number > 1)}.csv" for number in count(1))
    path = next(each for each in paths if own.is_free(each) or each.read_bytes() == text.encode())
    if own.is_free(path) or not own.knows(path):
        own.write_text(path, text)
    if path.stem != name:
        console.print(f"{output / name}.csv may hold your work, so the new list is {path.name}.")
    return path


def main() -> None:
    description = "Label the words and phones of English recordings, from their transcripts."
    command(description, lambda program: _EXAMPLES.format(align=program), _align)
