"""Which layer knows which sounds."""

from dataclasses import dataclass, replace

from phonecnn.analyses.base import Question
from phonecnn.analyses.profile.abx import abx, draw_cells, rank_abx
from phonecnn.analyses.profile.comparing import Answers
from phonecnn.analyses.profile.kl import separation
from phonecnn.analyses.profile.probing import (
    missed_by_abx,
    probe_profile,
    rank_probes,
    with_input,
)
from phonecnn.analyses.profile.report.profile import Profile, profile_sections
from phonecnn.encoders.exposure import exposure
from phonecnn.errors import require_count
from phonecnn.progress import track
from phonecnn.report.section import Section
from phonecnn.seeding import generator
from phonecnn.stats.cka import FEWEST_TOKENS, cka
from phonecnn.subject.subject import Inquiry


@dataclass(frozen=True)
class Layers(Question):
    """Probes, ABX, KL and CKA.

    ABX takes up to `abx_tokens` of each phone from each of `abx_speakers` scored speakers. KL takes
    between `kl_min_tokens` and `kl_tokens` of each phone, on `kl_max_width` principal components.
    """

    name = "profile"
    title = "Layer profile"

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

    def ask(self, inquiry: Inquiry) -> list[Section]:
        tokens, scored, seed = inquiry.tokens, inquiry.folds.scored, inquiry.seed
        probed, vectors = probe_profile(inquiry), with_input(inquiry)
        usable = scored & tokens.is_speech
        cells = draw_cells(
            tokens.phone, tokens.speaker, usable, self.abx_tokens, self.abx_speakers, seed
        )
        errors = {layer: abx(x, cells) for layer, x in track(vectors.items(), "Measuring ABX")}
        least = min(self.kl_min_tokens, self.kl_tokens)
        apart = separation(vectors, tokens, self.kl_tokens, least, self.kl_max_width, seed)
        drawn = generator(seed, "cka").permutation(scored.nonzero()[0])[: self.cka_tokens]
        likeness = cka(each[drawn] for each in vectors.values())
        caveats, notes = (
            ([], []) if inquiry.test_only else exposure(inquiry.encoder.name, inquiry.corpus)
        )
        Answers.of(inquiry, self.cka_tokens, caveats).write(inquiry.folder)
        found = Profile(
            probed=probed,
            probe_ranking=rank_probes(inquiry),
            abx=errors,
            abx_ranking=rank_abx([errors[layer] for layer in inquiry.encoder.layers]),
            missed_by_abx=missed_by_abx(inquiry, errors),
            separation=apart,
            cka=likeness,
            compared=len(drawn),
        )
        first, *others = profile_sections(inquiry, found)
        told = replace(first, findings=[*first.findings, *caveats], notes=[*first.notes, *notes])
        return [told, *others]
