"""A result as plain data, from which its files, its part of the page and its panels are made."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from phonecnn.report.plot_names import Plot
from phonecnn.report.timeline import Timeline


@dataclass(frozen=True)
class Table:
    """Becomes `tables/<name>.csv`, and is on the page if `shown`. A cell of None stays empty.

    `columns` is needed only by a table that may have no rows. A shareable report leaves out the
    `private` columns, and any that is called speaker, utterance, file or path. On the page,
    `headings` puts words in the place of a column's name, or with the key "column=value" of a cell;
    an empty heading leaves the column to the file. The columns in `shares` are shown in per cent,
    and those in `points` as the differences between such shares.
    """

    name: str
    title: str
    rows: list[dict[str, Any]]
    caption: str = ""
    shown: bool = True
    columns: list[str] = field(default_factory=list)
    private: list[str] = field(default_factory=list)
    headings: dict[str, str] = field(default_factory=dict)
    shares: list[str] = field(default_factory=list)
    points: list[str] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return list(dict.fromkeys([*self.columns, *(key for row in self.rows for key in row)]))


@dataclass(frozen=True)
class Figure:
    """Becomes `figures/<name>.png` and `.pdf`, drawn by `plot(figure, **data)` with Matplotlib.

    `plot` is a function, or the name of a module in `report/plots`. `data` holds arrays and plain
    values. `size` is in inches. A `private` figure shows a recording or names a speaker: a
    shareable report leaves it out, and W&B treats it as audio.
    """

    name: str
    title: str
    plot: str | Plot
    data: dict[str, Any]
    caption: str = ""
    size: tuple[float, float] = (7.0, 3.0)
    private: bool = False


@dataclass(frozen=True)
class Sound:
    """Becomes `audio/<name>.wav` and a button that says `title`. `samples` are floats at 16 kHz.

    Only a sound that owes nothing to the corpus may have `private=False`.
    """

    name: str
    title: str
    samples: np.ndarray
    private: bool = True


@dataclass(frozen=True)
class TapeExcerpt:
    """A button that says `title`, and plays its section's `tape` from `start` to `end` seconds."""

    title: str
    start: float
    end: float


@dataclass(frozen=True)
class Picture:
    """A small map on a card: `values` (rows, frames), with the first row at the bottom.

    A `signed` one is blue below zero and red above. `bottom`, `top` and `width` say what its
    edges stand for, as in "0 Hz", "8 kHz" and "230 ms". `box` outlines (left, bottom, width,
    height), as shares of the picture. Only one that does not show a recording may have
    `private=False`.
    """

    title: str
    values: np.ndarray
    signed: bool = False
    bottom: str = ""
    top: str = ""
    width: str = ""
    box: tuple[float, float, float, float] | None = None
    private: bool = True


@dataclass(frozen=True)
class Example:
    """One input on a card. `source` says who spoke it and where, and is never shared."""

    label: str
    detail: str = ""
    source: str = ""
    pictures: list[Picture] = field(default_factory=list)
    sounds: list[Sound] = field(default_factory=list)
    excerpt: TapeExcerpt | None = None


@dataclass(frozen=True)
class Fact:
    """A line of a card: `name`, then any class `labels` and the `text`, and a tick or a cross."""

    name: str
    text: str = ""
    labels: list[str] = field(default_factory=list)
    passed: bool | None = None


@dataclass(frozen=True)
class Card:
    """One unit of a network. `tone` colours its `verdict`: "good", "mixed" or "poor".

    The page searches its text, has a filter for each key of `facets`, and sorts by each key of
    `numbers`, from high to low. `report.names` applies to `facets`, and to the labels of
    `facts` and `examples`.
    """

    title: str
    verdict: str = ""
    tone: str = "mixed"
    facts: list[Fact] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    facets: dict[str, list[str]] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Highlight:
    """A finding in plain words, for the first screen: a `claim`, and what its `control` gives.

    `certainty` is a word on how sure it is, and `basis` says what was tested. `caveat` limits it,
    and `figure` names the one that would best stand beside it.
    """

    claim: str
    control: str = ""
    certainty: str = ""
    basis: str = ""
    caveat: str = ""
    figure: str = ""


@dataclass(frozen=True)
class Section:
    """One part of a report. Sections stand on the page by `order`, each under its `findings`.

    The first screen takes from its `highlights` or, without any, its first finding. It also has the
    `caveats`, which limit the whole report. `method` is its part of the paragraph of methods.
    `metrics` go to `metrics.json`. `error` says why the analysis failed, if it did. `heading`,
    if set, is the title of the whole page. `redactions` maps texts that hold a name or a path to
    what a shareable report says in their place, in every section; an empty one drops a note.
    `outdated` says which of its figures came from methods that have since been corrected.
    `origin` names the `analysis` and the `weights`, where a user's own Trainer gave the section.
    `tape` holds the bytes of an Ogg file for its excerpts and `timelines`, which are never shared.
    """

    name: str
    title: str
    order: int = 50
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    synthetic: bool = False
    error: str = ""
    heading: str = ""
    sounds: list[Sound] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    redactions: dict[str, str] = field(default_factory=dict)
    outdated: str = ""
    origin: dict[str, str] = field(default_factory=dict)
    tape: np.ndarray | None = None
    timelines: list[Timeline] = field(default_factory=list)
    highlights: list[Highlight] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    method: str = ""

    @property
    def was_left_out(self) -> bool:
        """Tell whether it only says why an analysis does not apply."""
        return self.name.startswith("no-") and not self.error

    @property
    def all_sounds(self) -> list[Sound]:
        """Give the section's own sounds and those on its cards."""
        examples = [example for card in self.cards for example in card.examples]
        return [*self.sounds, *(sound for example in examples for sound in example.sounds)]
