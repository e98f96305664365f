"""Which rows of a speaker table are excluded, however its columns put that."""

import re
from pathlib import Path

from phonecnn.errors import require
from phonecnn.store.spreadsheet import Row

_OUT = re.compile(
    r"excl(u[a-zé]*)?|withdr[a-z]+|drop(ped)?(out)?|opt(ed)?out|omit(ted)?|skip(ped)?|ignored?"
    r"|removed?|reject(ed)?|discard(ed)?|ausschluss|ausgeschlossen|uitgesloten"
)
_IN = re.compile(r"incl(u[a-z]*)?|keep|used?|usable|consent(ed|given)?")
_HINT = re.compile(r"\bexclu(?!siv)|\bwithdr|\bdrop(ped)?.?out|\bopt(ed)?.?out")
_FILLER = re.compile(
    r"to|be|is|in|from|for|the|this|analysis|analyses|study|speaker|participant|subject|file"
    r"|flag|y|n|yes|no|true|false"
)
_YES = re.compile(r"yes|y|true|t|1([.,]0+)?|x|[✓✔☑✅]\ufe0f?|ja?|wahr|waar|oui|vrai|s[iíì]m?")
_NO = re.compile(r"no|n|false|f|0([.,]0+)?|nein|nee|falsch|onwaar|non|faux|falso|não")
_BLANK = re.compile(r"|[-–—]|n/?a|none")


def excluded_rows(path: Path, rows: list[Row]) -> tuple[set[int], set[str]]:
    """Give the lines that are excluded, and the headings of the columns that say so."""
    lines: set[int] = set()
    columns = set()
    for heading in rows[0].cells if rows else ():
        words = re.findall(r"[^\W\d_]+", heading.casefold())
        core = "".join(word for word in words if not _FILLER.fullmatch(word))
        if _OUT.fullmatch(core) or _IN.fullmatch(core):
            columns.add(heading)
            lines |= _excluded_by(path, rows, heading, yes_excludes=bool(_OUT.fullmatch(core)))
    if not columns:
        _refuse_hints(path, rows)
    return lines, columns


def _excluded_by(path: Path, rows: list[Row], heading: str, yes_excludes: bool) -> set[int]:
    excluded, included, blank = set(), set(), set()
    for row in rows:
        cell = row.cells[heading].casefold()
        if _BLANK.fullmatch(cell):
            blank.add(row.line)
        elif _OUT.fullmatch(cell) or (_YES if yes_excludes else _NO).fullmatch(cell):
            excluded.add(row.line)
        else:
            require(
                _IN.fullmatch(cell) or (_NO if yes_excludes else _YES).fullmatch(cell),
                f"{path}, line {row.line}: {heading} is {row.cells[heading]!r}. Write yes or no "
                "or, if this column does not say who is left out, rename it.",
            )
            included.add(row.line)
    if yes_excludes or not (included and blank):
        return excluded
    require(
        not excluded,
        f"{path}, line {min(blank)}: {heading} is empty, and other rows say both yes and no. "
        "Fill the cell in.",
    )
    # Only those to include were ticked.
    return blank


def _refuse_hints(path: Path, rows: list[Row]) -> None:
    """Do not pass over `status: withdrawn` or `reason for exclusion: left the study`."""
    for row in rows:
        for heading, cell in row.cells.items():
            text, title = cell.casefold(), heading.casefold().replace("_", " ")
            filled = not (_BLANK.fullmatch(text) or _NO.fullmatch(text))
            # Common Voice's tables hold sentences, which may hold any word.
            remark = title not in ("sentence", "text", "transcript", "word", "file", "speaker")
            require(
                not (filled and (_HINT.search(title) or (remark and _HINT.search(text)))),
                f"{path}, line {row.line}: {heading} is {cell!r}, which may mean that this row "
                "is to be left out. Add a column called exclude, and write yes or no in it.",
            )
