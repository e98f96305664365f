"""Text files that users bring."""

import codecs
import unicodedata
from pathlib import Path

from phonecnn.errors import UserError, require

MAX_TEXT_BYTES = 256 * 2**20


def read_user_text(path: Path) -> str:
    """Read UTF-8, or UTF-16 as Praat and Excel write it, into NFC with `\\n` between lines."""
    try:
        require(
            path.stat().st_size <= MAX_TEXT_BYTES,
            f"{path} is larger than {MAX_TEXT_BYTES >> 20} MB, the limit for a label file or "
            "a table. Split it into smaller files.",
        )
        with path.open("rb") as file:
            wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        text = path.read_text("utf-16" if wide else "utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from error
    require("\0" not in text, f"{path} is not a text file, or is damaged. Save it as UTF-8 text.")
    # Joining files and pasting from the web leave invisible marks that would split a name in two.
    text = text.replace("\ufeff", "").replace("\u200b", "")
    require(text.strip(), f"{path} is empty. Copy it again, or remove it.")
    return unicodedata.normalize("NFC", text)
