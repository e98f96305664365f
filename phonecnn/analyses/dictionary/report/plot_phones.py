"""Each phone's F1 by its best feature, beside the controls."""

from matplotlib.figure import Figure

from phonecnn.report.panel_grid import panel_grid

_MARKS = (("C0", "o"), ("C1", "s"), ("0.35", "x"))


def draw(figure: Figure, panels: list[dict]) -> None:
    """A panel has a `title`, `labels` and `series`, each with a value for every label."""
    grid = panel_grid(figure, len(panels), 1)
    for axes, panel in zip(grid, panels, strict=True):
        labels = panel["labels"]
        for (name, values), (colour, mark) in zip(panel["series"].items(), _MARKS, strict=False):
            axes.plot(values, mark, color=colour, ms=4, label=name, clip_on=False)
        upright = sum(len(label) + 1 for label in labels) > 110
        axes.set_xticks(range(len(labels)), labels, rotation=90 * upright, size="small")
        axes.grid(axis="x", color="0.92")
        axes.set(ylabel="F1", ylim=(0, 1), xlim=(-0.7, len(labels) - 0.3), title=panel["title"])
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
