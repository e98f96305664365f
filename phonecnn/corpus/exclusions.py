"""Which rows of a speaker table are excluded, however its columns put that."""

import re
from pathlib import Path
from typing import NamedTuple

from phonecnn.errors import require
from phonecnn.store.spreadsheet import Row

_OUT = re.compile(
    r"excl(u[a-zé]*)?|withdr[a-z]+|drop(ped)?(out)?|opt(ed)?out|omit(ted)?|skip(ped)?|ignored?"
    r"|removed?|reject(ed)?|discard(ed)?|ausschluss|ausgeschlossen|uitgesloten"
    r"|le(ave|ft)out|ineligible|unusable|consent(revoked|withdrawn)|(do)?notuse"
)
_IN = re.compile(r"incl(u[a-z]*)?|keep|used?|usable|consent(ed|given)?|eligible")
_OUT_HINT = re.compile(
    r"\bexclu(?!siv)|\bwithdr|\brevoked|\b(drop(ped)?|opt(ed)?|le(ave|ft)).?out|\b(not|don.?t) use"
    r"|\bno consent"
)
_IN_HINT = re.compile(r"\b(consent|eligib|includ|inclusion|permission)")
_PERSONAL = re.compile(r"withdr|consent|drop(ped)?out|opt(ed)?out|eligible")
_NOT = re.compile(r"no|not|non|dont|without")
_YES_OR_NO = re.compile(r"\b(y n|yes no|yes or no|true false)\b")
_FILLER = re.compile(
    r"to|be|is|has|do|in|from|for|the|this|analysis|analyses|study|speaker|participant|subject"
    r"|file|flag|data|informed"
)
_YES = re.compile(r"yes|y|true|t|1([.,]0+)?|x|[✓✔☑✅]\ufe0f?|ja?|wahr|waar|oui|vrai|s[iíì]m?")
_NO = re.compile(r"no|n|false|f|0([.,]0+)?|nein|nee|falsch|onwaar|non|faux|falso|não")
_BLANK = re.compile(r"|[-–—]|n/?a|none")


class Exclusions(NamedTuple):
    """What a table excludes: its `lines`, and the `columns` that say so.

    `personal` are those that a person's withdrawal excludes, as opposed to a recording's fault.
    `opt_in` is the heading of a column that says who is included, if there is one.
    """

    lines: set[int]
    columns: set[str]
    personal: set[int]
    opt_in: str = ""


def read_exclusions(path: Path, rows: list[Row]) -> Exclusions:
    """Read each column that says who is in or out, and refuse other cells that hint at it."""
    lines: set[int] = set()
    personal: set[int] = set()
    columns, cleared, opt_in = set(), set(), ""
    for heading in rows[0].cells if rows else ():
        words = _YES_OR_NO.sub("", _spaced(heading)).split()
        negated = any(map(_NOT.fullmatch, words))
        core = "".join(x for x in words if not (_FILLER.fullmatch(x) or _NOT.fullmatch(x)))
        if not (_OUT.fullmatch(core) or _IN.fullmatch(core)):
            continue
        yes_excludes = bool(_OUT.fullmatch(core)) != negated
        columns.add(heading)
        own = _excluded_by(path, rows, heading, yes_excludes)
        lines |= own
        personal |= own if _PERSONAL.search(core) else set()
        kept = {row.line for row in rows if not _BLANK.fullmatch(row.cells[heading].casefold())}
        if yes_excludes:
            cleared |= kept
        elif kept - own:
            opt_in = heading
    decided = lines | cleared
    _refuse_hints(path, [row for row in rows if row.line not in decided], columns)
    return Exclusions(lines, columns, personal, opt_in)


def _spaced(text: str) -> str:
    """Give the words of `isExcluded?` or `is_excluded` in lower case, with spaces between them."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"['\u2019]", "", text))
    return " ".join(re.findall(r"[^\W\d_]+", apart.casefold()))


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


def _refuse_hints(path: Path, rows: list[Row], read: set[str]) -> None:
    """Do not pass over `status: withdrawn`, `consent to share: no` or `why excluded: ill`."""
    for heading in sorted(rows[0].cells.keys() - read) if rows else ():
        title = _spaced(heading)
        # Common Voice's tables hold sentences, which may hold any word.
        if title in ("sentence", "text", "transcript", "word", "file", "speaker", "tier"):
            continue
        asks_out, asks_in = _OUT_HINT.search(title), _IN_HINT.search(title)
        for row in rows:
            text = row.cells[heading].casefold()
            if _BLANK.fullmatch(text):
                continue
            answer = (asks_in and not asks_out) if _NO.fullmatch(text) else asks_out
            require(
                not (answer or _OUT.fullmatch(text) or _OUT_HINT.search(text)),
                f"{path}, line {row.line}: {heading} is {row.cells[heading]!r}, which may mean "
                "that this row is to be left out. Write yes or no in a column called exclude.",
            )
