"""Each layer's probes beside their controls, and which layers are best."""

from dataclasses import dataclass

import numpy as np

from phonecnn.analyses.profile.abx import Abx
from phonecnn.encoders.log_mel import LOG_MEL
from phonecnn.progress import track
from phonecnn.stats.accuracy import Accuracy, score
from phonecnn.stats.intervals import DIFFERENCE_OF_SHARES, SHARE, Estimate, SpeakerJackknife
from phonecnn.stats.probes import Probe, Target
from phonecnn.stats.ranking import ALPHA, Ranking, rank
from phonecnn.subject.subject import Inquiry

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


def probe_profile(inquiry: Inquiry) -> list[Probed]:
    """Give the results layer by layer, and within each in the order of the targets."""
    targets, speaker = inquiry.targets, inquiry.tokens.speaker

    def scored(target: Target, probe: Probe) -> Accuracy:
        used = probe.guess >= 0
        return score(target.label[used], probe.guess[used], speaker[used], len(target.classes))

    probes, blank = inquiry.probes, inquiry.untrained
    of_input = inquiry.fit(inquiry.log_mel, targets)
    results = []
    for layer in track(probes, "Probing the controls"):
        controls = inquiry.fit(blank[layer], targets)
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


def rank_probes(inquiry: Inquiry) -> Ranking:
    """Rank the layers by the accuracy of their phone probes."""
    tokens, scored = inquiry.tokens, inquiry.folds.scored
    speakers = SpeakerJackknife(tokens.speaker[scored])
    right = ((own[0].guess == tokens.phone)[scored] for own in inquiry.probes.values())
    return rank(np.array([speakers.means(each) for each in right]), SHARE, speakers.speaker)


def missed_by_abx(inquiry: Inquiry, errors: dict[str, Abx]) -> list[str]:
    """Name the layers whose ABX error is near chance, though the probe reads the phones well.

    The probe has to beat a constant answer by ten points, on the phones that ABX compares.
    """
    tokens, layers = inquiry.tokens, []
    used = inquiry.folds.scored & tokens.is_speech
    truth, speakers = tokens.phone[used], SpeakerJackknife(tokens.speaker[used])
    for layer, (probe, *_) in inquiry.probes.items():
        error = errors[layer].across or errors[layer].within
        if error and error.value >= NEAR_CHANCE:
            better = (probe.guess[used] == truth) * 1.0 - (truth == np.bincount(truth).argmax())
            margin = speakers.mean(better, None, DIFFERENCE_OF_SHARES, ALPHA / len(inquiry.probes))
            if (margin.value if margin.low is None else margin.low) > _CLEAR_MARGIN:
                layers.append(layer)
    return layers


def with_input(inquiry: Inquiry) -> dict[str, np.ndarray]:
    """Give the log-mel control's vectors, and then each layer's."""
    return {LOG_MEL: inquiry.log_mel} | {x: inquiry.trained[x] for x in inquiry.encoder.layers}
