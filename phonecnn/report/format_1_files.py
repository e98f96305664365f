"""Telling which files of a format 1 report are unchanged. That format kept no digests."""

import shutil
from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from phonecnn.report.card_files import write_sound
from phonecnn.report.figure_files import figure_paths
from phonecnn.report.page import write_page
from phonecnn.report.section import Section
from phonecnn.report.sharing import shareable
from phonecnn.report.style import Style
from phonecnn.report.table_files import table_path, table_text, write_table
from phonecnn.store.own_files import OwnFiles, digest_of

FORMAT_1_LIST = ".report-files.json"
_LAYOUT = "templates/format_1"
"""That format's templates, which never change: its page is known by making it again."""


def is_format_1_report(folder: Path) -> bool:
    return (folder / FORMAT_1_LIST).exists()


def has_tables_of(folder: Path, sections: list[Section]) -> bool:
    """Tell whether the folder's report was drawn from these sections, shareable or not."""

    def has_all(form: list[Section]) -> bool:
        return all(
            (path := table_path(folder, table)).is_file()
            and path.read_bytes() == table_text(table, section.synthetic).encode()
            for section in form
            for table in section.tables
        )

    return has_all(sections) or has_all(shareable(sections))


def recognise(own: OwnFiles, sections: list[Section], names: dict[str, str]) -> None:
    """Enter as ours each file that can be made again from the sections, or that the page shows.

    A PDF is ours if it is as Matplotlib leaves an undated one, since editors rewrite or append.
    """
    folder, page = own.folder, own.folder / "report.html"
    if own.knows(page) or not page.is_file():
        return
    shown, found = page.read_bytes(), []
    figures = (figure for section in sections for figure in section.figures)
    for path in (x for figure in figures for x in figure_paths(folder, figure) if x.is_file()):
        content = path.read_bytes()
        if b"base64," + b64encode(content) + b'"' in shown or _is_our_pdf(content):
            found.append(path)
    for shared, form in ((False, sections), (True, shareable(sections))):
        with TemporaryDirectory() as name:
            again = Path(name)
            for section in form:
                for table in section.tables:
                    write_table(table_path(again, table), table, section.synthetic)
                for sound in section.all_sounds:
                    write_sound(again, sound)
            with suppress(FileNotFoundError):  # Then the page was not of this form.
                shutil.copytree(folder / "figures", again / "figures")
                write_page(again, form, Style(names=names, shareable=shared), _LAYOUT)
            for made in [*again.glob("tables/*"), *again.glob("audio/*"), again / page.name]:
                path = folder / made.relative_to(again)
                if made.exists() and path.is_file() and digest_of(made) == digest_of(path):
                    found.append(path)
    for path in found:
        own.note(path, digest_of(path))


def _is_our_pdf(content: bytes) -> bool:
    whole = content.count(b"%%EOF") == 1 and content.endswith(b"%%EOF\n")
    return whole and b"(Matplotlib pdf backend" in content and b"/CreationDate" not in content
