"""Text files that users bring."""

import codecs
import gzip
import io
import unicodedata
import zlib
from pathlib import Path

from phonecnn.errors import UserError, require

MAX_TEXT_BYTES = 256 * 2**20


def read_user_bytes(path: Path) -> bytes:
    """Read a file that is within the size limit, and unpack it if its name ends in .gz."""
    try:
        if fits := path.stat().st_size <= MAX_TEXT_BYTES:
            if path.suffix.lower() != ".gz":
                return path.read_bytes()
            with gzip.open(path) as file:
                content = file.read(MAX_TEXT_BYTES + 1)
            fits = len(content) <= MAX_TEXT_BYTES
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is damaged ({error}). Copy it again.") from error
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    require(
        fits,
        f"{path} is larger than {MAX_TEXT_BYTES >> 20} MB, the limit for a label file or "
        "a table. Split it into smaller files.",
    )
    return content


def read_user_text(path: Path) -> str:
    """Read UTF-8, or UTF-16 as Praat and Excel write it, into NFC with `\\n` between lines."""
    content = read_user_bytes(path)
    wide = content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    try:
        text = io.TextIOWrapper(io.BytesIO(content), "utf-16" if wide else "utf-8-sig").read()
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from error
    require("\0" not in text, f"{path} is not a text file, or is damaged. Save it as UTF-8 text.")
    text = clean_text(text)
    require(text.strip(), f"{path} is empty. Copy it again, or remove it.")
    return text


def clean_text(text: str) -> str:
    """Give the text in NFC, without invisible marks."""
    # Joining files and pasting from the web leave invisible marks that would split a name in two.
    return unicodedata.normalize("NFC", text.replace("\ufeff", "").replace("\u200b", ""))
