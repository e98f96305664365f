"""A folder's results as W&B panels."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pytorch_lightning.loggers import WandbLogger

from phonecnn.report.figure_files import figure_paths, write_figure
from phonecnn.report.highlights import FirstScreen
from phonecnn.report.saved_style import saved_style
from phonecnn.report.section import Figure, Section, Table
from phonecnn.report.sharing import shareable
from phonecnn.report.style import Style
from phonecnn.report.table_files import is_missing


def log_panels(
    logger: WandbLogger,
    folder: Path,
    sections: list[Section],
    upload_audio: bool,
    upload_names: bool = False,
) -> None:
    """Log the metrics, the figures and the page's tables, as a shareable report has them.

    `upload_names` logs them as the folder's report has them. The page itself may hold recordings,
    so it goes only with `upload_audio`, as do private figures.
    """
    import wandb

    run, style = logger.experiment, Style(**saved_style(folder))
    saved = [
        replace(each, cards=[], timelines=[], tables=[x for x in each.tables if x.shown])
        for each in sections
    ]
    public = shareable(saved)
    drawn = public if style.shareable else saved
    on_disk = {figure.name: figure for section in drawn for figure in section.figures}
    panels: dict[str, object] = {}
    with TemporaryDirectory() as scratch:
        for section in drawn if upload_names else public:
            panels |= section.metrics
            for figure in (each for each in section.figures if not each.private):
                home = folder
                if _texts(figure) != _texts(on_disk[figure.name]):
                    write_figure(home := Path(scratch), figure, style, section.synthetic)
                panels[f"figures/{figure.name}"] = _image(home, figure)
            for table in section.tables:
                panels[f"tables/{table.name}"] = _table(table, run)
        panels["tables/findings"] = _table(_first_screen(drawn if upload_names else public), run)
        if upload_audio:
            private = (figure for figure in on_disk.values() if figure.private)
            panels |= {f"figures/{figure.name}": _image(folder, figure) for figure in private}
            panels["report"] = wandb.Html((folder / "report.html").read_text("utf-8"), inject=False)
        run.log(panels)


def _first_screen(sections: list[Section]) -> Table:
    first = FirstScreen.of(sections)
    rows = [{"finding": line.removeprefix("- ")} for line in first.lines]
    return Table("findings", "Findings", rows, columns=["finding"])


def _texts(figure: Figure) -> str:
    return json.dumps(figure.data, default=lambda array: None)


def _image(folder: Path, figure: Figure) -> Any:
    import wandb

    return wandb.Image(str(figure_paths(folder, figure)[0]), caption=figure.title)


def _table(table: Table, run: Any) -> Any:
    import wandb

    cells = [[row.get(column) for column in table.header] for row in table.rows]
    panel = wandb.Table(
        columns=list(table.header),
        data=[[None if is_missing(cell) else cell for cell in row] for row in cells],
        allow_mixed_types=True,
    )
    # As a file of the run. As an artifact, it would put a path in the user's home into the log.
    panel.bind_to_run(run, f"tables/{table.name}", run.step)
    return panel
