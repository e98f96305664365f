"""Drawing a section's figures into files."""

from pathlib import Path
from typing import Any

import matplotlib.figure
import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg

from phonecnn.report.figure_labels import renamed, without_shared_folder
from phonecnn.report.plot_names import find_plot, is_our_plot
from phonecnn.report.section import Figure
from phonecnn.report.style import Style

_UNDATED: dict[str, Any] = {".png": {}, ".pdf": {"CreationDate": None}}


def figure_paths(folder: Path, figure: Figure) -> list[Path]:
    """Give the PNG's path, then the PDF's."""
    return [folder / "figures" / f"{figure.name}{suffix}" for suffix in _UNDATED]


def write_figure(folder: Path, figure: Figure, style: Style, synthetic: bool) -> None:
    draw = find_plot(figure.plot)
    assert draw
    width, height = (inches * style.scale for inches in figure.size)
    with matplotlib.style.context(["default", style.matplotlib_settings()]):
        canvas = matplotlib.figure.Figure((width, height), style.dpi, layout="constrained")
        FigureCanvasAgg(canvas)
        data = without_shared_folder(figure.data) if is_our_plot(figure.plot) else figure.data
        draw(canvas, **renamed(data, style.names))
        if synthetic:
            canvas.suptitle("synthetic speech", x=0.995, ha="right", size="small", color="0.35")
        # While it has a layout engine, Matplotlib draws a figure twice for each file.
        if engine := canvas.get_layout_engine():
            engine.execute(canvas)
            canvas.set_layout_engine(None)
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        for path in figure_paths(folder, figure):
            canvas.savefig(path, metadata=_UNDATED[path.suffix])
