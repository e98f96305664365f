"""Each layer's probes beside their controls, its ABX errors, its KL, and its likeness to others."""

from dataclasses import dataclass

import numpy as np
import torch

from phonecnn.analysis.accuracy import Accuracy, score
from phonecnn.analysis.intervals import Estimate, SpeakerJackknife
from phonecnn.analysis.layerwise.inquiry import Inquiry
from phonecnn.analysis.layerwise.probes import Probe, fit_probes
from phonecnn.analysis.phone_kl import PhoneKL, class_means, class_pairs, draw_sample
from phonecnn.data.targets import Target
from phonecnn.models.encoders.log_mel import LOG_MEL
from phonecnn.progress import track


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
    targets, folds, speaker = inquiry.targets, inquiry.folds, inquiry.tokens.speaker

    def scored(target: Target, probe: Probe) -> Accuracy:
        used = probe.guess >= 0
        return score(target.label[used], probe.guess[used], speaker[used], len(target.classes))

    probes, blank = inquiry.probes, inquiry.untrained
    of_input = fit_probes(inquiry.log_mel, targets, folds)
    results = []
    for layer in track(probes, "Probing the controls"):
        controls = fit_probes(blank[layer], targets, folds)
        for index, target in enumerate(targets):
            probe, control = probes[layer][index], controls[index]
            others = control, probes[layer][len(targets) + index], of_input[index]
            used = probe.guess >= 0
            better = (probe.guess == target.label) * 1.0 - (control.guess == target.label)
            gain = SpeakerJackknife(speaker[used]).mean(better[used])
            own, untrained, shuffled, logmel = (scored(target, x) for x in (probe, *others))
            scores = own, untrained, shuffled, logmel
            penalty = float(np.median(list(probe.penalties.values())))
            results.append(Probed(layer, target.name, int(used.sum()), *scores, gain, penalty))
    return results


def with_input(inquiry: Inquiry) -> dict[str, np.ndarray]:
    """Give the log-mel control's vectors, and then each layer's."""
    return {LOG_MEL: inquiry.log_mel} | {x: inquiry.trained[x] for x in inquiry.encoder.layers}


@dataclass(frozen=True)
class Separation:
    """`kl` has each layer's mean KL in nats by broad class, and the sampling "floor"."""

    kl: dict[str, dict[str, float]]
    phones: int
    tokens: int


def kl_profile(inquiry: Inquiry, measure: PhoneKL, most: int, least: int) -> Separation | None:
    """Use the same tokens in every layer. Give None if fewer than two phones have `least`."""
    tokens, classes = inquiry.tokens, inquiry.tokens.classes
    labels = np.where(tokens.is_speech, tokens.phone, -1)
    sample = draw_sample(labels, np.arange(len(tokens)), classes.scored, inquiry.seed, most, least)
    if len(sample.phones) < 2:
        return None
    class_of = {name: x.broad_class if x else None for name, x in classes.phones.items()}
    pairs, kl = class_pairs(sample.phones, class_of), {}
    for layer, vectors in track(with_input(inquiry).items(), "Measuring KL"):
        codes, halves = (
            torch.tensor(vectors[x.numpy()])[None] for x in (sample.frames, sample.halves)
        )
        means = class_means(measure.between(codes), pairs)[0].tolist()
        floor = float(measure.floor(halves, sample.halves_used).mean())
        kl[layer] = dict(zip(pairs, means, strict=True)) | {"floor": floor}
    return Separation(kl, *sample.frames.shape)
