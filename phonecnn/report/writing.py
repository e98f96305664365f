"""From a folder's saved sections to its tables, figures, sounds and page."""

import json
from pathlib import Path

from phonecnn.progress import track
from phonecnn.report.card_files import sound_path, write_sound
from phonecnn.report.figure_files import figure_paths, write_figure
from phonecnn.report.page import write_page
from phonecnn.report.section import Section
from phonecnn.report.section_files import load_sections, section_files
from phonecnn.report.sharing import shareable
from phonecnn.report.style import Style
from phonecnn.report.table_files import table_path, write_table
from phonecnn.store.atomic import write_json

_RECORD = ".report-files.json"
_FOLDERS = ("tables", "figures", "audio")


def write_report(
    folder: str | Path, style: Style | None = None, output: Path | None = None
) -> Path:
    """Write `tables/`, `figures/`, `audio/` and `report.html` from `sections/`; give the last.

    They go into `output`, which is by default the folder itself. What an earlier report wrote
    there and this one does not is deleted.
    """
    sections = load_sections(Path(folder))
    output, style = output or Path(folder), style or Style()
    if style.shareable:
        sections = shareable(sections)
    _keep_only(output, _files(output, sections))
    for section in track(sections, "Writing the report"):
        for table in section.tables:
            write_table(table_path(output, table), table, section.synthetic)
        for figure in section.figures:
            write_figure(output, figure, style, section.synthetic)
        for sound in section.all_sounds:
            write_sound(output, sound)
    return write_page(output, sections, style)


def clear_report(folder: Path) -> None:
    """Delete the sections and what was made of them, but no file that a user put beside them."""
    made = _files(folder, load_sections(folder))
    for file in [folder / "report.html", folder / _RECORD, *made, *section_files(folder)]:
        file.unlink(missing_ok=True)


def _files(folder: Path, sections: list[Section]) -> list[Path]:
    files = []
    for section in sections:
        files += [table_path(folder, table) for table in section.tables]
        files += [file for figure in section.figures for file in figure_paths(folder, figure)]
        files += [sound_path(folder, sound) for sound in section.all_sounds]
    return files


def _keep_only(output: Path, files: list[Path]) -> None:
    """The list is written before the files are, so that it also covers an interrupted report."""
    record = output / _RECORD
    wanted = {file.relative_to(output).as_posix() for file in files}
    stale = set(json.loads(record.read_bytes()) if record.exists() else []) - wanted
    for name in _FOLDERS:
        for file in list((output / name).glob("*")):
            if f"{name}/{file.name}" in stale or file.name.startswith(".partial-"):
                file.unlink()
        if (output / name).is_dir() and not any((output / name).iterdir()):
            (output / name).rmdir()
    write_json(record, sorted(wanted))
