"""What each feature of a convnet detects: Kemper's (2015) experiments, checked and made audible."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from phonecnn.analyses.deconvnet.checks import Limits
from phonecnn.analyses.deconvnet.forming import snapshot
from phonecnn.analyses.deconvnet.inversion import Inversion, inversion
from phonecnn.analyses.deconvnet.projection import project
from phonecnn.analyses.deconvnet.report.cards import Recordings
from phonecnn.analyses.deconvnet.report.features import features_section
from phonecnn.analyses.deconvnet.report.forming import forming_section
from phonecnn.analyses.deconvnet.report.thesis import thesis_section
from phonecnn.analyses.deconvnet.study import Material, Method, draw_items, study
from phonecnn.analyses.selectivity.covariates import loudness_and_duration
from phonecnn.analyses.selectivity.report.layers import selectivity_section
from phonecnn.analyses.selectivity.tuning import FDR, LEAST_AUC
from phonecnn.corpus.level import read_levelled
from phonecnn.errors import require, require_choice, require_count, require_number
from phonecnn.features.framing import centre_segments
from phonecnn.layers.rules import RULES
from phonecnn.layers.units import UnitLayer, unit_layers
from phonecnn.models.classifier import Classifier
from phonecnn.report.section import Section

from .base import Analysis, Subject

_OPTION = "callbacks.deconvnet"
_INVERTED_ITEMS = 100


class Deconvnet(Analysis):
    """Projections, checks, selectivity and sound for any `Classifier`. See docs/features.md."""

    name = "features"
    title = "Features"

    def __init__(
        self,
        layers: Sequence[str] | None = None,
        rule: str = "guided",
        top: int = 4,
        top_averages: int = 3,
        fdr: float = FDR,
        least_auc: float = LEAST_AUC,
        weights_rho: float = Limits.weights_rho,
        input_rho: float = Limits.input_rho,
        deletion_gain: float = Limits.deletion_gain,
        max_items: int = 20_000,
        max_cards: int = 96,
        every_n_epochs: int | None = None,
        after_fit: bool = True,
    ) -> None:
        super().__init__(every_n_epochs, after_fit)
        require(
            layers is None or isinstance(layers, list | tuple),
            f"{_OPTION}.layers is a list, as in {_OPTION}.layers=[conv1,conv2].",
        )
        require_choice(f"{_OPTION}.rule", rule, RULES)
        require_count(f"{_OPTION}.top", top)
        require_count(f"{_OPTION}.top_averages", top_averages)
        require_count(f"{_OPTION}.max_items", max_items, least=100)
        require_count(f"{_OPTION}.max_cards", max_cards, least=0)
        require_number(f"{_OPTION}.least_auc", least_auc, least=0.5, below=1)
        limits = Limits(weights_rho, input_rho, deletion_gain)
        for option, value in (vars(limits) | {"fdr": fdr}).items():
            require_number(f"{_OPTION}.{option}", value, least=0, below=1)
        self.layers, self.max_items, self.max_cards = layers, max_items, max_cards
        self.method = Method(rule, top, top_averages, fdr, least_auc, limits)

    def check(self, subject: Subject) -> None:
        model = subject.model
        last = [layer for layer in self._layers(model) if layer.fields][-1]
        blank = torch.zeros(1, *model.input_shape, device=model.device)
        project(model.network, last.output, blank, np.zeros((1, 3), dtype=int), self.method.rule)

    def observe(self, subject: Subject) -> dict[str, Any]:
        layers = [layer for layer in self._layers(subject.model) if layer.fields]
        given = replace(self._material(subject), phones={})
        return {"layers": snapshot(subject.model.network, layers, given, self.method)}

    def analyse(self, subject: Subject) -> list[Section]:
        model, items, layers = subject.model, subject.items, self._layers(subject.model)
        given = self._material(subject)
        level, clips = model.front_end.settings.level, model.classes.phone_set == "words"
        given = replace(given, covariates=loudness_and_duration(items, given.sampled, level, clips))
        found = study(model.network, layers, given, self.method)
        return [
            features_section(
                found, Recordings(items, model.front_end, model.locate), self.max_cards
            ),
            selectivity_section(found.selectivity, found.untrained, len(given.sampled)),
            thesis_section(found, model.front_end, _inversions(subject)),
            *([forming_section(self.history)] if self.history else []),
        ]

    def _layers(self, model: Any) -> list[UnitLayer]:
        require(isinstance(model, Classifier), f"{_OPTION} needs a classifier. Remove it.")
        layers = unit_layers(model.network, model.input_shape, self.layers)
        require(
            any(layer.fields for layer in layers),
            f"{_OPTION} has no convolution to project. Name one in {_OPTION}.layers, or give "
            "callbacks=none.",
        )
        return layers

    def _material(self, subject: Subject) -> Material:
        model, items, classes = subject.model, subject.items, subject.model.classes
        phones = {} if classes.phone_set == "words" else classes.phones
        return Material(
            read=lambda chosen: model.inputs(items.read(chosen)),
            labels=items.label,
            names=classes.labels,
            speakers=items.speaker,
            sampled=draw_items(len(items), self.max_items),
            mean=(model.front_end.mean / model.front_end.scale).cpu().numpy(),
            phones={label: phone for label, phone in phones.items() if label in classes.labels},
            own_frames=model.own_frames,
        )


def _inversions(subject: Subject) -> list[Inversion]:
    """Invert at half, once and one and a half times the FFT's size, as the thesis does."""
    items, front_end = subject.items, subject.model.front_end
    if front_end.settings.kind != "stft":
        return []
    waves = []
    for item in draw_items(len(items), _INVERTED_ITEMS):
        each = items.utterances[items.utterance[item]]
        _, start, end = subject.model.locate(*items.spans[item].tolist())
        wave = read_levelled(each, front_end.settings.level, max(start, 0), end)
        waves.append(centre_segments(wave, np.array([[0, len(wave)]]), front_end.length))
    waveforms, settings = torch.from_numpy(np.concatenate(waves)), front_end.settings
    sizes = [settings.n_fft * halves // 2 for halves in (1, 2, 3)]
    return [inversion(waveforms, settings.window, front_end.hop, size) for size in sizes]
