"""One job's first-layer filters: a generation, as its sweep reads it back."""

from pathlib import Path
from typing import Any

import numpy as np

from phonecnn.analyses.genealogy.report import plot_filters
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.features.front_end import FrontEnd
from phonecnn.report.highlights import MEASURED
from phonecnn.report.section import Figure, Highlight, Section, Table
from phonecnn.report.section_files import load_section, section_files

_NAME = "generation"
_PLACED_AT_HZ = 1000
_COLUMNS = 4


def generation_section(filters: np.ndarray, turned: np.ndarray, front_end: FrontEnd) -> Section:
    """`turned` has each filter's angle, in degrees, from what it was before training."""
    scales = _scales(front_end, filters.shape[1])
    rows = [
        {"filter": index, "norm": float(np.linalg.norm(weights)), "turned_deg": float(angle)}
        for index, (weights, angle) in enumerate(zip(filters, turned, strict=True))
    ]
    weights = [
        {"filter": index, "row": row, "frame": frame, "weight": float(weight)}
        for (index, row, frame), weight in np.ndenumerate(filters)
    ]
    data = {"filters": filters, "scales": scales, "columns": _COLUMNS}
    # Under 45°, the start holds over half of a filter's sum of squares.
    unmoved = int((turned < 45).sum())
    size = (8, 1.3 + 0.95 * -(-len(filters) // _COLUMNS))
    return Section(
        name=_NAME,
        title="First-layer filters",
        order=20,
        findings=[
            f"Training turned the {len(filters)} first-layer filters by {turned.mean():.0f}° on "
            "average from their random start."
            + (f" The pictures of {unmoved} still show mostly that start." if unmoved else "")
        ],
        highlights=[
            Highlight(
                f"Training turned the first filters by {turned.mean():.0f}° from their random "
                "start.",
                "At 0° nothing has changed, and near 90° little is left of that start.",
                MEASURED,
            )
        ],
        metrics={"generation/turned_deg": float(turned.mean())},
        tables=[
            Table("generation", "Filters", rows, "Near 90°, little is left of the random start."),
            Table("generation_weights", "Weights", weights, shown=False),
        ],
        figures=[Figure(_NAME, "Filters", plot_filters.draw, data, filters_caption(scales), size)],
    )


def read_generation(folder: Path) -> dict[str, Any] | None:
    """Give what a job's figure was drawn from: its `filters`, and the `scales` of their axes."""
    for path in section_files(folder):
        if path.stem == _NAME and (figures := load_section(path).figures):
            return figures[0].data
    return None


def filters_caption(scales: dict[str, Any]) -> str:
    if scales.get("all_rows"):
        return "Each filter is scaled to its own largest weight, and spans all the input's rows."
    place = (
        "A filter slides over all frequencies; the axis is that of the bands around 1 kHz."
        if "Hz" in scales["label"]
        else "A filter slides over cepstral coefficients, so its rows are not frequencies."
    )
    return f"Each filter is scaled to its own largest weight. {place}"


def _scales(front_end: FrontEnd, height: int) -> dict[str, Any]:
    centres, hop_ms = front_end.row_centres, 1000 * front_end.hop / SAMPLE_RATE
    if front_end.settings.kind == "mfcc" or height > len(centres):
        label = "Coefficient" if front_end.settings.kind == "mfcc" else "Band"
        return {"rows": np.arange(height), "label": f"{label} offset", "hop_ms": hop_ms}
    middle = np.abs(centres - _PLACED_AT_HZ).argmin()
    first = np.clip(middle - height // 2, 0, len(centres) - height)
    scales = {"rows": centres[first : first + height], "label": front_end.row_label}
    return scales | {"hop_ms": hop_ms, "all_rows": height == len(centres)}
