"""What a job keeps so that a sweep can set its model against others, token by token."""

import hashlib
import json
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from phonecnn.errors import UserError
from phonecnn.seeding import derive_seed
from phonecnn.stats.cka import FEWEST_TOKENS, cka
from phonecnn.stats.intervals import DIFFERENCE_OF_SHARES, SHARE, Estimate, SpeakerJackknife
from phonecnn.stats.ranking import ALPHA, Ranking, rank
from phonecnn.store.atomic import replacing
from phonecnn.store.run_folder import damaged
from phonecnn.subject.subject import Subject

_ARRAYS = ("keys", "speaker", "right", "sample")


@dataclass(frozen=True)
class Answers:
    """A model's phone probes: `right` (layers, scored tokens) says where each was right.

    `keys` identify those tokens in any job. `vectors` holds each layer's, for the tokens with the
    keys in `sample`. `fitting` is a hash of the tokens and folds that the probes were fitted on.
    """

    name: str
    public_name: str
    caveats: list[str]
    layers: list[str]
    fitting: str
    keys: np.ndarray
    speaker: np.ndarray
    right: np.ndarray
    sample: np.ndarray
    vectors: list[np.ndarray]
    known_depths: list[float] | None = None

    @classmethod
    def of(cls, subject: Subject, most: int, caveats: list[str]) -> "Answers":
        tokens, encoder = subject.token_arrays, subject.encoder
        scored = np.flatnonzero(subject.folds.scored)
        keys = np.array(
            [
                derive_seed(0, tokens.utterances[utterance].id, *span, tokens.classes.scored[phone])
                for utterance, span, phone in zip(
                    tokens.utterance, tokens.spans.tolist(), tokens.phone, strict=True
                )
            ]
        )
        # The test speakers come first, since they are scored in every job.
        sample = np.sort(scored[np.lexsort((keys[scored], tokens.split[scored] != "test"))[:most]])
        right = [subject.probes[x][0].guess[scored] == tokens.phone[scored] for x in encoder.layers]
        return cls(
            encoder.name,
            encoder.public_name,
            caveats,
            list(encoder.layers),
            hashlib.sha256(keys.tobytes() + subject.folds.group.tobytes()).hexdigest(),
            keys[scored],
            np.unique(tokens.speaker[scored], return_inverse=True)[1],
            np.array(right),
            keys[sample],
            [subject.activations(layer)[sample] for layer in encoder.layers],
            encoder.depths,
        )

    @property
    def depths(self) -> np.ndarray:
        """Layers whose place in the whole network is not known are spread evenly."""
        return np.array(self.known_depths or np.linspace(0, 1, len(self.layers)))

    @staticmethod
    def file(folder: Path) -> Path:
        return folder / "sections" / "answers" / "probes.npz"

    def write(self, folder: Path) -> None:
        plain = {key: x for key, x in vars(self).items() if key not in (*_ARRAYS, "vectors")}
        arrays: dict[str, Any] = {key: getattr(self, key) for key in _ARRAYS}
        with replacing(self.file(folder)) as partial:
            np.savez(partial, *self.vectors, json=json.dumps(plain), **arrays)

    @classmethod
    def read(cls, folder: Path) -> "Answers":
        try:
            with cls.file(folder).open("rb") as file, np.load(file) as saved:
                plain = json.loads(saved["json"].item())
                vectors = [saved[f"arr_{index}"] for index in range(len(plain["layers"]))]
                return cls(**plain, **{key: saved[key] for key in _ARRAYS}, vectors=vectors)
        except (BadZipFile, EOFError, KeyError, ValueError):
            raise UserError(damaged(cls.file(folder))) from None


@dataclass(frozen=True)
class Standing:
    """A model's `accuracy` by layer, and its `difference` from the first model's layer `partner`.

    `lead` is the difference between this model's best layer and the first model's. Its interval
    allows for the choice of those layers, and for the number of models. `cka` is (its layers, the
    first model's) on `sampled` tokens, and None for that model itself or with too few of them.
    """

    answers: Answers
    accuracy: list[Estimate]
    partner: list[int]
    difference: list[Estimate]
    ranking: Ranking
    lead: Estimate
    cka: np.ndarray | None
    sampled: int


@dataclass(frozen=True)
class Compared:
    tokens: int
    speakers: int
    models: list[Standing]


def compare(answers: list[Answers]) -> Compared | None:
    """Score every model on the tokens that all have. Give None if there are none."""
    shared = reduce(np.intersect1d, (each.keys for each in answers))
    if not len(shared):
        return None
    places = [np.intersect1d(each.keys, shared, return_indices=True)[1] for each in answers]
    speakers = SpeakerJackknife(answers[0].speaker[places[0]])
    means = [
        np.array([speakers.means(row[own]) for row in each.right])
        for each, own in zip(answers, places, strict=True)
    ]
    models, first_best = list[Standing](), means[0][means[0][:, 0].argmax()]
    for each, own in zip(answers, means, strict=True):
        partner = np.abs(each.depths[:, None] - answers[0].depths).argmin(1)
        accuracy = [speakers.estimate(x, within=SHARE) for x in own]
        gaps = own - means[0][partner]
        difference = [speakers.estimate(x, within=DIFFERENCE_OF_SHARES) for x in gaps]
        ranking = rank(own, SHARE, speakers.speaker)
        # One model's lucky layer can only raise the lead, and the other's only lower it.
        alpha = ALPHA / max(len(own), len(means[0])) / max(len(answers) - 1, 1)
        lead = speakers.estimate(own[ranking.best] - first_best, None, DIFFERENCE_OF_SHARES, alpha)
        alike = _likeness(each, answers[0]) if models else (None, 0)
        models.append(Standing(each, accuracy, partner.tolist(), difference, ranking, lead, *alike))
    return Compared(len(shared), len(np.unique(speakers.speaker)), models)


def _likeness(model: Answers, first: Answers) -> tuple[np.ndarray | None, int]:
    shared, own, theirs = np.intersect1d(model.sample, first.sample, return_indices=True)
    if len(shared) < FEWEST_TOKENS:
        return None, len(shared)
    return cka((x[own] for x in model.vectors), (x[theirs] for x in first.vectors)), len(shared)
