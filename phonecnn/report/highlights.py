"""The first screen of a report: a few plain findings, and one picture."""

from dataclasses import dataclass
from itertools import chain, zip_longest

from phonecnn.report.section import Figure, Highlight, Section
from phonecnn.stats.intervals import FEWEST_SPEAKERS

_MOST = 5
CLEAR, NOT_SHOWN, TOO_FEW, MEASURED = "Clear", "Not shown", "Too few speakers", "Measured"
_MEANINGS = {
    CLEAR: "a test tells it from its control",
    NOT_SHOWN: "a test does not tell it from its control, which is no proof that nothing is there",
    TOO_FEW: f"a test takes {FEWEST_SPEAKERS} speakers",
    MEASURED: "a figure without a test",
}


def certainty(passed: object, speakers: int = FEWEST_SPEAKERS) -> str:
    """Give the word for the outcome of a test over so many speakers."""
    if passed:
        return CLEAR
    return NOT_SHOWN if speakers >= FEWEST_SPEAKERS else TOO_FEW


@dataclass(frozen=True)
class FirstScreen:
    """The `highlights` with their sections, the `caveats` on all of them, and a `picture`.

    `figures` names all that the page has.
    """

    highlights: list[tuple[Section, Highlight]]
    caveats: list[str]
    picture: Figure | None
    figures: list[str]

    @classmethod
    def of(cls, sections: list[Section]) -> "FirstScreen":
        """Every section gets its first highlight in before any gets a second."""
        offered = ([(section, each) for each in _highlights(section)] for section in sections)
        in_turns = filter(None, chain.from_iterable(zip_longest(*offered)))
        chosen = sorted(list(in_turns)[:_MOST], key=lambda each: each[0].order)
        figures = [(x, each) for section, each in chosen for x in section.figures]
        named = (figure for figure, each in figures if figure.name == each.figure)
        every = [x for section in sections for x in section.figures]
        others = [*(figure for figure, _ in figures), *every] if chosen else []
        picture = next(chain(named, others), None)
        caveats = [x for section in sections for x in section.caveats]
        return cls(chosen, caveats, picture, [each.name for each in every])

    def evidence(self, section: Section, highlight: Highlight) -> str:
        """Give the id of its section, or of its figure if that stands in another."""
        elsewhere = set(self.figures) - {each.name for each in section.figures}
        return f"figure-{highlight.figure}" if highlight.figure in elsewhere else section.name

    @property
    def meanings(self) -> dict[str, str]:
        """Explain the words for certainty that it uses."""
        used = {each.certainty for _, each in self.highlights}
        return {word: f"{meaning}." for word, meaning in _MEANINGS.items() if word in used}

    @property
    def texts(self) -> list[str]:
        return [*self.lines, *([self.picture.title, self.picture.caption] if self.picture else [])]

    @property
    def lines(self) -> list[str]:
        """Give it as plain text."""
        found = [
            " ".join(filter(None, (each.claim, each.control, _verdict(each), each.caveat)))
            + " (old method)" * bool(section.outdated)
            for section, each in self.highlights
        ]
        return [*(f"- {line}" for line in found), *self.caveats]


def _verdict(highlight: Highlight) -> str:
    return f"[{highlight.certainty}] {highlight.basis}".strip() if highlight.certainty else ""


def _highlights(section: Section) -> list[Highlight]:
    first = (text for text in section.findings[:1] if text not in section.caveats)
    return section.highlights or [Highlight(text) for text in first]
