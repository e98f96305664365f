"""The `redraw` command: a run's tables, figures and page again, from its saved sections."""

from pathlib import Path

from phonecnn.errors import require
from phonecnn.run.commands.parsing import command
from phonecnn.run.config.arguments import Arguments

_EXAMPLES = """\
examples:
  {redraw} source=outputs/my-run report.font_size=12 report.scale=0.8
      what you do not give stays as it was last drawn
  {redraw} source=outputs/my-run '+report.names={{aa:ɑ,iy:i}}' output_dir=paper
      the run's own files stay as they are
"""


def _redraw(arguments: Arguments) -> None:
    from phonecnn.building import build
    from phonecnn.progress import console
    from phonecnn.report.section_files import section_files
    from phonecnn.report.style import Style
    from phonecnn.report.writing import write_report
    from phonecnn.run.config.composing import single_config
    from phonecnn.run.config.styling import restyled
    from phonecnn.run.job.resume import require_unused
    from phonecnn.store.run_folder import locked

    if not (config := single_config("redraw", arguments)):
        return
    require(isinstance(config["trust"], list), "trust is a list, as in trust=[my_package].")
    source = Path(config["source"])
    require(section_files(source), f"{source} holds no results. Give a run's or a sweep's folder.")
    output = Path(config["output_dir"] or source)
    if output != source and not _drawn_from(source, output):
        require_unused(output)
    with locked(output, "command"):
        style = build("report", restyled(config["report"], config["typed"], source, output), Style)
        console.print(f"Report: {write_report(source, style, output, config['trust'])}")


def _drawn_from(source: Path, output: Path) -> bool:
    from phonecnn.report.format_1_files import has_tables_of, is_format_1_report
    from phonecnn.report.saved_style import is_redraw
    from phonecnn.report.section_files import load_sections, section_files

    if is_redraw(output) or section_files(output) or not is_format_1_report(output):
        return is_redraw(output, of=source)
    return has_tables_of(output, load_sections(source))


def main() -> None:
    description = "Draw a report again in another style, without computing anything."
    command(description, lambda program: _EXAMPLES.format(redraw=program), _redraw)
