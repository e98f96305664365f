"""Which layer knows which sounds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.profile.abx import abx, draw_cells, rank_abx
from phonecnn.analyses.profile.comparing import Answers
from phonecnn.analyses.profile.forming import (
    Course,
    layer_scores,
    probe_setup,
    scoring_method,
    untrained_scores,
)
from phonecnn.analyses.profile.kl import separation
from phonecnn.analyses.profile.probing import (
    Profile,
    input_caveats,
    left_out,
    missed_by_abx,
    probe_profile,
)
from phonecnn.analyses.profile.report.forming import forming_curves, forming_section
from phonecnn.analyses.profile.report.methods import probing_method
from phonecnn.analyses.profile.report.profile import profile_sections
from phonecnn.encoders.exposure import exposure
from phonecnn.encoders.log_mel import LOG_MEL
from phonecnn.errors import require_count
from phonecnn.progress import track
from phonecnn.report.section import Section
from phonecnn.seeding import generator
from phonecnn.stats.cka import FEWEST_TOKENS, cka
from phonecnn.subject.subject import Subject


@dataclass(frozen=True, eq=False)
class _Vectors(Mapping[str, np.ndarray]):
    """The log-mel control's and each layer's, of which only the last one read takes memory."""

    subject: Subject

    def __getitem__(self, name: str) -> np.ndarray:
        return self.subject.log_mel if name == LOG_MEL else self.subject.activations(name)

    def __iter__(self) -> Iterator[str]:
        return iter([LOG_MEL, *self.subject.layers])

    def __len__(self) -> int:
        return 1 + len(self.subject.layers)


@dataclass(frozen=True)
class LayerProfile(Analysis[Profile]):
    """Probes, ABX, KL and CKA.

    ABX takes up to `abx_tokens` of each phone from each of `abx_speakers` scored speakers. KL takes
    between `kl_min_tokens` and `kl_tokens` of each phone, on `kl_max_width` principal components.
    """

    name = "layers"
    title = "Layer profile"
    spans_training = is_shown_at_once = True

    abx_tokens: int = 5
    abx_speakers: int = 12
    kl_tokens: int = 500
    kl_min_tokens: int = 100
    kl_max_width: int = 16
    cka_tokens: int = 1024

    def __post_init__(self) -> None:
        least = {"abx_tokens": 2, "cka_tokens": FEWEST_TOKENS, "kl_tokens": 6, "kl_min_tokens": 6}
        for option, value in vars(self).items():
            require_count(f"analyses.layers.{option}", value, least.get(option, 1))

    def check(self, subject: Subject) -> None:
        subject.targets  # noqa: B018 (refuses those that cannot be probed)

    def compute(self, subject: Subject) -> Profile:
        encoder, tokens, seed = subject.encoder, subject.token_arrays, subject.seed
        probed, scored = probe_profile(subject), subject.folds.scored
        vectors = _Vectors(subject)
        usable = scored & tokens.is_speech
        cells = draw_cells(
            tokens.phone, tokens.speaker, usable, self.abx_tokens, self.abx_speakers, seed
        )
        errors = {
            x: abx(vectors[x], cells, encoder.gpu_or_cpu) for x in track(vectors, "Measuring ABX")
        }
        least = min(self.kl_min_tokens, self.kl_tokens)
        drawn = generator(seed, "cka").permutation(scored.nonzero()[0])[: self.cka_tokens]
        caveats, notes = ([], []) if encoder.model else exposure(encoder.name, subject.corpus)
        return Profile(
            modules={name: str(layer) for name, layer in encoder.layers.items()},
            widths={layer: vectors[layer].shape[1] for layer in subject.layers},
            targets=probed,
            left_out=left_out(subject),
            abx=errors,
            abx_ranking=rank_abx([errors[layer] for layer in subject.layers]),
            missed_by_abx=missed_by_abx(subject, errors),
            separation=separation(vectors, tokens, self.kl_tokens, least, self.kl_max_width, seed),
            cka=cka(each[drawn] for each in vectors.values()),
            compared=len(drawn),
            answers=Answers.of(subject, self.cka_tokens, [*caveats, *input_caveats(subject)]),
            unit=tokens.classes.unit,
            method=subject.probing.method,
            folds=subject.folds,
            speakers=len(np.unique(tokens.speaker[scored])),
            model_notes=encoder.notes,
            exposure_notes=notes,
            heard_before=caveats,
            of_duration=input_caveats(subject),
        )

    def describe(self, subject: Subject) -> str:
        return probing_method(subject)

    def sections(self, result: Profile, history: Rows = ()) -> list[Section]:
        over_training = [forming_section(Course.of(history))] if history else []
        return [*profile_sections(result), *over_training]

    def observe(self, subject: Subject) -> dict[str, Any]:
        """Probe the layers, and leave the costlier measures to the end."""
        scores = layer_scores(subject)
        return {"scores": scores, "split": subject.split, "setup": probe_setup(subject)}

    def continues(self, first: dict[str, Any], row: dict[str, Any]) -> bool:
        return bool(first.get("setup") == row["setup"])

    def controls(self, subject: Subject) -> dict[str, Any]:
        about = {"method": scoring_method(subject), "classes": subject.token_arrays.classes.unit}
        return {"untrained": untrained_scores(subject), **about}

    def curves(self, row: dict[str, Any]) -> dict[str, float]:
        return forming_curves(row)

    def export(self, result: Profile, folder: Path) -> None:
        result.answers.write(folder)
