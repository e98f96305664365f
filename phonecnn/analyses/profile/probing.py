"""Each layer's probes beside their controls, and which layers are best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phonecnn.analyses.profile.abx import Abx
from phonecnn.analyses.profile.comparing import Answers
from phonecnn.analyses.profile.kl import LayerKL
from phonecnn.encoders.log_mel import LOG_MEL
from phonecnn.progress import track
from phonecnn.stats.accuracy import score
from phonecnn.stats.folds import Folds
from phonecnn.stats.intervals import (
    DIFFERENCE_OF_SHARES,
    Estimate,
    SpeakerJackknife,
    above_zero,
    at_least_binomial,
)
from phonecnn.stats.probes import Probe, fit_probes
from phonecnn.stats.ranking import ALPHA, Ranking
from phonecnn.stats.scoring import Scored, rank_scores
from phonecnn.stats.target import Target
from phonecnn.subject.control_sample import is_fair_sample
from phonecnn.subject.options import USUAL_FEATURES
from phonecnn.subject.probing import probe_layer, within_phones
from phonecnn.subject.subject import Subject
from phonecnn.subject.words import WordVectors

NEAR_CHANCE = 0.4
_CLEAR_MARGIN = 0.1
_OF_SCALE = ("shuffled", "phones")
# One untrained copy is no test of learning: its score differs from draw to draw.
_TO_BEAT = ("shuffled", "logmel", "phones")


@dataclass(frozen=True)
class Probed:
    """One target in one layer.

    `scores` holds those of the "probe" and its controls: "untrained", "shuffled", "logmel" and, for
    some targets, "phones". If the untrained copy heard only some tokens, "matched" is the score of
    a probe of the trained layer on the same. `balanced` is the probe's mean recall, unless the
    target is a number.
    """

    layer: str
    scores: dict[str, Scored]
    balanced: Estimate | None
    penalty: float

    @property
    def matched(self) -> Scored:
        """Give the score to set beside the untrained copy's."""
        return self.scores.get("matched", self.scores["probe"])

    @property
    def all_scores(self) -> dict[str, Scored]:
        """Give `scores` with the "matched" one, so that tables always have the same columns."""
        return self.scores | {"matched": self.matched}

    @property
    def gain(self) -> Estimate:
        return self.matched.minus(self.scores["untrained"])

    @property
    def scaled(self) -> float:
        """Give the score's place between the hardest of its controls, as 0, and a perfect one."""
        scores, probe = self.scores, self.scores["probe"].value
        pairs = [(probe, scores[name].value) for name in _OF_SCALE if name in scores]
        pairs += [(probe, 0), (self.matched.value, scores["untrained"].value)]
        return min((score - control) / max(1 - control, 1e-9) for score, control in pairs)


@dataclass(frozen=True)
class TargetProfile:
    """One target in all `layers`. `within` is the same for what the phone leaves of a number.

    `beats` names the controls that the best layer is shown to beat, allowing for its being picked.
    """

    target: Target
    layers: list[Probed]
    ranking: Ranking
    beats: list[str]
    within: "TargetProfile | None" = None

    @classmethod
    def of(cls, target: Target, layers: list[Probed]) -> "TargetProfile":
        ranking = rank_scores([each.scores["probe"] for each in layers])
        scores, alpha = layers[ranking.best].scores, ALPHA / len(layers)
        beats = [
            name
            for name in _TO_BEAT
            if name in scores and above_zero(scores["probe"].minus(scores[name], alpha))
        ]
        return cls(target, layers, ranking, beats)

    @property
    def name(self) -> str:
        return self.target.name

    @property
    def best(self) -> Probed:
        return self.layers[self.ranking.best]

    @property
    def measure(self) -> str:
        return self.best.scores["probe"].measure


@dataclass(frozen=True)
class Profile:
    """What is known of each layer, of which `modules` and `widths` say what it is.

    `targets` starts with the phone, and `left_out` names usual ones that the labels do not allow.
    `abx`, `separation` and `cka`, on `compared` tokens, start with the log-mel control. The
    rankings are of the model's own layers. `unit` is "phone" or "word". `method` is that of the
    probes, `folds` says who fitted them, and `speakers` counts those who were scored.
    `heard_before` limits every score, and `of_duration` that of the duration alone.
    """

    modules: dict[str, str]
    widths: dict[str, int]
    targets: list[TargetProfile]
    left_out: list[str]
    abx: dict[str, Abx]
    abx_ranking: Ranking | None
    missed_by_abx: list[str]
    separation: LayerKL | None
    cka: np.ndarray
    compared: int
    answers: Answers
    unit: str
    method: str
    folds: Folds
    speakers: int
    model_notes: Sequence[str]
    exposure_notes: list[str]
    heard_before: list[str]
    of_duration: list[str]


