"""What erasing a concept does to a model's own output, beside erasing shuffled labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from phonecnn.analyses.erasure.legibility import read_concept
from phonecnn.encoders.heads import Head, Written
from phonecnn.progress import track
from phonecnn.stats.erasure import Eraser, Erasers
from phonecnn.stats.intervals import Estimate, above_zero
from phonecnn.stats.ranking import ALPHA
from phonecnn.stats.rates import rate, share
from phonecnn.stats.scoring import Scored
from phonecnn.subject.concepts import Concept
from phonecnn.subject.passages import Passages
from phonecnn.subject.spelling import Spelling, changes, replacements, spelling_of

MOST_BY_CHANCE = 0.5
_Trial = dict[str, Eraser]
"""The erasers of one trial, by layer."""


@dataclass(frozen=True)
class Effect:
    """What one trial does to the output.

    `changed` is the share of its symbols that change, and `surprise` the fall in the intact
    output's log likelihood, in nats for each symbol. `margin` is the mean lead of a pair's symbol
    over its partner, in nats, where the intact model gave it. `confusions` counts substitutions.
    """

    changed: Scored
    surprise: Estimate | None
    margin: Estimate | None
    confusions: Counter[tuple[str, str]]


@dataclass(frozen=True)
class Erased:
    """One concept, erased at one layer or from it on.

    `read` and `read_after` are a fresh probe's scores in that layer, and `chance` is a constant
    answer's. The verdicts `readable` and `used` allow for the number of layers. Only what can be
    read counts as used: the eraser of anything else is one more random draw, like its control.
    A concept `of_speakers` has too few cases for one shuffle to be a test.
    """

    layer: str
    concept: str
    rank: int
    effect: Effect
    control: Effect
    intact_margin: Estimate | None
    read: Scored | None
    read_after: Scored | None
    chance: Scored | None
    readable: bool
    used: bool
    of_speakers: bool

    @property
    def valid(self) -> bool:
        """Tell whether the control leaves enough of the output for a comparison."""
        return self.control.changed.value <= MOST_BY_CHANCE


@dataclass(frozen=True)
class Erasure:
    """`unit` says what the output consists of. `spelling` links its symbols to phones."""

    erased: list[Erased]
    onward: bool
    unit: str
    spelling: Spelling
    seconds: float
    fit_seconds: float


@dataclass
class _Tally:
    """One trial's sums in each passage. `partners` pairs the columns of the head's scores."""

    head: Head
    partners: dict[int, list[int]]
    rows: list[tuple[float, ...]] = field(default_factory=list)
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, intact: Written, last: Tensor, written: Written, values: Tensor) -> None:
        """`last` is the tensor from which the head wrote `intact`, and `values` the edited one."""
        old, new, head = intact.symbols, written.symbols, self.head
        changed = min(changes(old, new, head.unit), len(old))
        margin = _margin(head, last, values, self.partners)
        self.rows.append((len(old), changed, head.log_likelihood(values, intact), *margin))
        self.confusions.update(_substitutions(old, new, head.unit))

    def effect(self, intact: "_Tally", speaker: Sequence[str]) -> Effect:
        symbols, changed, likelihood, margins, places = np.array(self.rows).T
        return Effect(
            changed=share(changed, symbols, speaker),
            surprise=rate(np.array(intact.rows)[:, 2] - likelihood, symbols, speaker),
            margin=rate(margins, places, speaker),
            confusions=self.confusions,
        )


@torch.no_grad()
def erase(
    scored: Passages,
    fitting: Passages,
    concepts: list[Concept],
    places: dict[str, list[str]],
    seed: int,
) -> Erasure:
    """Erase each concept at each key of `places`, and at the later layers that it lists."""
    spelling = spelling_of(scored, fitting)
    trials = {
        layer: _fit(fitting, concepts, [layer, *later], seed)
        for layer, later in track(places.items(), "Fitting the erasers")
    }
    found, alpha = [], ALPHA / len(places)
    if any(each.symbols for each in scored.intact):
        partners = [_partners(concept, scored.head, spelling) for concept in concepts]
        intact, effects = _effects(scored, trials, partners)
        for layer in track(places, "Probing what is left"):
            frames, token = scored.frames(scored.encoder.layer(layer))
            for index, concept in enumerate(concepts):
                eraser = trials[layer][2 * index][layer]
                effect, control = effects[layer][2 * index : 2 * index + 2]
                before, after = (
                    read_concept(concept, each, token, scored.token_arrays)
                    for each in (frames, eraser(torch.from_numpy(frames)).numpy())
                )
                readable = held = _is_read(before, alpha)
                if places[layer] and not held:
                    last = scored.frames(scored.encoder.layer(places[layer][-1]))
                    held = _is_read(read_concept(concept, *last, scored.token_arrays), alpha)
                tested = not concept.of_speakers and control.changed.value <= MOST_BY_CHANCE
                erased = Erased(
                    layer=layer,
                    concept=concept.name,
                    rank=eraser.rank,
                    effect=effect,
                    control=control,
                    intact_margin=intact[index].margin,
                    read=before[0] if before else None,
                    read_after=after[0] if after else None,
                    chance=before[1] if before else None,
                    readable=readable,
                    used=held
                    and tested
                    and above_zero(effect.changed.minus(control.changed, alpha)),
                    of_speakers=concept.of_speakers,
                )
                found.append(erased)
    onward = any(places.values())
    return Erasure(found, onward, scored.head.unit, spelling, scored.seconds, fitting.seconds)


def _is_read(scores: tuple[Scored, Scored] | None, alpha: float) -> bool:
    return scores is not None and above_zero(scores[0].minus(scores[1], alpha))


def _effects(
    scored: Passages, trials: dict[str, list[_Trial]], partners: list[dict[int, list[int]]]
) -> tuple[list[Effect], dict[str, list[Effect]]]:
    """Give the intact model's figures by concept, and each trial's by layer."""
    head, speaker = scored.head, []
    untouched = [_Tally(head, own) for own in partners]
    tallies = {layer: [_Tally(head, own) for own in partners for _ in range(2)] for layer in trials}
    for passage, intact in scored.tracked("Erasing"):
        last = passage.read(head.layer)
        speaker.append(passage.speaker)
        for tally in untouched:
            tally.add(intact, last, intact, last)
        for layer, own in trials.items():
            values = [passage.read(head.layer, trial) for trial in own]
            for tally, written, each in zip(
                tallies[layer], head.write(values, intact), values, strict=True
            ):
                tally.add(intact, last, written, each)
    effects = {k: [x.effect(untouched[0], speaker) for x in own] for k, own in tallies.items()}
    return [each.effect(each, speaker) for each in untouched], effects


def _fit(fitting: Passages, concepts: list[Concept], layers: list[str], seed: int) -> list[_Trial]:
    """Give each concept's trial and then its control's, whose labels are shuffled.

    Each eraser is fitted to frames that have passed through the earlier ones.
    """
    tokens = fitting.token_arrays
    first, token = fitting.frames(fitting.encoder.layer(layers[0]))
    shared, trials = (Erasers(first), token), []
    for concept in concepts:
        for labelled in (np.arange(len(tokens)), concept.shuffle(tokens, fitting.chosen, seed)):
            trial: _Trial = {}
            for layer in layers:
                if trial:
                    frames, token = fitting.frames(fitting.encoder.layer(layer), trial)
                erasers, own = (Erasers(frames), token) if trial else shared
                trial[layer] = erasers.fit(concept.columns(labelled[own]))
            trials.append(trial)
    return trials


def _substitutions(old: list[str], new: list[str], unit: str) -> Iterator[tuple[str, str]]:
    """Give each symbol that has turned into one other, while its neighbours stayed."""
    stretches = replacements(old, new, unit)
    sharing = Counter((each.start, each.stop) for each in stretches)
    for symbol, stretch in zip(old, stretches, strict=True):
        alone = sharing[stretch.start, stretch.stop] == 1
        if alone and len(put := new[stretch]) == 1 and put[0] != symbol:
            yield symbol, put[0]


def _partners(concept: Concept, head: Head, spelling: Spelling) -> dict[int, list[int]]:
    """Give the columns of the head's scores that each column is set against."""

    def columns(phone: str) -> list[int]:
        return [k for k, symbol in enumerate(head.symbols) if spelling.phone(symbol) == phone]

    found: dict[int, list[int]] = {}
    for first, second in (map(columns, pair) for pair in concept.pairs):
        if first and second:
            found |= dict.fromkeys(first, second) | dict.fromkeys(second, first)
    return found


def _margin(
    head: Head, intact: Tensor, values: Tensor, partners: dict[int, list[int]]
) -> tuple[float, int]:
    """Sum the lead of the intact answer over its partner, and count the places that have one."""
    if not partners:
        return 0.0, 0
    best, scores = head.scores(intact).argmax(1), head.scores(values)
    leads = [scores[best == k, k] - scores[best == k][:, x].amax(1) for k, x in partners.items()]
    return float(torch.cat(leads).sum()), sum(map(len, leads))
