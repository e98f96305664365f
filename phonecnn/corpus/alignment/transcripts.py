"""Which transcript belongs to which recording."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from phonecnn.corpus.files import File, stem_of
from phonecnn.corpus.labels.htk import lab_kind
from phonecnn.corpus.pairing import pair_files
from phonecnn.errors import UserError
from phonecnn.store.user_text import read_user_text

_TIMIT_SPAN = re.compile(r"\s*0\s+\d{4,}\s+(?=\S)")


class Transcript(NamedTuple):
    """A recording's `text`, or else the `fault` that keeps its file from being read."""

    file: File
    text: str
    fault: str = ""


def find_transcripts(audio: list[File], files: list[File]) -> dict[Path, list[Transcript]]:
    """Give each recording's `.txt`, its `.lab` and its lines in a `.trans.txt`, if any."""
    found = defaultdict(list)
    for kind in ("txt", "lab"):
        for sound, file in pair_files(audio, [file for file in files if file.kind == kind]):
            if transcript := _of_one_recording(file):
                found[sound.path].append(transcript)
    lines: dict[File, list[Transcript]] = defaultdict(list)
    for file in files:
        if file.kind == "txt" and file.stem.casefold().endswith(".trans"):
            for line in filter(str.strip, read_user_text(file.path).split("\n")):
                name, *words = line.split()
                lines[file._replace(stem=stem_of(name))].append(Transcript(file, " ".join(words)))
    for sound, line_of in pair_files(audio, list(lines)):
        found[sound.path] += lines.get(line_of, [])
    return found


def _of_one_recording(file: File) -> Transcript | None:
    try:
        if file.kind == "lab" and lab_kind(file.path):
            return None
        text = read_user_text(file.path)
    except UserError as error:
        return Transcript(file, "", str(error))
    span = _TIMIT_SPAN.match(text)
    return Transcript(file, text[span.end() :] if span else text)
