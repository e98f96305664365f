"""Whether independent runs' bottlenecks can be morphed into each other."""

import numpy as np

from phonecnn.analyses.morphing.report.agreement import agreement_section, trace_figure
from phonecnn.analyses.morphing.report.morphs import morphing_section
from phonecnn.analyses.morphing.run_comparison import agreement, morph_all_pairs
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.frames import FrameData
from phonecnn.errors import require, require_choice, require_count, require_number
from phonecnn.models.autoencoders.base import Autoencoder
from phonecnn.models.autoencoders.stacks import LAYERS
from phonecnn.report.section import Figure, Section

from .base import Analysis, Subject

_TRACE_FRAMES = 200
_UNTRAINED_MEMBERS = 4


class Morphing(Analysis):
    """Fits on `fit_frames` of the training speakers, and scores on `score_frames` held-out ones.

    A few untrained runs go through the same comparison. See `kinship` for `family_r`, and
    `morph_all_pairs` for the other settings.
    """

    name = "morphing"
    title = "Morphing between runs"

    def __init__(
        self,
        layer: str = "bottleneck",
        fit_frames: int = 2048,
        score_frames: int = 4096,
        width: int | None = None,
        wide_width: int | None = None,
        iterations: int = 100,
        rays: int = 200,
        family_r: float = 0.9,
        after_fit: bool = True,
    ) -> None:
        super().__init__(after_fit=after_fit)
        require_choice("callbacks.morphing.layer", layer, LAYERS)
        require_number("callbacks.morphing.family_r", family_r, least=0, below=1)
        require_count("callbacks.morphing.fit_frames", fit_frames, least=100)
        require_count("callbacks.morphing.score_frames", score_frames, least=100)
        widths = {"width": width, "wide_width": wide_width}
        self.options = {key: value for key, value in widths.items() if value is not None}
        self.options |= {"iterations": iterations, "rays": rays}
        for option, value in self.options.items():
            require_count(f"callbacks.morphing.{option}", value)
        self.layer, self.family_r = layer, family_r
        self.fit_frames, self.score_frames = fit_frames, score_frames

    def check(self, subject: Subject) -> None:
        require(
            isinstance(subject.model, Autoencoder),
            "Morphing compares an autoencoder's members. Use model=tanh_ae, or other callbacks.",
        )

    def analyse(self, subject: Subject) -> list[Section]:
        self.check(subject)
        model, data, unit = subject.model, subject.data, subject.model.network.unit
        assert isinstance(data, FrameData)
        held_out = model.inputs(data.draw(subject.split, self.score_frames, "morphing"))
        both = model, model.untrained(_UNTRAINED_MEMBERS, data.training_frames())
        agreeing, by_input = (
            agreement(held_out / unit, each.codes(held_out, "output") / unit) for each in both
        )
        trace = self._trace(subject)
        first = agreement_section(agreeing, by_input, trace, len(held_out), subject.split)
        if len(model.members) < 2:
            note = "Morphing needs at least two runs. Raise model.members."
            return [first, Section(self.name, self.title, order=31, notes=[note])]
        fitting = data.draw("train", self.fit_frames, "morphing")
        result, control = (
            morph_all_pairs(
                each.codes(fitting, self.layer),
                each.codes(held_out, self.layer),
                data.seed,
                **self.options,
            )
            for each in both
        )
        numbers = [member.number for member in model.members]
        return [first, morphing_section(result, control, numbers, self.family_r, len(fitting))]

    def _trace(self, subject: Subject) -> Figure:
        """Show c1 over the start of the first held-out utterance."""
        items, model = subject.items, subject.model
        chosen = np.flatnonzero(items.utterance == items.utterance[0])[:_TRACE_FRAMES]
        frames = items.read(chosen)
        row = min(1, frames.shape[1] - 1)
        name = f"c{row}" if model.front_end.settings.kind == "mfcc" else f"Band {row}"
        outputs = model.codes(frames, "output")[..., row].cpu().numpy()
        step_ms = model.front_end.hop * 1000 / SAMPLE_RATE
        return trace_figure(frames[:, row].cpu().numpy(), outputs, step_ms, name)
