"""The report as one HTML file that needs nothing else."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from phonecnn.report.figure_files import figure_paths
from phonecnn.report.section import Figure, Section
from phonecnn.report.table_files import shown
from phonecnn.store.atomic import write_text


def write_page(folder: Path, sections: list[Section]) -> Path:
    """Write `report.html` from the sections, whose figures are already drawn."""

    def picture(figure: Figure) -> str:
        png = figure_paths(folder, figure)[0].read_bytes()
        return f"data:image/png;base64,{b64encode(png).decode()}"

    templates = Environment(
        loader=PackageLoader("phonecnn.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(shown=shown, picture=picture)
    html = templates.get_template("page.html").render(
        sections=sections,
        heading=next((each.heading for each in sections if each.heading), "phonecnn report"),
        synthetic=any(section.synthetic for section in sections),
    )
    write_text(folder / "report.html", html)
    return folder / "report.html"
