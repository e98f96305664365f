"""Where a model puts the boundary between two sounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.continua.listening import (
    Continuum,
    Heard,
    Reader,
    listen,
    listen_by_layer,
    voice_onset,
    vowel_path,
)
from phonecnn.analyses.continua.report.stimuli import stimuli_section
from phonecnn.analyses.continua.report.synthetic import continua_section
from phonecnn.analyses.continua.stimuli import read_continua
from phonecnn.analyses.continua.symbols import symbols_of_ends
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.corpus.synthesis.sounds import SOUNDS
from phonecnn.errors import require, require_choice, require_count, require_number
from phonecnn.phonetics.classes import describe
from phonecnn.progress import console, track
from phonecnn.report.section import Section
from phonecnn.subject.predictions import predictor
from phonecnn.subject.probing import probe_layer
from phonecnn.subject.shortage import shortage
from phonecnn.subject.subject import Subject

_PLOSIVES = (("b", "p"), ("d", "t"), ("g", "k"))
_CENTRED = (
    "This model's input is centred on the phone, which grows with the voice onset time. A peak of "
    "discrimination may therefore come from that shift."
)


class Listened(NamedTuple):
    """What the `judge` heard, and the `obstacles` to any other continuum."""

    heard: list[Heard]
    judge: str
    obstacles: list[str]
    centred: bool


class ListenedByLayer(NamedTuple):
    """What each reader heard of the user's stimuli. The `judge` speaks for the model."""

    heard: list[Heard]
    judge: Reader
    notes: list[str]


