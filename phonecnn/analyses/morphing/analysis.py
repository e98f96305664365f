"""Whether independent runs' bottlenecks can be morphed into each other."""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.morphing.report.agreement import agreement_section, trace_figure
from phonecnn.analyses.morphing.report.morphs import morphing_section
from phonecnn.analyses.morphing.run_comparison import (
    Agreement,
    MorphedPairs,
    agreement,
    morph_all_pairs,
)
from phonecnn.analyses.morphing.run_families import Kinship, kinship
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.frames import FrameData
from phonecnn.data.items import Items
from phonecnn.errors import require_choice, require_count, require_number
from phonecnn.models.autoencoders.base import Autoencoder
from phonecnn.models.autoencoders.stacks import LAYERS
from phonecnn.report.section import Section
from phonecnn.subject.subject import Subject

_TRACE_FRAMES = 200
_UNTRAINED_MEMBERS = 4


class Trace(NamedTuple):
    """One coefficient over the start of an utterance, and each run's copy of it."""

    inputs: np.ndarray
    outputs: np.ndarray
    step_ms: float
    name: str


@dataclass(frozen=True)
class ComparedRuns:
    """The `agreement` and `morphs` of the trained runs, and then of a few untrained ones.

    A single run has no `morphs` and no `kinship`.
    """

    members: list[int]
    split: str
    fitted: int
    scored: int
    trace: Trace
    agreement: list[Agreement]
    morphs: list[MorphedPairs]
    kinship: Kinship | None


@dataclass(frozen=True)
class RunMorphing(Analysis[ComparedRuns]):
    """Morphs, fitted on `fit_frames` of training speakers and scored on `score_frames` of others.

    See `kinship` for `family_r`, and `morph_all_pairs` for the other options.
    """

    name = "morphing"
    title = "Morphing between runs"

    layer: str = "bottleneck"
    fit_frames: int = 2048
    score_frames: int = 4096
    width: int | None = None
    wide_width: int | None = None
    iterations: int = 100
    rays: int = 200
    family_r: float = 0.9

    def __post_init__(self) -> None:
        require_choice("callbacks.morphing.layer", self.layer, LAYERS)
        require_number("callbacks.morphing.family_r", self.family_r, least=0, below=1)
        require_count("callbacks.morphing.fit_frames", self.fit_frames, least=100)
        require_count("callbacks.morphing.score_frames", self.score_frames, least=100)
        for option, value in self._of_morphs.items():
            require_count(f"callbacks.morphing.{option}", value)

    @property
    def _of_morphs(self) -> dict[str, int]:
        widths = {"width": self.width, "wide_width": self.wide_width}
        given = {key: value for key, value in widths.items() if value is not None}
        return given | {"iterations": self.iterations, "rays": self.rays}

    def unsupported(self, subject: Subject) -> str | None:
        if subject.encoder.ensemble:
            return None
        return "It compares an autoencoder's members. Use model=tanh_ae, or other callbacks."

    def compute(self, subject: Subject) -> ComparedRuns:
        model, data = subject.encoder.ensemble, cast(FrameData, subject.data)
        assert model
        held_out = model.inputs(data.draw(subject.split, self.score_frames, "morphing"))
        fitting, unit = data.draw("train", self.fit_frames, "morphing"), model.network.unit
        both = model, model.first_runs_at_start(_UNTRAINED_MEMBERS, data.training_frames())
        morphs, related = [], None
        if len(model.members) > 1:
            for each in both:
                known, new = each.codes(fitting, self.layer), each.codes(held_out, self.layer)
                morphs.append(morph_all_pairs(known, new, data.seed, **self._of_morphs))
            related = kinship(morphs[0], morphs[1], self.family_r)
        return ComparedRuns(
            members=[member.number for member in model.members],
            split=subject.split,
            fitted=len(fitting),
            scored=len(held_out),
            trace=_trace(model, subject.items),
            agreement=[
                agreement(held_out / unit, x.codes(held_out, "output") / unit) for x in both
            ],
            morphs=morphs,
            kinship=related,
        )

    def sections(self, result: ComparedRuns, history: Rows = ()) -> list[Section]:
        trained, untrained = result.agreement
        trace = trace_figure(*result.trace)
        first = agreement_section(trained, untrained, trace, result.scored, result.split)
        if result.kinship is None:
            note = "Morphing needs at least two runs. Raise model.members."
            return [first, Section(self.name, self.title, order=31, notes=[note])]
        found, control = result.morphs
        second = morphing_section(
            found, control, result.kinship, result.members, result.fitted, self.layer
        )
        return [first, second]


def _trace(model: Autoencoder, items: Items) -> Trace:
    frames = items.read(np.flatnonzero(items.utterance == items.utterance[0])[:_TRACE_FRAMES])
    row = min(1, frames.shape[1] - 1)
    return Trace(
        inputs=frames[:, row].cpu().numpy(),
        outputs=model.codes(frames, "output")[..., row].cpu().numpy(),
        step_ms=model.front_end.hop * 1000 / SAMPLE_RATE,
        name=f"c{row}" if model.front_end.settings.kind == "mfcc" else f"Band {row}",
    )
