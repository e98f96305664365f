"""Sections without the corpus's audio, its speakers' names and the paths of this machine."""

import re
from dataclasses import fields, is_dataclass, replace
from typing import Any

from phonecnn.report.section import Card, Section, Table

_PRIVATE_COLUMNS = ("speaker", "utterance", "file", "path")
_ABSOLUTE_PATH = r"(?<![\w/])~?/[\w.@-]{2,}(?:/[\w.@=+-]+)+"
# These say which file or code is meant, and never come from a user.
_OURS = ("name", "plot", "figure")


def shareable(sections: list[Section]) -> list[Section]:
    """Drop what is marked private, and put every section's `redactions` in place in all of them."""
    redactions = {
        text: other for each in sections for text, other in each.redactions.items() if text
    }
    texts = (re.escape(text) for text in sorted(redactions, key=len, reverse=True))
    pattern = re.compile("|".join([*(rf"(?<!\w){text}(?!\w)" for text in texts), _ABSOLUTE_PATH]))

    def reworded(value: Any) -> Any:
        if isinstance(value, str):
            return pattern.sub(lambda found: redactions.get(found[0], "[a path]"), value)
        if isinstance(value, dict):
            return {reworded(key): reworded(each) for key, each in value.items()}
        if isinstance(value, list):
            return [reworded(each) for each in value]
        if is_dataclass(value) and not isinstance(value, type):
            names = [each.name for each in fields(value) if each.name not in _OURS]
            return replace(value, **{name: reworded(getattr(value, name)) for name in names})
        return value

    public = [reworded(_public(section, redactions)) for section in sections]
    return [replace(each, notes=[note for note in each.notes if note]) for each in public]


def _public(section: Section, redactions: dict[str, str]) -> Section:
    return replace(
        section,
        error=section.error and "The reason is left out of a shareable report.",
        tables=[x for table in section.tables if (x := _public_table(table, redactions)).columns],
        figures=[figure for figure in section.figures if not figure.private],
        sounds=[sound for sound in section.sounds if not sound.private],
        cards=[_public_card(card) for card in section.cards],
        redactions={},
        tape=None,
        timelines=[],
    )


def _public_table(table: Table, redactions: dict[str, str]) -> Table:
    """A redaction of "key=value" also covers that value in a column called key."""
    kept = [name for name in table.header if name not in (*table.private, *_PRIVATE_COLUMNS)]
    settings = {text.partition("=")[0] for text in redactions}

    def cell(column: str, value: Any) -> Any:
        other = column in settings and redactions.get(f"{column}={value}")
        return other.partition("=")[2] if other else value

    rows = [{name: cell(name, row.get(name)) for name in kept} for row in table.rows]
    return replace(table, rows=rows, columns=kept)


def _public_card(card: Card) -> Card:
    examples = [
        replace(
            example,
            source="",
            excerpt=None,
            pictures=[picture for picture in example.pictures if not picture.private],
            sounds=[sound for sound in example.sounds if not sound.private],
        )
        for example in card.examples
    ]
    return replace(card, examples=examples)
