"""What each feature of a convnet detects: Kemper's (2015) experiments, checked and made audible."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.deconvnet.forming import snapshot
from phonecnn.analyses.deconvnet.inversion import Inversion, inversion
from phonecnn.analyses.deconvnet.projection import project
from phonecnn.analyses.deconvnet.report.features import features_section
from phonecnn.analyses.deconvnet.report.forming import forming_section
from phonecnn.analyses.deconvnet.report.thesis import thesis_section
from phonecnn.analyses.deconvnet.spectrograms import Spectrograms, draw_items
from phonecnn.analyses.deconvnet.study import CorpusStudy, study
from phonecnn.analyses.deconvnet.verdicts import Method
from phonecnn.analyses.selectivity.covariates import loudness_and_duration
from phonecnn.analyses.selectivity.report.layers import selectivity_method, selectivity_section
from phonecnn.corpus.level import read_levelled
from phonecnn.data.items import Items
from phonecnn.encoders.base import Convnet
from phonecnn.errors import UserError, require, require_choice, require_count, require_number
from phonecnn.features.framing import centre_segments
from phonecnn.layers.layer import Layer
from phonecnn.layers.rules import RULES
from phonecnn.report.section import Section
from phonecnn.subject.subject import Subject

_OPTION = "callbacks.deconvnet"
_INVERTED_ITEMS = 100


@dataclass(frozen=True)
class FeatureProjection(Method, Analysis[CorpusStudy]):
    """Projections, checks, selectivity and sound for a rectified convnet. See docs/features.md."""

    name = "deconvnet"
    title = "The deconvnet"
    covers = ("units",)

    max_items: int = 20_000
    max_cards: int = 96

    def __post_init__(self) -> None:
        require(
            self.layers is None or isinstance(self.layers, list | tuple),
            f"{_OPTION}.layers is a list, as in {_OPTION}.layers=[conv1,conv2].",
        )
        require_choice(f"{_OPTION}.rule", self.rule, RULES)
        for option, least in {
            "top": 1,
            "top_averages": 1,
            "max_items": 100,
            "max_cards": 0,
        }.items():
            require_count(f"{_OPTION}.{option}", getattr(self, option), least)
        require_number(f"{_OPTION}.least_auc", self.least_auc, least=0.5, below=1)
        for option in ("weights_rho", "input_rho", "deletion_gain", "fdr"):
            require_number(f"{_OPTION}.{option}", getattr(self, option), least=0, below=1)

    def unsupported(self, subject: Subject) -> str | None:
        convnet = self._convnet(subject)
        convolutions = [layer for layer in convnet.layers if layer.fields] if convnet else []
        if convolutions and (self.layers or self.rule == "gradient"):
            return None
        if any(layer.rectified for layer in convolutions):
            return None
        if convnet and self.layers:
            raise UserError(f"{_OPTION}.layers has no convolution to project. Name one.")
        return "The model has no convolution that a ReLU follows."

    def observe(self, subject: Subject) -> dict[str, Any]:
        convnet, _, given = self._prepare(subject)
        layers = [layer for layer in convnet.layers if layer.fields]
        return {"layers": snapshot(convnet.encoder, layers, given, method=self)}

    def compute(self, subject: Subject) -> CorpusStudy:
        convnet, items, given = self._prepare(subject)
        classes = subject.data.classes
        clips = classes.phone_set == "words"
        given = replace(
            given,
            covariates=loudness_and_duration(items, given.sampled, subject.encoder.level, clips),
            phones={} if clips else {label: classes.phones[label] for label in classes.labels},
        )
        found = study(convnet.encoder, convnet.layers, given, method=self)
        inversions = _inversions(convnet, items) if subject.encoder.model else []
        return CorpusStudy(**vars(found), items=items, convnet=convnet, inversions=inversions)

    def describe(self, subject: Subject) -> str:
        source = {"guided": " (Springenberg et al. 2015)", "deconvnet": " (Zeiler & Fergus 2014)"}
        return (
            "Following Kemper's experiments (Kemper 2015), each convolutional feature's "
            f"{self.top} strongest held-out inputs were projected back by {RULES[self.rule]}"
            f"{source.get(self.rule, '')}. Each picture was checked against untrained weights "
            "(Adebayo et al. 2018), its input, the deletion of its cells and the gradient's signs. "
            + selectivity_method(self.fdr, self.least_auc)
        )

    def sections(self, result: CorpusStudy, history: Rows = ()) -> list[Section]:
        sampled = len(result.spectrograms.sampled)
        return [
            features_section(result, self.max_cards),
            selectivity_section(result.selectivity, result.untrained, sampled),
            thesis_section(result),
            *([forming_section(history)] if history else []),
        ]

    def _convnet(self, subject: Subject) -> Convnet | None:
        """Refuse a named layer that the rule does not reach, and leave out any other such."""
        splits = subject.data.items
        convnet = subject.encoder.as_convnet(splits["train"] or splits["test"], self.layers)
        if convnet is None:
            return None
        inputs, reached = convnet.read(splits["test"], np.arange(1)), list[Layer]()
        for layer in convnet.layers:
            try:
                if layer.fields:
                    project(convnet.encoder, layer, inputs, np.zeros((1, 3), int), self.rule)
                reached.append(layer)
            except UserError:
                if self.layers:
                    raise
        left_out = ", ".join(layer.name for layer in convnet.layers if layer not in reached)
        note = f" Only rule=gradient passes the activations before {left_out}." * bool(left_out)
        return replace(convnet, layers=reached, note=f"{convnet.note}{note}".strip())

    def _prepare(self, subject: Subject) -> tuple[Convnet, Items, Spectrograms]:
        convnet = self._convnet(subject)
        assert convnet
        items = subject.token_arrays.items(np.flatnonzero(subject.folds.scored))
        given = Spectrograms(
            read=partial(convnet.read, items),
            labels=items.label,
            names=subject.data.classes.labels,
            speakers=items.speaker,
            sampled=draw_items(len(items), self.max_items),
            mean=(convnet.front_end.mean / convnet.front_end.scale).cpu().numpy(),
            own_frames=convnet.own_frames,
        )
        return convnet, items, given


def _inversions(convnet: Convnet, items: Items) -> list[Inversion]:
    """Invert at half, once and one and a half times the FFT's size, as the thesis does."""
    front_end, settings = convnet.front_end, convnet.front_end.settings
    if settings.kind != "stft":
        return []
    waves = []
    for item in draw_items(len(items), _INVERTED_ITEMS):
        utterance = items.utterances[items.utterance[item]]
        _, start, end = convnet.locate(*items.spans[item].tolist())
        wave = read_levelled(utterance, settings.level, max(start, 0), end)
        waves.append(centre_segments(wave, np.array([[0, len(wave)]]), front_end.length))
    waveforms = torch.from_numpy(np.concatenate(waves))
    sizes = [settings.n_fft * halves // 2 for halves in (1, 2, 3)]
    return [inversion(waveforms, settings.window, front_end.hop, size) for size in sizes]
