"""From a folder's saved sections to its tables, figures, sounds and page."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from phonecnn.errors import UserError, require
from phonecnn.progress import console
from phonecnn.report.card_files import sound_path, write_sound
from phonecnn.report.figure_files import figure_paths, write_figure
from phonecnn.report.format_1_files import FORMAT_1_LIST, is_format_1_report, recognise
from phonecnn.report.page import write_page
from phonecnn.report.plot_names import find_plot, import_trusted, is_our_plot
from phonecnn.report.saved_style import save_style, saved_style
from phonecnn.report.section import Section
from phonecnn.report.section_files import load_section, load_sections, section_files
from phonecnn.report.sharing import shareable
from phonecnn.report.side_by_side import side_by_side
from phonecnn.report.style import Style
from phonecnn.report.table_files import table_path, write_table
from phonecnn.report.written_files import DRAWN, EXPORTED, holds_a_run
from phonecnn.store.atomic import write_bytes
from phonecnn.store.own_files import OwnFiles


def write_report(
    folder: str | Path,
    style: Style | None = None,
    output: Path | None = None,
    trust: Sequence[str] = (),
    saved: list[Section] | None = None,
) -> Path:
    """Write `tables/`, `figures/`, `audio/` and `report.html` from `sections/`; give the last.

    They go into `output`, which is by default the folder itself, and the style is by default the
    saved one. What an earlier report wrote there and this one does not is deleted. If anything
    cannot be drawn or may not be replaced, the earlier report stays whole. `trust` names the
    packages from which a user's own plots may be imported. `saved` spares reading the sections.
    """
    folder = Path(folder)
    output, style = output or folder, style or Style(**saved_style(folder))
    saved = saved or load_sections(folder)
    sections = shareable(saved) if style.shareable else saved
    sections = [_drawable(section, folder, style, trust) for section in sections]
    own = OwnFiles(output)
    if of_format_1 := is_format_1_report(output):
        recognise(own, saved, style.names)
    earlier = sorted({*own.listed(*DRAWN), *_files(output, saved)})
    own.require_unchanged(earlier)
    # What is set aside may be private, and a copy that is made for sharing must hold nothing such.
    if not (holds_a_run(output) or of_format_1) or (output != folder and style.shareable):
        taken = [str(x) for x in earlier if not own.knows(x) and not own.is_free(x)]
        require(
            not taken,
            f"The report would overwrite files that phonecnn has no record of writing: "
            f"{', '.join(taken)}. Rename them, or give another output_dir.",
        )
    draft = output / ".partial-report"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        _draw(draft, sections, style, folder)
        wanted = _files(output, sections)
        _remove(own, sorted({*earlier} - {*wanted}))
        for path in wanted:
            with own.writing(path) as new:
                (draft / path.relative_to(output)).replace(new)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    own.forget_the_gone()
    if output != folder and style.shareable:  # A name that respells nothing may be a speaker's.
        shown = repr(sections)
        style = replace(style, names={k: v for k, v in style.names.items() if repr(k) in shown})
    save_style(output, asdict(style), folder)
    (output / FORMAT_1_LIST).unlink(missing_ok=True)
    return output / "report.html"


def write_page_so_far(folder: Path, style: Style, to_come: Sequence[str]) -> Path:
    """Write `report.html` alone, with the titles of the analyses that it still lacks."""
    lack = f"This page is not complete. Still to come: {'; '.join(to_come)}."
    saved = [
        *load_sections(folder),
        Section("to-come", "Still to come", 99, notes=[lack], caveats=[lack]),
    ]
    sections = shareable(saved) if style.shareable else saved
    with TemporaryDirectory() as name:
        draft = Path(name) / "report"
        _draw(draft, [_drawable(each, folder, style, ()) for each in sections], style, folder)
        with OwnFiles(folder).writing(folder / "report.html") as new:
            shutil.copyfile(draft / "report.html", new)
    return folder / "report.html"


def clear_report(folder: Path) -> None:
    """Delete the sections and all that was made with them, but no file of the user's."""
    own, files, sections = OwnFiles(folder), section_files(folder), {}
    for file in files:
        with suppress(UserError):
            sections[file] = load_section(file)
    saved = sorted(sections.values(), key=lambda section: section.order)
    if is_format_1_report(folder):
        recognise(own, saved, saved_style(folder).get("names", {}))
    clear_files(folder, saved)
    for file in files:
        if file in sections:
            file.unlink()
        else:
            own.set_aside(file)


def clear_files(folder: Path, sections: list[Section]) -> None:
    """Delete what we drew and exported. `sections` name the files that have no record."""
    own = OwnFiles(folder)
    made = sorted({*own.listed(*DRAWN, *EXPORTED), *_files(folder, sections)})
    own.require_unchanged(made)
    _remove(own, made)
    own.forget_the_gone()


def _drawable(section: Section, source: Path, style: Style, trust: Sequence[str]) -> Section:
    """Leave out a figure whose plot is not trusted, unless its files in `source` can stay."""
    figures = []
    for figure in section.figures:
        import_trusted(str(figure.plot), trust)
        known = find_plot(figure.plot) is not None
        kept = not style.shareable and all(path.is_file() for path in figure_paths(source, figure))
        if not known:
            console.print(
                f"The figure {figure.name} is {'kept as it was' if kept else 'left out'}. To draw "
                f"it with {figure.plot}, name that package in trust=[..]."
            )
        if known or kept:
            figures.append(figure)
    return replace(section, figures=figures)


def _draw(folder: Path, sections: list[Section], style: Style, source: Path) -> None:
    folder.mkdir(parents=True)
    figures = [(figure, section.synthetic) for section in sections for figure in section.figures]
    ours = [
        partial(write_figure, folder, x, style, marked)
        for x, marked in figures
        if is_our_plot(x.plot)
    ]
    with side_by_side(ours):
        for section in sections:
            for table in section.tables:
                write_table(table_path(folder, table), table, section.synthetic)
            for sound in section.all_sounds:
                write_sound(folder, sound)
        for figure, synthetic in figures:
            if not find_plot(figure.plot):
                for path in figure_paths(source, figure):
                    write_bytes(folder / path.relative_to(source), path.read_bytes())
            elif not is_our_plot(figure.plot):
                write_figure(folder, figure, style, synthetic)
    write_page(folder, sections, style)


def _files(folder: Path, sections: list[Section]) -> list[Path]:
    files = []
    for section in sections:
        files += [table_path(folder, table) for table in section.tables]
        files += [file for figure in section.figures for file in figure_paths(folder, figure)]
        files += [sound_path(folder, sound) for sound in section.all_sounds]
    return [*dict.fromkeys(files), folder / "report.html"]


def _remove(own: OwnFiles, files: list[Path]) -> None:
    for name in DRAWN:  # An interrupted report may have left a recording there.
        for leftover in list((own.folder / name).glob(".partial-*")):
            leftover.unlink()
    for file in files:
        own.remove(file)
    for parent in {file.parent for file in files} - {own.folder}:
        with suppress(OSError):  # It holds something else.
            parent.rmdir()
