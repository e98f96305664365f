"""Which units know which sounds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.selectivity.attribution import attribute
from phonecnn.analyses.selectivity.covariates import loudness_and_duration
from phonecnn.analyses.selectivity.learning import UNTRAINED_UNITS, draws_needed, surely_learned
from phonecnn.analyses.selectivity.report.cards import TopToken, Unit, units_section
from phonecnn.analyses.selectivity.report.layers import selectivity_method, selectivity_section
from phonecnn.analyses.selectivity.tuning import FDR, LEAST_AUC, Selectivity, selectivity
from phonecnn.encoders.sequence import SequenceEncoder
from phonecnn.errors import require_count
from phonecnn.layers.layer import layer_names
from phonecnn.progress import track
from phonecnn.report.section import Section
from phonecnn.seeding import derive_seed, generator
from phonecnn.subject.subject import Subject


class TestedUnits(NamedTuple):
    """Each layer's selectivity, trained and untrained, on so many `tokens`, and the best units."""

    trained: dict[str, Selectivity]
    untrained: dict[str, Selectivity]
    tokens: int
    best: list[Unit]


@dataclass(frozen=True)
class UnitSelectivity(Analysis[TestedUnits]):
    """Selectivity on up to `max_tokens` scored tokens.

    A model that takes waveforms also gets `cards` for its best units, with `top` examples on each.
    """

    name = "units"
    title = "Most selective units"

    cards: int = 8
    top: int = 3
    max_tokens: int = 8000
    layers: Sequence[str] | None = None

    def __post_init__(self) -> None:
        require_count("analyses.units.cards", self.cards, least=0)
        require_count("analyses.units.top", self.top)
        require_count("analyses.units.max_tokens", self.max_tokens, least=50)

    def check(self, subject: Subject) -> None:
        layer_names(self.layers, subject.layers, "analyses.units.layers")

    def compute(self, subject: Subject) -> TestedUnits:
        layers = layer_names(self.layers, subject.layers, "analyses.units.layers")
        tokens, heard = subject.token_arrays, subject.control_rows
        if subject.folds.scored[heard].sum() < min(self.max_tokens, subject.folds.scored.sum()):
            heard = np.arange(len(tokens))
        scored = heard[subject.folds.scored[heard]]
        chosen = np.sort(generator(subject.seed, "units").permutation(scored)[: self.max_tokens])
        classes, items = tokens.classes, tokens.items(chosen)
        clips, level = classes.phone_set == "words", subject.encoder.level
        test = partial(
            selectivity,
            labels=tokens.phone[chosen],
            names=classes.scored,
            speakers=items.speaker,
            covariates=loudness_and_duration(items, np.arange(len(items)), level, clips),
            phones=classes.phones,
            device=subject.encoder.gpu_or_cpu,
        )
        blank = _untrained_units(subject, layers, heard, chosen)
        found, untrained = {}, {}
        for layer in track(layers, "Testing the units"):
            found[layer] = test(subject.activations(layer)[chosen])
            untrained[layer] = test(blank(layer))
        marks = {layer: surely_learned(found[layer], untrained[layer]) for layer in layers}
        best = _best(found, marks, np.unique(tokens.phone[tokens.is_speech]))
        shown = best[: self.cards] if subject.encoder.takes_waveforms else []
        units = [
            Unit(
                layer,
                unit,
                of=found[layer],
                untrained=untrained[layer],
                contrast=phone,
                learned=bool(marks[layer][unit]),
                tops=self._tops(subject, layer, unit),
            )
            for layer, unit, phone in (track(shown, "Attributing") if shown else ())
        ]
        return TestedUnits(found, untrained, len(chosen), units)

    def describe(self, subject: Subject) -> str:
        return selectivity_method(FDR, LEAST_AUC)

    def sections(self, result: TestedUnits, history: Rows = ()) -> list[Section]:
        section = selectivity_section(result.trained, result.untrained, result.tokens)
        return [section, units_section(result.best)] if result.best else [section]

    def _tops(self, subject: Subject, layer: str, unit: int) -> list[TopToken]:
        encoder, tokens = cast(SequenceEncoder, subject.encoder), subject.token_arrays
        scored = np.flatnonzero(subject.folds.scored)
        values, tops = subject.activations(layer)[:, unit], []
        for index in scored[np.argsort(-values[scored], kind="stable")[: self.top]]:
            utterance = tokens.utterances[tokens.utterance[index]]
            start, end = tokens.spans[index].tolist()
            label = tokens.classes.scored[tokens.phone[index]]
            why = attribute(encoder, layer, unit, utterance, start, end, subject.pooling)
            tops.append(TopToken(label, utterance, start, end, float(values[index]), why))
        return tops


def _untrained_units(
    subject: Subject, layers: list[str], heard: np.ndarray, chosen: np.ndarray
) -> Callable[[str], np.ndarray]:
    """Give a reader of a layer's untrained units, of several copies if one has too few.

    The first hears the tokens `heard`, like the profile's control, and the others `chosen` alone.
    """
    draws = max(draws_needed(subject.activations(layer).shape[1]) for layer in layers)
    width, read = -(-UNTRAINED_UNITS // draws), [subject.encoder.layer(name) for name in layers]
    first, places, further = subject.untrained().on(heard), np.searchsorted(heard, chosen), []
    for draw in range(1, draws):
        twin = replace(subject.untrained(derive_seed(subject.seed, "units", draw)), cache=False)
        narrow = (vectors[:, :width].copy() for vectors in twin.vectors(chosen, read))
        further.append(dict(zip(layers, narrow, strict=True)))
    return lambda name: np.hstack([first.activations(name)[places], *(x[name] for x in further)])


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