def probe_profile(subject: Subject) -> list[TargetProfile]:
    """Score each of the subject's targets in every layer, beside its controls."""
    targets, speaker = subject.probes.targets, subject.token_arrays.speaker
    probes, untrained = subject.probes.by_layer, _untrained_scores(subject)
    of_input = probe_layer(subject.of_input(), LOG_MEL, targets)
    fixed = [{"logmel": each.score(speaker)} for each in of_input]
    for controls, target in zip(fixed, targets, strict=True):
        if target.follows_from_phones:
            controls["phones"] = _probe_phone_labels(subject, target).score(speaker)
    rows: list[list[Probed]] = [[] for _ in targets]
    for layer in probes:
        for index, probe in enumerate(probes[layer]):
            scores = {"probe": probe.score(speaker)} | untrained[layer][index]
            scores |= {"shuffled": subject.probes.shuffled[layer][index]} | fixed[index]
            penalty = float(np.median(list(probe.penalties.values())))
            rows[index].append(Probed(layer, scores, _balanced(probe, speaker), penalty))
    found, count = list(map(TargetProfile.of, targets, rows)), len(subject.targets)
    within = dict(zip(within_phones(subject), found[count:], strict=True))
    return [replace(each, within=within.get(each.name)) for each in found[:count]]


def _untrained_scores(subject: Subject) -> dict[str, list[dict[str, Scored]]]:
    """Give, by layer and target, the "untrained" score, and the "matched" one if it needs one."""
    rows, everything = subject.control_rows, np.arange(len(subject.token_arrays))
    if not all(is_fair_sample(rows, each) for each in subject.probes.targets):
        rows = everything
    targets = [each.at(rows) for each in subject.probes.targets]
    blank, speaker = subject.untrained().on(rows), subject.token_arrays.speaker[rows]
    blank.activations(subject.layers[0])  # Its progress cannot be shown inside that of the probes.
    scores = {}
    for layer in track(subject.layers, "Probing the controls"):
        probes = {"untrained": probe_layer(blank, layer, targets)}
        if len(rows) < len(everything):
            probes["matched"] = probe_layer(subject, layer, targets, rows)
        scores[layer] = [
            {name: own[index].score(speaker) for name, own in probes.items()}
            for index in range(len(targets))
        ]
    return scores


def input_caveats(subject: Subject) -> list[str]:
    encoder = subject.encoder
    if encoder.has_frames or all(each.name != "duration" for each in subject.targets):
        return []
    return [
        f"The input of {encoder.name} is made from each token's own span, which gives the "
        "duration away. Read its R² beside the untrained copy's."
    ]


def left_out(subject: Subject) -> list[str]:
    """Name the usual features that were asked for by name, and that the labels do not allow."""
    probed = {each.name for each in subject.targets}
    return [x for x in subject.probing.targets or () if x in USUAL_FEATURES and x not in probed]


def _probe_phone_labels(subject: Subject, target: Target) -> Probe:
    """Probe a layer that knows each token's phone and nothing else. A word counts its phones.

    A weak control would flatter the layers, so the method is that which suits such vectors. Ridge
    regression on one phone gives each class's true share beside it.
    """
    tokens = subject.token_arrays
    one_hot = np.eye(len(tokens.classes.labels), dtype=np.uint8)[tokens.label]
    if target.ends is None:
        return fit_probes(one_hot, [target], subject.folds, "ridge")[0]
    words = WordVectors(one_hot, target.ends, np.ones(len(tokens)))
    return fit_probes(words, [target], subject.folds, "lda")[0]


def _balanced(probe: Probe, speaker: np.ndarray) -> Estimate | None:
    target, used = probe.target, probe.used
    if target.numeric:
        return None
    found = score(target.label[used], probe.guess[used], speaker[used], len(target.classes))
    if target.owner is None:
        return found.balanced
    return at_least_binomial(found.balanced, len(np.unique(speaker[used])))


def missed_by_abx(subject: Subject, errors: dict[str, Abx]) -> list[str]:
    """Name the layers whose ABX error is near chance, though the probe reads the phones well.

    The probe has to beat a constant answer by ten points, on the phones that ABX compares.
    """
    tokens, layers = subject.token_arrays, []
    used = subject.folds.scored & tokens.is_speech
    truth, speakers = tokens.phone[used], SpeakerJackknife(tokens.speaker[used])
    for layer, (probe, *_) in subject.probes.by_layer.items():
        error = errors[layer].across or errors[layer].within
        if error and error.value >= NEAR_CHANCE:
            better = (probe.guess[used] == truth) * 1.0 - (truth == np.bincount(truth).argmax())
            margin = speakers.mean(better, None, DIFFERENCE_OF_SHARES, ALPHA / len(subject.layers))
            if (margin.value if margin.low is None else margin.low) > _CLEAR_MARGIN:
                layers.append(layer)
    return layers
