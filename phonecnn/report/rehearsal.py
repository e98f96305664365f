"""Finding what is wrong with a user's section while that costs only their own analysis."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from phonecnn.errors import UserError, explain, require
from phonecnn.report.card_files import write_sound
from phonecnn.report.figure_files import write_figure
from phonecnn.report.page import write_page
from phonecnn.report.section import Section
from phonecnn.report.section_files import load_sections, save_section
from phonecnn.report.style import Style


def rehearse(sections: Any) -> None:
    """Save and draw the sections in a folder that is then thrown away."""
    require(
        isinstance(sections, list) and all(isinstance(each, Section) for each in sections),
        f"Its sections method gave a {type(sections).__name__}. Give a list of Section.",
    )
    with TemporaryDirectory() as name:
        folder = Path(name)
        for section in sections:
            _require_plain(section)
            save_section(folder, section)
        saved = load_sections(folder)
        for figure in (figure for section in saved for figure in section.figures):
            try:
                write_figure(folder, figure, Style(), synthetic=False)
            except Exception as error:
                raise UserError(
                    f"The figure {figure.name} cannot be drawn: {explain(error)}. Its data are "
                    "saved first, so they must be arrays and plain values, with texts as keys."
                ) from error
        for sound in (sound for section in saved for sound in section.all_sounds):
            write_sound(folder, sound)
        write_page(folder, saved, Style())


def _require_plain(section: Section) -> None:
    parts: list[Any] = [section, *section.tables, *section.figures, *section.all_sounds]
    for name in (str(part.name) for part in parts):
        require(
            name and Path(name).name == name and not name.startswith("."),
            f"{name!r} becomes the name of a file. Give one without a slash or a leading dot.",
        )
    for table in section.tables:
        require(
            isinstance(table.rows, list) and all(isinstance(row, dict) for row in table.rows),
            f"The rows of the table {table.name} must be a list of dicts. Of a DataFrame, give "
            'to_dict("records").',
        )
