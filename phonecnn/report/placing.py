"""Where the callbacks of a user's own Trainer put their results."""

from itertools import chain, count
from pathlib import Path

from phonecnn.errors import UserError
from phonecnn.report.saved_style import is_redraw
from phonecnn.report.section_files import load_section, load_sections, section_files
from phonecnn.report.written_files import holds_a_run, holds_users_files
from phonecnn.store.own_files import OwnFiles


def results_folder(root: Path, drawn: bool) -> Path:
    """Give `root` or, if anything there would be lost, the first free `phonecnn-report` in it.

    `drawn` says that a report is written too, and not only sections.
    """
    numbered = (root / f"phonecnn-report-{number}" for number in count(2))
    candidates = chain([root, root / "phonecnn-report"], numbered)
    return next(folder for folder in candidates if _is_free(folder, drawn))


def drop_earlier_sections(folder: Path, analysis: str, weights: str) -> None:
    """Leave only what other analyses found out about these very weights."""
    for file in section_files(folder):
        origin = load_section(file).origin
        if not origin:
            OwnFiles(folder).set_aside(file)
        elif origin["analysis"] == analysis or origin["weights"] != weights:
            file.unlink()


def _is_free(folder: Path, drawn: bool) -> bool:
    try:
        load_sections(folder)
    except UserError:
        return False
    taken = folder.is_file() or holds_a_run(folder) or is_redraw(folder)
    return not (taken or (drawn and holds_users_files(folder)))
