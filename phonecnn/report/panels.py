"""A folder's results as W&B panels."""

from pathlib import Path

from pytorch_lightning.loggers import WandbLogger

from phonecnn.report.figure_files import figure_paths
from phonecnn.report.section_files import load_sections
from phonecnn.report.sharing import shareable
from phonecnn.report.table_files import is_missing


def log_panels(logger: WandbLogger, folder: Path, upload_audio: bool, shared: bool = False) -> None:
    """Log the metrics, the figures and the page's tables.

    The page itself may hold recordings, so it goes only with `upload_audio`, as do private
    figures. `shared` says that the report was written as a shareable one.
    """
    import wandb

    panels: dict[str, object] = {}
    sections = load_sections(folder)
    for section in shareable(sections) if shared else sections:
        panels |= section.metrics
        for figure in (each for each in section.figures if upload_audio or not each.private):
            png = figure_paths(folder, figure)[0]
            panels[f"figures/{figure.name}"] = wandb.Image(str(png), caption=figure.title)
        for table in section.tables:
            if table.shown:
                cells = [[row.get(column) for column in table.header] for row in table.rows]
                panels[f"tables/{table.name}"] = wandb.Table(
                    columns=list(table.header),
                    data=[[None if is_missing(cell) else cell for cell in row] for row in cells],
                    allow_mixed_types=True,
                )
    if upload_audio:
        panels["report"] = wandb.Html((folder / "report.html").read_text("utf-8"), inject=False)
    logger.experiment.log(panels)
