"""Figures of merit against the bottleneck's width, a row of panels for each group of jobs."""

from matplotlib.figure import Figure

# Open and unlike, so that lines that coincide can still be told apart.
_MARKERS = "oxs+Dv"


def draw(figure: Figure, groups: list[dict]) -> None:
    """A group has a `title`, its `widths`, and `panels`: the lines of each quantity, by name."""
    for part, group in zip(
        figure.subfigures(len(groups), squeeze=False)[:, 0], groups, strict=True
    ):
        panels = {quantity: lines for quantity, lines in group["panels"].items() if lines}
        row = part.subplots(1, len(panels), squeeze=False)[0]
        for axes, (quantity, lines) in zip(row, panels.items(), strict=True):
            for marker, (name, values) in zip(_MARKERS, lines.items(), strict=False):
                axes.plot(group["widths"], values, marker=marker, fillstyle="none", label=name)
            axes.set(xlabel="Bottleneck width", ylabel=quantity, xticks=group["widths"])
            # Or differences in the fourth digit would fill the panel.
            low = min(axes.get_ylim()[0], 0.9)
            axes.set_ylim(low, 1 + (1 - low) / 20)
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.25), fontsize="small")
        if group["title"]:
            part.suptitle(group["title"], size="medium")
