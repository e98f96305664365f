"""Each layer's probes beside their controls, and which layers are best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phonecnn.analyses.profile.abx import Abx
from phonecnn.analyses.profile.comparing import Answers
from phonecnn.analyses.profile.kl import LayerKL
from phonecnn.progress import track
from phonecnn.stats.accuracy import Accuracy, score
from phonecnn.stats.folds import Folds
from phonecnn.stats.intervals import DIFFERENCE_OF_SHARES, SHARE, Estimate, SpeakerJackknife
from phonecnn.stats.probes import Probe, Target
from phonecnn.stats.ranking import ALPHA, Ranking, rank
from phonecnn.subject.subject import Subject

NEAR_CHANCE = 0.4
_CLEAR_MARGIN = 0.1


@dataclass(frozen=True)
class Probed:
    """One target in one layer. `gain` is the probe's accuracy less the untrained network's."""

    layer: str
    target: str
    tokens: int
    probe: Accuracy
    untrained: Accuracy
    shuffled: Accuracy
    logmel: Accuracy
    gain: Estimate
    penalty: float


@dataclass(frozen=True)
class Profile:
    """What is known of each layer, of which `modules` and `widths` say what it is.

    `abx`, `separation` and `cka`, on `compared` tokens, start with the log-mel control. The
    rankings are of the model's own layers. `unit` is "phone" or "word". `method` is that of the
    probes, `folds` says who fitted them, and `speakers` counts those who were scored.
    """

    modules: dict[str, str]
    widths: dict[str, int]
    probed: list[Probed]
    probe_ranking: Ranking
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


def probe_profile(subject: Subject) -> list[Probed]:
    """Give the results layer by layer, and within each in the order of the targets."""
    targets, speaker = subject.targets, subject.token_arrays.speaker

    def scored(target: Target, probe: Probe) -> Accuracy:
        used = probe.guess >= 0
        return score(target.label[used], probe.guess[used], speaker[used], len(target.classes))

    probes, blank = subject.probes, subject.untrained()
    of_input = subject.fit(subject.log_mel, targets)
    results, untrained_vectors = [], {layer: blank.activations(layer) for layer in probes}
    for layer in track(probes, "Probing the controls"):
        controls = subject.fit(untrained_vectors[layer], targets)
        for index, target in enumerate(targets):
            probe, control = probes[layer][index], controls[index]
            others = control, probes[layer][len(targets) + index], of_input[index]
            used = probe.guess >= 0
            better = (probe.guess == target.label) * 1.0 - (control.guess == target.label)
            gain = SpeakerJackknife(speaker[used]).mean(better[used], within=DIFFERENCE_OF_SHARES)
            own, untrained, shuffled, logmel = (scored(target, x) for x in (probe, *others))
            scores = own, untrained, shuffled, logmel
            penalty = float(np.median(list(probe.penalties.values())))
            results.append(Probed(layer, target.name, int(used.sum()), *scores, gain, penalty))
    return results


def rank_probes(subject: Subject) -> Ranking:
    """Rank the layers by the accuracy of their phone probes."""
    tokens, scored = subject.token_arrays, subject.folds.scored
    speakers = SpeakerJackknife(tokens.speaker[scored])
    right = ((own[0].guess == tokens.phone)[scored] for own in subject.probes.values())
    return rank(np.array([speakers.means(each) for each in right]), SHARE, speakers.speaker)


def missed_by_abx(subject: Subject, errors: dict[str, Abx]) -> list[str]:
    """Name the layers whose ABX error is near chance, though the probe reads the phones well.

    The probe has to beat a constant answer by ten points, on the phones that ABX compares.
    """
    tokens, layers = subject.token_arrays, []
    used = subject.folds.scored & tokens.is_speech
    truth, speakers = tokens.phone[used], SpeakerJackknife(tokens.speaker[used])
    for layer, (probe, *_) in subject.probes.items():
        error = errors[layer].across or errors[layer].within
        if error and error.value >= NEAR_CHANCE:
            better = (probe.guess[used] == truth) * 1.0 - (truth == np.bincount(truth).argmax())
            margin = speakers.mean(better, None, DIFFERENCE_OF_SHARES, ALPHA / len(subject.probes))
            if (margin.value if margin.low is None else margin.low) > _CLEAR_MARGIN:
                layers.append(layer)
    return layers
