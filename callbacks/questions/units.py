"""Which units know which sounds."""

from dataclasses import dataclass, replace

import numpy as np

from phonecnn.analysis.layerwise.activations import Activations
from phonecnn.analysis.layerwise.attribution import attribute
from phonecnn.analysis.layerwise.inquiry import Inquiry
from phonecnn.analysis.listening import loudness_and_duration
from phonecnn.analysis.selectivity import Selectivity, selectivity
from phonecnn.data.items import Items
from phonecnn.errors import require_count
from phonecnn.models.encoders.sequence import SequenceEncoder
from phonecnn.progress import track
from phonecnn.report.section import Section
from phonecnn.report.sections.layerwise.units import TopToken, Unit, units_section
from phonecnn.report.sections.selectivity import selectivity_section
from phonecnn.seeding import generator

from .base import Question


@dataclass(frozen=True)
class Units(Question):
    """Selectivity on up to `max_tokens` scored tokens, and `top` examples on each of `cards`.

    A classifier of ours is left to its own callbacks, which tell more.
    """

    name = "units"
    title = "Most selective units"

    cards: int = 8
    top: int = 3
    max_tokens: int = 8000

    def __post_init__(self) -> None:
        require_count("analyses.units.cards", self.cards, least=0)
        require_count("analyses.units.top", self.top)
        require_count("analyses.units.max_tokens", self.max_tokens, least=50)

    def ask(self, inquiry: Inquiry) -> list[Section]:
        if inquiry.encoder.classifies:
            return []
        tokens, scored = inquiry.tokens, np.flatnonzero(inquiry.folds.scored)
        chosen = np.sort(generator(inquiry.seed, "units").permutation(scored)[: self.max_tokens])
        items = Items(
            tokens.utterances,
            tokens.utterance,
            tokens.spans,
            tokens.label,
            tokens.rows[:, 0],
            tokens.store,
        )
        covariates, classes = loudness_and_duration(items, chosen), tokens.classes
        given = tokens.phone[chosen], classes.scored, tokens.speaker[chosen], covariates

        def test(vectors: Activations, label: str) -> dict[str, Selectivity]:
            layers = track(inquiry.encoder.layers, label)
            return {x: selectivity(vectors[x][chosen], *given, classes.phones) for x in layers}

        found = test(inquiry.trained, "Testing the units")
        section = selectivity_section(found, test(inquiry.untrained, "And untrained"), len(chosen))
        named = [text.replace("selective in ", "selective in layer ") for text in section.findings]
        units = [
            self._unit(inquiry, *each) for each in track(self._best(inquiry, found), "Attributing")
        ]
        return [replace(section, findings=named), *([units_section(units)] if units else [])]

    def _best(
        self, inquiry: Inquiry, found: dict[str, Selectivity]
    ) -> list[tuple[str, int, Selectivity, int]]:
        """Take one unit for each phone, or all the cards would go to the easiest one."""
        if not isinstance(inquiry.encoder, SequenceEncoder):
            return []
        phones, candidates = np.unique(inquiry.tokens.phone[inquiry.tokens.is_speech]), []
        for layer, each in found.items():
            # A unit that passes the tests comes before any that does not.
            merit = (np.nan_to_num(each.raw.auc) + each.robust + each.raw.selective)[:, phones]
            for column, unit in enumerate(merit.argmax(0).tolist()):
                candidates.append((merit[unit, column], layer, unit, int(phones[column])))
        best: dict[int, tuple[str, int]] = {}
        for merit, layer, unit, phone in sorted(candidates, key=lambda each: -each[0]):
            if merit > 0.5 and (layer, unit) not in best.values():
                best.setdefault(phone, (layer, unit))
        return [(x, unit, found[x], phone) for phone, (x, unit) in best.items()][: self.cards]

    def _unit(self, inquiry: Inquiry, layer: str, unit: int, of: Selectivity, phone: int) -> Unit:
        encoder, tokens, scored = (
            inquiry.encoder,
            inquiry.tokens,
            np.flatnonzero(inquiry.folds.scored),
        )
        assert isinstance(encoder, SequenceEncoder)
        values, tops = inquiry.trained[layer][:, unit], []
        for index in scored[np.argsort(-values[scored], kind="stable")[: self.top]]:
            where = tokens.utterances[tokens.utterance[index]], *tokens.spans[index].tolist()
            label, why = (
                tokens.classes.scored[tokens.phone[index]],
                attribute(encoder, layer, unit, *where),
            )
            tops.append(TopToken(label, where[0], where[1], where[2], float(values[index]), why))
        return Unit(layer, unit, of, phone, tops)
