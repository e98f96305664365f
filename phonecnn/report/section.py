"""A result as plain data, from which its files, its part of the page and its panels are made."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Table:
    """Becomes `tables/<name>.csv`, and is on the page if `shown`. A cell of None stays empty.

    `columns` is needed only by a table that may have no rows.
    """

    name: str
    title: str
    rows: list[dict[str, Any]]
    caption: str = ""
    shown: bool = True
    columns: list[str] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return list(dict.fromkeys([*self.columns, *(key for row in self.rows for key in row)]))


@dataclass(frozen=True)
class Figure:
    """Becomes `figures/<name>.png` and `.pdf`, drawn by `plots.<plot>.draw(figure, **data)`.

    `data` holds arrays and plain values. `size` is in inches.
    """

    name: str
    title: str
    plot: str
    data: dict[str, Any]
    caption: str = ""
    size: tuple[float, float] = (7.0, 3.0)


@dataclass(frozen=True)
class Section:
    """Sections stand on the page by `order`, and their `findings` together at its top.

    `metrics` go to `metrics.json`. `error` says why the analysis failed, if it did. `heading`,
    if set, is the title of the whole page.
    """

    name: str
    title: str
    order: int
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    synthetic: bool = False
    error: str = ""
    heading: str = ""
