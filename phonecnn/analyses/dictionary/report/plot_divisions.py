"""For each of a few phones, how often its features fire in each of its conditions."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from phonecnn.report.panel_grid import panel_grid


def draw(figure: Figure, panels: list[dict]) -> None:
    """A panel has a `title`, `features`, `conditions` and `rates` (features, conditions)."""
    grid = panel_grid(figure, len(panels), min(len(panels), 2))
    for axes, panel in zip(grid, panels, strict=True):
        features, conditions = panel["features"], panel["conditions"]
        image = axes.imshow(panel["rates"], "Blues", vmin=0, vmax=1, aspect="auto")
        axes.set_yticks(range(len(features)), features, size="small")
        axes.set_xticks(range(len(conditions)), conditions, rotation=90, size="small")
        axes.set_title(panel["title"], loc="left")
        axes.spines[:].set(visible=True, color="0.6")
    label = "Frames in which the feature fires"
    figure.colorbar(image, ax=grid, label=label, format=PercentFormatter(1, 0), shrink=0.6)
