"""The forms of a TextGrid that only Praat reads, converted by its library to the usual text."""

import tempfile
from pathlib import Path

from phonecnn.errors import UserError
from phonecnn.store.user_text import read_user_bytes, read_user_text

CHRONOLOGICAL = "a chronological TextGrid"


def textgrid_as_text(path: Path) -> tuple[str, str]:
    """Give a TextGrid's text, and the form that it was converted from, if any."""
    try:
        text = read_user_text(path)
    except UserError:
        content = read_user_bytes(path)
        start = content[:100]
        if start.startswith(b"ooBinaryFile\x08TextGrid"):
            form = "a binary TextGrid"
        elif start.startswith(b'"Praat chronological TextGrid'):
            form = CHRONOLOGICAL
        elif b'"ooTextFile' in start and b'"TextGrid' in start and b"\0" not in content:
            form = "a TextGrid in Latin-1 or another old encoding"
        else:
            raise
    else:
        if not text.startswith('"Praat chronological TextGrid'):
            return text, ""
        form = CHRONOLOGICAL
    return _convert(path, form), form


def _convert(path: Path, form: str) -> str:
    try:
        import parselmouth
    except ImportError as error:
        raise UserError(
            f"{path} is {form}, which needs Praat's library: pip install 'phonecnn[praat]'. Or "
            "save it from Praat with 'Save as text file', in UTF-8."
        ) from error
    with tempfile.TemporaryDirectory() as folder:
        # Praat opens only names that are valid Unicode.
        copy = Path(folder, "labels.TextGrid")
        copy.write_bytes(read_user_bytes(path))
        try:
            parselmouth.read(str(copy)).save_as_short_text_file(str(copy))
        except parselmouth.PraatError as error:
            reason = str(error).partition("\n")[0]
            raise UserError(
                f"{path} is {form} that is damaged or truncated ({reason}) Copy it again."
            ) from error
        return read_user_text(copy)
