"""What a layer's features stand for, by a sparse dictionary."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.dictionary.detection import FEWEST_TOKENS, scored_phones
from phonecnn.analyses.dictionary.divisions import divisions
from phonecnn.analyses.dictionary.effects import judge_outputs
from phonecnn.analyses.dictionary.examining import examine
from phonecnn.analyses.dictionary.fitting import CHECKPOINTS, recipe_for
from phonecnn.analyses.dictionary.labels import Surroundings
from phonecnn.analyses.dictionary.layer_frames import LayerFrames
from phonecnn.analyses.dictionary.listening import Tape
from phonecnn.analyses.dictionary.parts import token_parts
from phonecnn.analyses.dictionary.report.section import dictionary_section
from phonecnn.analyses.dictionary.study import LayerStudy, Studies, relatives
from phonecnn.analyses.frames.names import file_names
from phonecnn.analyses.workplace import Workplace
from phonecnn.encoders.base import weights_digest
from phonecnn.errors import require, require_choice, require_count, require_number
from phonecnn.layers.layer import layer_names
from phonecnn.report.section import Section
from phonecnn.store.own_files import OwnFiles
from phonecnn.subject.passages import SECONDS
from phonecnn.subject.shortage import shortage
from phonecnn.subject.stored_frames import stored_frames
from phonecnn.subject.subject import Subject

_OPTION = "analyses.dictionary"
_LARGEST = 65_536


@dataclass(frozen=True)
class SparseDictionary(Analysis[Studies]):
    """A BatchTopK dictionary for each of `layers`, by default the best for phones.

    It has `size` features, of which `k` are active in a frame on average. The genealogy has so many
    `generations`, this one last. Up to `cards` features are shown, with examples from a tape of
    `tape_seconds`, and a figure shows how the `phones` divide. The model's output is judged on
    `seconds` of speech, without each of `switch_off` features.
    """

    name = "dictionary"
    title = "Dictionary of features"

    layers: Sequence[Any] | None = None
    size: int | None = None
    k: int | None = None
    steps: int | None = None
    lr: float = 0.003
    generations: int = 3
    phones: Sequence[Any] | None = None
    cards: int = 3072
    tape_seconds: float = 900
    switch_off: int = 8
    seconds: float = SECONDS

    def __post_init__(self) -> None:
        for option, least in (("size", 4), ("k", 1), ("steps", 1)):
            if getattr(self, option) is not None:
                require_count(f"{_OPTION}.{option}", getattr(self, option), least)
        for option, least in (("generations", 1), ("cards", 0), ("switch_off", 0)):
            require_count(f"{_OPTION}.{option}", getattr(self, option), least)
        require_number(f"{_OPTION}.lr", self.lr, least=1e-8, below=1)
        require_number(f"{_OPTION}.tape_seconds", self.tape_seconds, least=1, below=3601)
        require_number(f"{_OPTION}.seconds", self.seconds, least=1)
        size = self.size or _LARGEST
        require(size <= _LARGEST, f"{_OPTION}.size is {size:,}, and the limit is {_LARGEST:,}.")
        require(
            4 * (self.k or 1) <= size,
            f"{_OPTION}.k is {self.k}, which is not sparse. Give at most a quarter of the size.",
        )
        require(
            self.phones is None or isinstance(self.phones, list | tuple),
            f"{_OPTION}.phones is a list, as in [t,l].",
        )

    def unsupported(self, subject: Subject) -> str | None:
        fitting, _, held_out = token_parts(subject)
        if len(scored_phones(subject.token_arrays, fitting, held_out)) > 1:
            return None
        return (
            "It needs two classes that both the fitting and the held-out speakers say "
            f"{FEWEST_TOKENS} times."
        )

    def check(self, subject: Subject) -> None:
        layer_names(self.layers, subject.encoder.known, f"{_OPTION}.layers")
        for phone in self.phones or ():
            require_choice(
                f"One of {_OPTION}.phones", str(phone), subject.token_arrays.classes.scored
            )

    def compute(self, subject: Subject) -> Studies:
        return self.compute_in(subject, Workplace())

    def compute_in(self, subject: Subject, workplace: Workplace) -> Studies:
        tokens, parts, names = subject.token_arrays, token_parts(subject), self._layers(subject)
        around, blank = Surroundings.of(subject), subject.untrained()
        tape = Tape.of(tokens, self.tape_seconds) if self.cards else None
        with stored_frames(subject, names) as own, stored_frames(blank, names) as others:
            studies = {
                name: self._study(
                    LayerFrames(subject, name, own.pop(name), around, workplace),
                    LayerFrames(blank, name, others.pop(name), around, workplace),
                    tape,
                )
                for name in names
            }
        speakers = [np.unique(tokens.speaker[each]).tolist() for each in parts]
        return Studies(studies, tokens, tape, subject.split, speakers, around.pitch is not None)

    def sections(self, result: Studies, history: Rows = ()) -> list[Section]:
        phones = [str(each) for each in self.phones or ()]
        return [dictionary_section(result, self.cards, phones)]

    def export(self, result: Studies, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        files, names = OwnFiles(folder), file_names(list(result.layers))
        for name, study in zip(names, result.layers.values(), strict=True):
            with files.writing(folder / "dictionaries" / f"{name}.safetensors") as partial:
                partial.write_bytes(study.dictionary.to_bytes())
        shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)

    def _layers(self, subject: Subject) -> list[str]:
        if self.layers is not None:
            return layer_names(self.layers, subject.encoder.known)
        unprobed = len(subject.layers) == 1 or shortage(subject.target("phone"), subject.folds)
        return [subject.encoder.code_layer if unprobed else subject.probes.best_layer()]

    def _study(self, layer: LayerFrames, blank: LayerFrames, tape: Tape | None) -> LayerStudy:
        subject, count = layer.subject, len(layer.parts.fitting)
        recipe = recipe_for(
            count, layer.frames.units, self.size, self.k, self.steps, self.lr, subject.seed
        )
        weights, level = weights_digest(subject.encoder.network), subject.encoder.level
        dictionary = replace(layer.fit(recipe), weights=weights, level=level)
        found, held_out = examine(layer, dictionary)
        require(found.alive.any(), f"No feature of layer {layer.layer} fires. Lower {_OPTION}.lr.")
        untrained = None
        if blank.fitter.spread.scale > 0:
            untrained, _ = examine(blank, blank.fit(recipe, "untrained"))
        again, tree = relatives(layer, recipe, dictionary.decoder[found.alive], self.generations)
        portraits = []
        if tape:
            taped = layer.coded(
                dictionary, np.flatnonzero(np.isin(layer.frames.token, tape.chosen))
            )
            portraits = tape.portraits(taped, subject.token_arrays)
        detection = found.held_out.detection
        return LayerStudy(
            dictionary=dictionary,
            recipe=recipe,
            frames=count,
            found=found,
            untrained=untrained,
            units=layer.unit_detection(),
            pca=layer.pca_variance(recipe.k),
            recurrence=again,
            descent=tree,
            divisions=divisions(layer.labels, found.names, held_out),
            outputs=judge_outputs(
                layer, dictionary, detection, recipe.k, self.switch_off, self.seconds
            ),
            portraits=portraits,
        )
