"""Users' names as fields of a space-separated table, and as names of files."""

import unicodedata
from collections.abc import Sequence
from urllib.parse import quote

from phonecnn.corpus.records import Utterance

# fastabx reads a quote as CSV does, and libri-light joins a context's phones with a plus.
_NOT_IN_FIELDS = '%"+'
_NOT_IN_FILES = "/\\:*?<>|"
_LONGEST_BYTES = 200


def as_field(text: str, also: str = "") -> str:
    """Escape what a reader would trip on as in a URL, which `urllib.parse.unquote` undoes."""
    return "".join(
        quote(each, safe="", errors="surrogateescape")
        if each.isspace() or not each.isprintable() or each in _NOT_IN_FIELDS + also
        else each
        for each in text
    )


def file_names(texts: Sequence[str]) -> list[str]:
    """Give a name for each text that no file system takes for another's, or hides."""
    names, taken = [], set()
    for text in texts:
        escaped = as_field(text, _NOT_IN_FILES)
        escaped = f"%2E{escaped[1:]}" if escaped.startswith(".") else escaped
        name = base = escaped.encode()[:_LONGEST_BYTES].decode(errors="ignore")
        number = 1
        while _folded(name) in taken:
            number += 1
            name = f"{base}~{number}"
        taken.add(_folded(name))
        names.append(name)
    return names


def recording_names(utterances: Sequence[Utterance]) -> list[str]:
    """Name each as its audio file, as ZeroSpeech does, or all by their ids if two would clash."""
    stems = [each.audio.stem for each in utterances]
    if len({_folded(stem) for stem in stems}) == len(stems):
        return file_names(stems)
    return file_names([each.id.replace("/", "_") for each in utterances])


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
