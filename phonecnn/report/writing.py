"""From a folder's saved sections to its tables, figures and page."""

from pathlib import Path

from phonecnn.progress import track
from phonecnn.report.figure_files import figure_paths, write_figure
from phonecnn.report.page import write_page
from phonecnn.report.section_files import load_section, load_sections, section_files
from phonecnn.report.style import Style
from phonecnn.report.table_files import table_path, write_table


def write_report(
    folder: str | Path, style: Style | None = None, output: Path | None = None
) -> Path:
    """Write `tables/`, `figures/` and `report.html` from `sections/`, and give the page's path.

    They go into `output`, which is by default the folder itself.
    """
    sections = load_sections(Path(folder))
    output, style = output or Path(folder), style or Style()
    for section in track(sections, "Writing the report"):
        for table in section.tables:
            write_table(table_path(output, table), table, section.synthetic)
        for figure in section.figures:
            write_figure(output, figure, style, section.synthetic)
    return write_page(output, sections)


def clear_report(folder: Path) -> None:
    """Delete the sections and what was made of them, but no file that a user put beside them."""
    (folder / "report.html").unlink(missing_ok=True)
    for path in section_files(folder):
        section = load_section(path)
        made = [table_path(folder, table) for table in section.tables]
        made += [file for figure in section.figures for file in figure_paths(folder, figure)]
        for file in [*made, path]:
            file.unlink(missing_ok=True)
