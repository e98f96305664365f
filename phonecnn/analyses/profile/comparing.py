"""What a job keeps so that a sweep can set its model against others, token by token."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from phonecnn.errors import UserError
from phonecnn.seeding import derive_seed
from phonecnn.stats.cka import FEWEST_TOKENS, cka
from phonecnn.stats.intervals import Estimate
from phonecnn.stats.probes import Probe
from phonecnn.stats.ranking import ALPHA, Ranking
from phonecnn.stats.scoring import Scored, rank_scores
from phonecnn.store.atomic import replacing
from phonecnn.store.run_folder import damaged
from phonecnn.subject.subject import Subject

_ARRAYS = ("keys", "speaker", "right", "sample")


@dataclass(frozen=True)
class Outcomes:
    """How a model's probes of one target did on the tokens with these `keys`.

    `loss` is (layers, tokens), and `numbers` holds the true values unless they are classes.
    `among` counts the speakers, if it is they who are told apart. See `Scored` for `by_speaker`.
    """

    keys: np.ndarray
    speaker: np.ndarray
    loss: np.ndarray
    numbers: np.ndarray | None = None
    by_speaker: bool = False
    among: int = 0

    @classmethod
    def of(cls, probes: list[Probe], keys: np.ndarray, speaker: np.ndarray) -> "Outcomes":
        target, used = probes[0].target, probes[0].used
        return cls(
            keys[used],
            np.unique(speaker[used], return_inverse=True)[1],
            np.array([each.loss for each in probes], np.float32 if target.numeric else bool),
            probes[0].truth[used] if target.numeric else None,
            by_speaker=target.owner is not None,
            among=len(target.classes) if target.name == "speaker" else 0,
        )

    def scores(self, keys: np.ndarray, speaker: np.ndarray) -> list[Scored]:
        """Score each layer on the tokens with these rising keys, which the `speaker` spoke."""
        own = self.places(keys)
        numbers = None if self.numbers is None else self.numbers[own]
        return [Scored.of(row[own], speaker, numbers, self.by_speaker) for row in self.loss]

    def places(self, keys: np.ndarray) -> np.ndarray:
        return np.intersect1d(self.keys, keys, return_indices=True)[1]


@dataclass(frozen=True)
class Answers:
    """A model's phone probes: `right` (layers, scored tokens) says where each was right.

    `keys` identify those tokens in any job. `vectors` holds each layer's, for the tokens with the
    keys in `sample`. `fitting` is a hash of the tokens and folds that the probes were fitted on.
    `others` holds the probes of the other targets. `unit` is "word" for a keyword model.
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
    others: dict[str, Outcomes] = field(default_factory=dict)
    unit: str = "phone"

    @classmethod
    def of(cls, subject: Subject, most: int, caveats: list[str]) -> "Answers":
        tokens, encoder = subject.token_arrays, subject.encoder
        scored, speaker = np.flatnonzero(subject.folds.scored), tokens.speaker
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
        layers = subject.probes.by_layer.values()
        right = [x[0].guess[scored] == tokens.phone[scored] for x in layers]
        others = {
            target.name: Outcomes.of([x[index] for x in layers], keys, speaker)
            for index, target in enumerate(subject.probes.targets[1:], 1)
        }
        return cls(
            encoder.name,
            encoder.public_name,
            caveats,
            list(encoder.layers),
            hashlib.sha256(keys.tobytes() + subject.folds.group.tobytes()).hexdigest(),
            keys[scored],
            np.unique(speaker[scored], return_inverse=True)[1],
            np.array(right),
            keys[sample],
            [subject.activations(layer)[sample] for layer in encoder.layers],
            encoder.depths,
            others,
            tokens.classes.unit,
        )

    @property
    def targets(self) -> dict[str, Outcomes]:
        return {"phone": Outcomes(self.keys, self.speaker, ~self.right)} | self.others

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
        plain["others"] = list(self.others)
        for index, each in enumerate(self.others.values()):
            arrays |= {f"{index}.{key}": x for key, x in vars(each).items() if x is not None}
        with replacing(self.file(folder)) as partial:
            np.savez(partial, *self.vectors, json=json.dumps(plain), **arrays)

    @classmethod
    def read(cls, folder: Path) -> "Answers":
        try:
            with cls.file(folder).open("rb") as file, np.load(file) as saved:
                plain = json.loads(saved["json"].item())
                vectors = [saved[f"arr_{index}"] for index in range(len(plain["layers"]))]
                names = enumerate(plain.get("others", ()))
                plain["others"] = {name: _outcomes(saved, f"{index}.") for index, name in names}
                return cls(**plain, **{key: saved[key] for key in _ARRAYS}, vectors=vectors)
        except (BadZipFile, EOFError, KeyError, ValueError):
            raise UserError(damaged(cls.file(folder))) from None


def _outcomes(saved: Any, prefix: str) -> Outcomes:
    keys = [key for key in saved if key.startswith(prefix)]
    return Outcomes(**{key.removeprefix(prefix): saved[key][()] for key in keys})


@dataclass(frozen=True)
class Standing:
    """A model's `scores` by layer, and its `difference` from the first model's layer `partner`.

    `lead` is the difference between this model's best layer and the first model's. Its interval
    allows for the choice of those layers, and for the number of models. `cka` is (its layers, the
    first model's) on `sampled` tokens, and None for that model itself, with too few of them, or
    for another target than the phone.
    """

    answers: Answers
    scores: list[Estimate]
    partner: list[int]
    difference: list[Estimate]
    ranking: Ranking
    lead: Estimate
    cka: np.ndarray | None
    sampled: int


@dataclass(frozen=True)
class Compared:
    measure: str
    tokens: int
    speakers: int
    models: list[Standing]


def compare(answers: list[Answers], target: str = "phone") -> Compared | None:
    """Score every model on the tokens that all have. Give None if there are none.

    Probes that tell different numbers of speakers apart have no tokens in common either.
    """
    outcomes = [each.targets[target] for each in answers]
    shared = reduce(np.intersect1d, (each.keys for each in outcomes), np.unique(outcomes[0].keys))
    if not len(shared) or len({(each.among, each.numbers is None) for each in outcomes}) > 1:
        return None
    speaker = outcomes[0].speaker[outcomes[0].places(shared)]
    scores = [each.scores(shared, speaker) for each in outcomes]
    first, models = scores[0], list[Standing]()
    first_best = max(first, key=lambda each: each.value)
    for each, own in zip(answers, scores, strict=True):
        partner = np.abs(each.depths[:, None] - answers[0].depths).argmin(1).tolist()
        difference = [x.minus(first[index]) for x, index in zip(own, partner, strict=True)]
        ranking = rank_scores(own)
        # One model's lucky layer can only raise the lead, and the other's only lower it.
        alpha = ALPHA / max(len(own), len(first)) / max(len(answers) - 1, 1)
        lead = own[ranking.best].minus(first_best, alpha)
        alike = _likeness(each, answers[0]) if models and target == "phone" else (None, 0)
        estimates = [x.estimate for x in own]
        models.append(Standing(each, estimates, partner, difference, ranking, lead, *alike))
    return Compared(first_best.measure, len(shared), first_best.speakers, models)


def _likeness(model: Answers, first: Answers) -> tuple[np.ndarray | None, int]:
    shared, own, theirs = np.intersect1d(model.sample, first.sample, return_indices=True)
    if len(shared) < FEWEST_TOKENS:
        return None, len(shared)
    return cka((x[own] for x in model.vectors), (x[theirs] for x in first.vectors)), len(shared)
