"""What a shareable report says in place of a corpus's and a sweep's names and paths."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from phonecnn.corpus.records import Corpus
from phonecnn.store.run_folder import SweepJob

_PRIVATE_SETTING = re.compile(
    r"(.*[._])?(root|labels|tier|source|path|dir|file|weights|speakers|speaker_pattern)"
)
_PUBLISHED_MODEL = re.compile(r"hf:\w[\w.-]*/[\w.-]+")


def corpus_stand_ins(corpus: Corpus, notes: Iterable[str]) -> dict[str, str]:
    """Drop each note that names a speaker, and each of the reader's that lists anything.

    The reader also lists files, tiers and speakers that did not end up in the corpus.
    """
    names = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, corpus.speakers))})(?!\w)")
    dropped = [
        note
        for note in notes
        if names.search(note) or (note in corpus.notes and re.search(r"[:/]| \(", note))
    ]
    return {
        f"{corpus.root} ({corpus.format})": f"A corpus ({corpus.format})",
        **dict.fromkeys(dropped, ""),
    }


def sweep_stand_ins(jobs: list[SweepJob]) -> dict[str, str]:
    """Number the values of settings that may be names or paths, and the jobs named after them."""
    found: dict[str, str] = {}
    values: dict[str, list[str]] = {}
    for number, job in enumerate(jobs):
        for key, value in job.settings.items():
            if _is_private(key, value):
                if str(value) not in values.setdefault(key, []):
                    values[key].append(str(value))
                found[f"{key}={value}"] = f"{key}=#{values[key].index(str(value)) + 1}"
                found[job.name] = str(number)
        if reason := job.folder.read_failure():
            found[reason] = "failed"
    return found


def _is_private(key: str, value: Any) -> bool:
    text = str(value)
    if _PUBLISHED_MODEL.fullmatch(text):
        return Path(text.removeprefix("hf:")).exists()
    counted = key.endswith("synthetic_speakers")
    return "/" in text or (
        value is not None and not counted and bool(_PRIVATE_SETTING.fullmatch(key))
    )
