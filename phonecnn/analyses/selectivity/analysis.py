"""Which units know which sounds."""

from dataclasses import dataclass

import numpy as np
import torch

from phonecnn.analyses.base import Question
from phonecnn.analyses.selectivity.attribution import attribute
from phonecnn.analyses.selectivity.covariates import loudness_and_duration
from phonecnn.analyses.selectivity.learning import UNTRAINED_UNITS, draws_needed, surely_learned
from phonecnn.analyses.selectivity.report.cards import TopToken, Unit, units_section
from phonecnn.analyses.selectivity.report.layers import selectivity_section
from phonecnn.analyses.selectivity.tuning import Selectivity, selectivity
from phonecnn.data.items import Items
from phonecnn.encoders.sequence import SequenceEncoder
from phonecnn.errors import require_count
from phonecnn.progress import track
from phonecnn.report.section import Section
from phonecnn.seeding import derive_seed, generator
from phonecnn.subject.subject import Inquiry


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
        classes = tokens.classes
        clips = classes.phone_set == "words"
        covariates = loudness_and_duration(items, chosen, inquiry.encoder.level, clips)
        given = tokens.phone[chosen], classes.scored, tokens.speaker[chosen], covariates
        found, untrained, further = {}, {}, _further_draws(inquiry, chosen)
        for layer in track(inquiry.encoder.layers, "Testing the units"):
            found[layer] = selectivity(inquiry.trained[layer][chosen], *given, classes.phones)
            pooled = np.hstack([inquiry.untrained[layer][chosen], *(x[layer] for x in further)])
            untrained[layer] = selectivity(pooled, *given, classes.phones)
        section = selectivity_section(found, untrained, len(chosen))
        if not isinstance(inquiry.encoder, SequenceEncoder):
            return [section]
        marks = {layer: surely_learned(found[layer], untrained[layer]) for layer in found}
        phones = np.unique(tokens.phone[tokens.is_speech])
        best = _best(found, marks, phones)[: self.cards]
        units = [
            Unit(
                layer,
                unit,
                of=found[layer],
                untrained=untrained[layer],
                contrast=phone,
                learned=bool(marks[layer][unit]),
                tops=self._tops(inquiry, layer, unit),
            )
            for layer, unit, phone in track(best, "Attributing")
        ]
        return [section, *([units_section(units)] if units else [])]

    def _tops(self, inquiry: Inquiry, layer: str, unit: int) -> list[TopToken]:
        encoder, tokens = inquiry.encoder, inquiry.tokens
        assert isinstance(encoder, SequenceEncoder)
        scored = np.flatnonzero(inquiry.folds.scored)
        values, tops = inquiry.trained[layer][:, unit], []
        for index in scored[np.argsort(-values[scored], kind="stable")[: self.top]]:
            utterance = tokens.utterances[tokens.utterance[index]]
            start, end = tokens.spans[index].tolist()
            label = tokens.classes.scored[tokens.phone[index]]
            why = attribute(encoder, layer, unit, utterance, start, end)
            tops.append(TopToken(label, utterance, start, end, float(values[index]), why))
        return tops


def _further_draws(inquiry: Inquiry, chosen: np.ndarray) -> list[dict[str, np.ndarray]]:
    """Run more untrained networks on the chosen tokens, if a layer is too narrow for one to do."""
    layers = inquiry.encoder.layers
    draws = max(draws_needed(inquiry.trained[layer].shape[1]) for layer in layers)
    width, found = -(-UNTRAINED_UNITS // draws), []
    for draw in range(1, draws):
        twin = inquiry.encoder.untrained(derive_seed(inquiry.seed, "units", draw))
        passes = (run() for _, run in twin.passes(inquiry.tokens, chosen))
        parts = [{layer: each[layer][:, :width].clone() for layer in layers} for each in passes]
        found.append({layer: torch.cat([x[layer] for x in parts]).numpy() for layer in layers})
    return found


def _best(
    found: dict[str, Selectivity], marks: dict[str, np.ndarray], phones: np.ndarray
) -> list[tuple[str, int, int]]:
    """Give a (layer, unit, phone) for each phone, or all the cards would go to the easiest one.

    Only a selective unit counts. Learned ones come first, and then those beyond loudness.
    """
    candidates = []
    for layer, each in found.items():
        merit = each.raw.auc + each.robust + each.robust * marks[layer][:, None]
        merit = np.where(each.raw.selective, merit, 0)[:, phones]
        for column, unit in enumerate(merit.argmax(0).tolist()):
            candidates.append((merit[unit, column], layer, unit, int(phones[column])))
    best: dict[int, tuple[str, int]] = {}
    for value, layer, unit, phone in sorted(candidates, key=lambda each: -each[0]):
        if value and (layer, unit) not in best.values():
            best.setdefault(phone, (layer, unit))
    return [(layer, unit, phone) for phone, (layer, unit) in best.items()]
