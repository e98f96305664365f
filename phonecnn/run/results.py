"""A finished folder, as Python sees it."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path

import pandas as pd

from phonecnn.errors import require
from phonecnn.report.highlights import FirstScreen
from phonecnn.report.methods import methods_paragraph
from phonecnn.report.section import Section, Table
from phonecnn.report.section_files import load_sections
from phonecnn.store.sweep_folder import SweepRecord


@dataclass(frozen=True, repr=False)
class Results:
    """The results in the folder of a run, an analysis or a sweep. They are read once."""

    folder: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "folder", Path(self.folder).expanduser())
        require(self._sections, f"{self.folder} holds no results.")

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def metrics(self) -> dict[str, float]:
        require(
            not SweepRecord.file(self.folder).exists(),
            f'{self.folder} holds a sweep, whose jobs each have their metrics. See table("jobs").',
        )
        return dict(sorted(x for section in self._sections for x in section.metrics.items()))

    @property
    def findings(self) -> list[str]:
        """Give every section's findings, and the caveats that limit them all."""
        return [
            text + " (old method)" * bool(section.outdated)
            for section in self._sections
            for text in dict.fromkeys([*section.findings, *section.caveats])
        ]

    @property
    def methods(self) -> str:
        return methods_paragraph(self._sections)

    @property
    def tables(self) -> list[str]:
        """Give the names that `table` takes."""
        return list(self._tables)

    def table(self, name: str) -> pd.DataFrame:
        """Give what `tables/<name>.csv` holds, with the types that it was computed with."""
        require(name in self._tables, f"There is no table {name!r}. See: {', '.join(self.tables)}.")
        table = self._tables[name]
        frame = pd.DataFrame(table.rows, columns=table.header)
        return frame.astype({column: float for column in frame if frame[column].isna().all()})

    @property
    def layers(self) -> dict[str, dict[str, float]]:
        """Give the numbers of `table("layers")`, by layer and column."""
        numbers = self.table("layers").set_index("layer").drop(columns="is")
        return numbers.astype(float).to_dict("index")

    def __repr__(self) -> str:
        return "\n".join(
            [*self._summary, f"Tables: {', '.join(self.tables)}", f"Report: {self.report}"]
        )

    def _repr_html_(self) -> str:
        return "".join(f"<p>{escape(line)}</p>" for line in repr(self).splitlines())

    @property
    def _summary(self) -> list[str]:
        heading = next((each.heading for each in self._sections if each.heading), "Results")
        synthetic = " (synthetic speech)" * any(each.synthetic for each in self._sections)
        missing = (each for each in self._sections if each.name.startswith("no-"))
        return [
            heading + synthetic,
            *FirstScreen.of(self._sections).lines,
            *(f"- {each.title}: {each.error or each.notes[0]}" for each in missing),
        ]

    @cached_property
    def _sections(self) -> list[Section]:
        return load_sections(self.folder)

    @cached_property
    def _tables(self) -> dict[str, Table]:
        return {table.name: table for section in self._sections for table in section.tables}
