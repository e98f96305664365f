"""The report as one HTML file that needs nothing else."""

import re
from base64 import b64encode
from dataclasses import replace
from operator import is_
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from phonecnn.report.card_files import picture_png, sound_path, spectrogram_jpeg
from phonecnn.report.figure_files import figure_paths
from phonecnn.report.highlights import FirstScreen
from phonecnn.report.methods import methods_paragraph
from phonecnn.report.references import references
from phonecnn.report.section import Card, Figure, Section
from phonecnn.report.style import Style
from phonecnn.report.table_files import is_missing, shown
from phonecnn.report.table_view import columns
from phonecnn.report.terms import Glossary
from phonecnn.store.atomic import write_text

_LAYOUT = "templates"
_MOST_BYTES, _FEWEST_CARDS = 25_000_000, 24


def write_page(folder: Path, sections: list[Section], style: Style, layout: str = _LAYOUT) -> Path:
    """Write `report.html` from the sections, whose figures and sounds are already written."""

    def picture(figure: Figure) -> str:
        return _embedded("image/png", figure_paths(folder, figure)[0].read_bytes())

    templates = Environment(
        loader=PackageLoader("phonecnn.report", layout),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        shown=shown,
        columns=columns,
        picture=picture,
        references=references,
        cells=lambda each: _embedded("image/png", picture_png(each)),
        spectrogram=lambda each: _embedded("image/jpeg", spectrogram_jpeg(each)),
        sound=lambda each: _embedded("audio/wav", sound_path(folder, each).read_bytes()),
        tape=lambda each: b64encode(each.tobytes()).decode(),
        spelled=lambda label: str(style.names.get(label, label)),
        choices=_choices,
        finite=lambda numbers: {k: v for k, v in numbers.items() if not is_missing(v)},
    )
    template, shown_sections = templates.get_template("page.html"), sections
    while True:
        html = template.render(_context(shown_sections, style))
        fewer = [_fewer_cards(*each) for each in zip(shown_sections, sections, strict=True)]
        if (
            layout != _LAYOUT
            or len(html.encode()) < _MOST_BYTES
            or all(map(is_, fewer, shown_sections))
        ):
            break
        shown_sections = fewer
    write_text(folder / "report.html", html)
    return folder / "report.html"


def _context(sections: list[Section], style: Style) -> dict[str, Any]:
    return {
        "sections": sections,
        "first": FirstScreen.of(sections),
        "glossary": Glossary(),
        "methods": methods_paragraph(sections),
        "heading": next((each.heading for each in sections if each.heading), "phonecnn report"),
        "synthetic": any(section.synthetic for section in sections),
        "shareable": style.shareable,
        "recordings": any(
            section.tape is not None or any(sound.private for sound in section.all_sounds)
            for section in sections
        ),
    }


def _fewer_cards(section: Section, whole: Section) -> Section:
    """Drop the last fifth of a large deck, or else give the section itself."""
    if len(section.cards) <= _FEWEST_CARDS:
        return section
    kept = len(section.cards) * 4 // 5
    note = (
        f"To stay under {_MOST_BYTES / 1e6:g} MB, this page has the first {kept:,} of "
        f"{len(whole.cards):,} cards. Ask for fewer analyses at a time to get them all."
    )
    return replace(whole, cards=whole.cards[:kept], notes=[*whole.notes, note])


def _embedded(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def _choices(cards: list[Card]) -> dict[str, list[str]]:
    """Give each filter's values."""
    found: dict[str, set[str]] = {}
    for card in cards:
        for facet, values in card.facets.items():
            found.setdefault(facet, set()).update(values)
    return {
        facet: sorted(values, key=lambda text: re.sub(r"\d+", lambda n: n[0].zfill(9), text))
        for facet, values in found.items()
        if values
    }
