"""What a shareable report and W&B get in place of names and paths."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from phonecnn.corpus.records import Corpus
from phonecnn.store.run_folder import SweepJob

_PRIVATE_SETTING = re.compile(
    r"(.*[._])?(root|labels|tier|source|path|dir|files?|weights|speakers|speaker_pattern|stimuli)"
)
_PUBLIC_SETTING = re.compile(
    r"data\.(format|phone_set|timit_test|version|words|synthetic_speakers)"
    r"|.*\.(abx|min|max|least)_speakers|(.*\.)?layers?|provenance\.versions\..*"
)
_FILE_NAME = re.compile(r"[/\\]|\w\.[A-Za-z]{2,}")
_PUBLISHED_MODEL = re.compile(r"hf:\w[\w.-]*/[\w.-]+")


def corpus_redactions(corpus: Corpus, notes: Iterable[str]) -> dict[str, str]:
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


def sweep_redactions(jobs: list[SweepJob]) -> dict[str, str]:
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
    """Tell whether a setting's value may hold a name or a path."""
    if isinstance(value, str) and _PUBLISHED_MODEL.fullmatch(value):
        return Path(value.removeprefix("hf:")).exists()
    if value is None or isinstance(value, bool) or _PUBLIC_SETTING.fullmatch(key):
        return False
    if _PRIVATE_SETTING.fullmatch(key):
        return True
    if not re.search(r"[^\d\s\[\],.e+-]", str(value)):  # Numbers, alone or in lists.
        return False
    if key.endswith("_target_"):
        return not str(value).startswith("phonecnn.")
    return key.startswith(("data.", "source.")) or bool(_FILE_NAME.search(str(value)))


def public_config(config: dict[str, Any], prefix: str = "", ours: bool = True) -> dict[str, Any]:
    """Give a job's config with "[private]" for each value that may hold a name or a path.

    That is also every text in a block that builds a class of the user's.
    """
    ours = ours and str(config.get("_target_", "phonecnn.")).startswith("phonecnn.")
    public: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, dict) and ours:
            public[key] = public_config(value, f"{prefix}{key}.", ours)
        else:
            foreign = not ours and not isinstance(value, int | float | None)
            public[key] = "[private]" if foreign or _is_private(f"{prefix}{key}", value) else value
    return public