@dataclass(frozen=True)
class Continua(Analysis[Listened | ListenedByLayer]):
    """A listening experiment on synthetic speech, or else on the folder `stimuli`.

    `plosives` and `vowels` each name two of the synthesiser's phones, or are None. `labels` says
    what the corpus calls them, where that differs. `ends` names the two phones of the `stimuli`,
    and `symbols` what a CTC head writes for them.
    """

    name = "continua"
    title = "Listening experiment"

    plosives: Sequence[str] | None = ("b", "p")
    onsets_ms: Sequence[float] = (5, 15, 25, 35, 45, 55, 65)
    vowels: Sequence[str] | None = ("ih", "eh")
    vowel_steps: int = 7
    voices: int = 6
    labels: dict[str, str] | None = None
    stimuli: str | Path | None = None
    ends: Sequence[str] | None = None
    symbols: Sequence[str] | None = None

    def __post_init__(self) -> None:
        require(
            (self.stimuli is None) == (self.ends is None) and (self.ends or not self.symbols),
            "Your own continua need both analyses.continua.stimuli=FOLDER and their two phones, "
            "as in analyses.continua.ends=[l,r].",
        )
        require_count("analyses.continua.voices", self.voices)
        require_count("analyses.continua.vowel_steps", self.vowel_steps, least=3)
        for option in ("plosives", "vowels", "ends", "symbols"):
            ends = getattr(self, option)
            pair = ends is None or (
                isinstance(ends, list | tuple) and len(set(map(str, ends))) == len(ends) == 2
            )
            require(pair, f"analyses.continua.{option} is a list of two phones, or null.")
        require(
            self.plosives is None or tuple(self.plosives) in _PLOSIVES,
            "analyses.continua.plosives is [b,p], [d,t] or [g,k].",
        )
        known = [x for x in SOUNDS if (phone := describe(x, "arpabet")) and phone.kind == "vowel"]
        for vowel in self.vowels or ():
            require_choice("An entry of analyses.continua.vowels", vowel, known)
        onsets = self.onsets_ms if isinstance(self.onsets_ms, list | tuple) else []
        for onset in onsets:
            require_number("An entry of analyses.continua.onsets_ms", onset, least=0, below=200)
        require(
            len(onsets) > 2 and all(first < second for first, second in pairwise(onsets)),
            "analyses.continua.onsets_ms is a rising list of at least three times.",
        )

    def unsupported(self, subject: Subject) -> str | None:
        if subject.encoder.ensemble:
            return "An autoencoder's input loses its mean, which leaves nothing of a steady sound."
        if subject.data.classes.phone_set == "words":
            return "The model's classes are words, and the stimuli are phones."
        return None if self.plosives or self.vowels or self.ends else "No continuum is named."

    def check(self, subject: Subject) -> None:
        if self.ends:
            self._read(subject)
            if why := symbols_of_ends(subject.encoder, self.ends, self.symbols)[1]:
                console.print(why)

    def compute(self, subject: Subject) -> Listened | ListenedByLayer:
        if self.ends:
            return self._listen_to_stimuli(subject)
        made = []
        if self.plosives:
            closure = not {"cl", "vcl"} & set(subject.data.classes.labels)
            made.append(voice_onset(self.plosives, self.onsets_ms, self.voices, closure))
        if self.vowels:
            made.append(vowel_path(self.vowels, self.vowel_steps, self.voices))
        named = [each.relabelled(self.labels or {}) for each in made]
        obstacles = [_obstacle(subject, each) for each in named]
        heard = [listen(subject, x) for x, why in zip(named, obstacles, strict=True) if not why]
        judge, centred = predictor(subject) if heard else "", not subject.encoder.takes_waveforms
        return Listened(heard, judge, [why for why in obstacles if why], centred)

    def describe(self, subject: Subject) -> str:
        what = "Our own continua" if self.ends else f"Continua by {self.voices} synthetic voices"
        return (
            f"{what} were played step by step, and a boundary was the mean crossover of the voices "
            "whose ends were heard as meant, and which crossed once with no third sound between."
        )

    def sections(self, result: Listened | ListenedByLayer, history: Rows = ()) -> list[Section]:
        if isinstance(result, ListenedByLayer):
            return [stimuli_section(*result)]
        heard, judge, notes, centred = result
        if not heard:
            return [Section(self.name, self.title, 45, notes=notes)]
        if centred and any(x.continuum.name == "vot" and x.boundary is not None for x in heard):
            notes = [*notes, _CENTRED]
        return [continua_section(heard, judge, notes)]

    def _read(self, subject: Subject) -> list[Continuum]:
        """Give the user's continua, or refuse what this subject could not listen to."""
        assert self.ends and self.stimuli is not None
        classes, ends = subject.token_arrays.classes, (str(self.ends[0]), str(self.ends[1]))
        for end in ends:
            require_choice("An entry of analyses.continua.ends", end, classes.labels)
        require(
            len({classes.fold[classes.labels.index(end)] for end in ends}) == 2,
            f"analyses.continua.ends has {' and '.join(ends)}, which are scored as one class.",
        )
        few = shortage(subject.target("phone"), subject.folds)
        require(not few, str(few))
        continua, most = read_continua(self.stimuli, ends), subject.encoder.longest
        for each in continua:
            require(
                _longest(each) <= most,
                f"A target of the continuum {each.name} is longer than this model's input of "
                f"{1000 * most / SAMPLE_RATE:.0f} ms. Label the phone alone.",
            )
        return continua

    def _listen_to_stimuli(self, subject: Subject) -> ListenedByLayer:
        continua, phone = self._read(subject), [subject.target("phone")]
        symbols, why = symbols_of_ends(subject.encoder, continua[0].ends, self.symbols)
        subject.activations(subject.layers[0])  # Its progress cannot be shown inside another's.
        probes = {
            x: probe_layer(subject, x, phone)[0]
            for x in track(subject.layers, "Probing the phones")
        }
        heard = [x for each in continua for x in listen_by_layer(subject, each, probes, symbols)]
        best = Reader(max(reversed(probes), key=lambda layer: probes[layer].tuned), "probe")
        judge = heard[-1].reader if heard[-1].reader.kind == "output" else best
        return ListenedByLayer(heard, judge, [why] if why else [])


def _longest(continuum: Continuum) -> int:
    return max(x.phone[1] - x.phone[0] for own in continuum.stimuli for x in own)


def _obstacle(subject: Subject, continuum: Continuum) -> str:
    encoder, classes = subject.encoder, subject.token_arrays.classes
    scored = dict(zip(classes.labels, classes.scored_as, strict=True))
    absent = f"There is no continuum from {' to '.join(continuum.ends)}"
    if len({scored[end] for end in continuum.ends if end in scored}) < 2:
        return (
            f"{absent}, since those are not two classes here. Say what the corpus calls them, as "
            "in analyses.continua.labels={ih:I,eh:E}."
        )
    if _longest(continuum) > encoder.longest:
        return f"{absent}, since its sounds are longer than the model's input."
    return ""
