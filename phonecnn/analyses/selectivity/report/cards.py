"""Cards for the most selective units of a network that takes waveforms."""

from dataclasses import dataclass

from phonecnn.analyses.selectivity.attribution import HOP, METHODS, Attribution, level_of_half
from phonecnn.analyses.selectivity.learning import CONFOUNDED, LEARNED, SELECTIVE, unit_verdict
from phonecnn.analyses.selectivity.report.preferences import class_names, preference_facts
from phonecnn.analyses.selectivity.tuning import Selectivity
from phonecnn.corpus.records import SAMPLE_RATE, Utterance
from phonecnn.report.section import Card, Example, Fact, Picture, Section, Sound, Table
from phonecnn.report.sounds import audible

_TONES = {LEARNED: "good", SELECTIVE: "mixed", CONFOUNDED: "mixed"}


@dataclass(frozen=True)
class TopToken:
    phone: str
    utterance: Utterance
    start: int
    end: int
    activation: float
    attribution: Attribution


@dataclass(frozen=True)
class Unit:
    """A unit with a card. `of` is its layer's selectivity, and `contrast` a class it prefers."""

    layer: str
    number: int
    of: Selectivity
    untrained: Selectivity
    contrast: int
    learned: bool
    tops: list[TopToken]


def units_section(units: list[Unit]) -> Section:
    rows = [
        {"layer": unit.layer, "unit": unit.number, "rank": rank, "phone": top.phone}
        | {"activation": top.activation, "speaker": top.utterance.speaker}
        | {"file": top.utterance.id, "start": top.start / SAMPLE_RATE}
        for unit in units
        for rank, top in enumerate(unit.tops, 1)
    ]
    rules = {top.attribution.rule for unit in units for top in unit.tops}
    methods = " or ".join(name for rule, name in METHODS.items() if rule in rules)
    pictures = (
        f"The coloured maps are {methods} on a spectrogram, with 0.75 s of audio on each side of "
        "the token. Making the red cells slightly louder and the blue ones softer raises the unit. "
        "The maps have not been through the other checks of a convnet's projections."
        if methods
        else "No gradient passes through this network, so there are no maps of attribution."
    )
    return Section(
        name="units",
        title="Most selective units",
        order=31,
        notes=[
            "Each class is shown by its best unit, and the best classes come first. These AUCs are "
            f"the highest of many, so they are optimistic. The best of many untrained units "
            "passes for learned too, so a card says so only in a layer that has more learned "
            f"units than chance gives. {pictures}"
        ],
        tables=[Table("top_tokens", "The units' strongest tokens", rows, shown=False)],
        cards=[_card(unit) for unit in units],
    )


def _card(unit: Unit) -> Card:
    found = unit.of
    auc = float(found.raw.auc[unit.number, unit.contrast])
    facts = [
        Fact("Chosen for", f"(AUC {auc:.2f})", [found.contrasts[unit.contrast].name]),
        *preference_facts(found, unit.untrained, unit.number, unit.learned),
    ]
    verdict = unit_verdict(found, unit.number, unit.learned)
    examples = [_example(unit, rank, top) for rank, top in enumerate(unit.tops, 1)]
    facets = {"Layer": [unit.layer], "Prefers": class_names(found, unit.number)}
    title = f"layer {unit.layer}, unit {unit.number}"
    return Card(title, verdict, _TONES[verdict], facts, examples, facets, {"best AUC": auc})


def _example(unit: Unit, rank: int, top: TopToken) -> Example:
    found, name = top.attribution, f"{unit.layer}-{unit.number}-top{rank}"
    width = found.levels.shape[1] * HOP
    edges = "0 Hz", "8 kHz", f"{width * 1000 / SAMPLE_RATE:.0f} ms"
    box = found.span[0] / width, 0.0, (found.span[1] - found.span[0]) / width, 1.0
    pictures = [Picture("Input", found.levels, False, *edges, box=box)]
    sounds = [Sound(f"{name}-input", "input", audible(found.samples))]
    if found.rule and found.effect is not None and found.part is not None:
        # A few cells are far stronger than the rest, and would leave the map blank.
        limit = 2 * level_of_half(found.effect)
        pictures.insert(
            0, Picture(METHODS[found.rule], found.effect.clip(-limit, limit), True, *edges)
        )
        sounds.append(Sound(f"{name}-part", "part", audible(found.part)))
    where = (
        f"Speaker {top.utterance.speaker}, {top.utterance.id}, at {top.start / SAMPLE_RATE:.2f} s"
    )
    lasts = f"{(top.end - top.start) * 1000 / SAMPLE_RATE:.0f} ms"
    return Example(top.phone, lasts, where, pictures, sounds)
