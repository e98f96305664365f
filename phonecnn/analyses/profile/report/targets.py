"""What is where: each target by layer, as one figure, a finding and the rows of `probes.csv`."""

from typing import Any

import numpy as np

from phonecnn.analyses.profile.probing import Probed, Profile, TargetProfile
from phonecnn.analyses.profile.report.highlights import target_claim, target_highlight
from phonecnn.report.estimates import MEASURES, cells, line, listed, rivals, worded
from phonecnn.report.section import Figure, Section, Table
from phonecnn.stats.intervals import FEWEST_SPEAKERS, Estimate
from phonecnn.subject.options import FEATURES

CONDITIONS = {
    "probe": "probe",
    "untrained": "untrained",
    "matched": "probe, on as few tokens",
    "shuffled": "shuffled",
    "logmel": "log-mel input",
    "phones": "phone labels alone",
}
_CONTROLS = {
    "shuffled": "shuffled labels",
    "logmel": "log-mel features",
    "phones": "the phone labels alone",
}
_CAPTION = (
    "Each cell gives the accuracy in per cent or, for a number, R². Its colour shows how far that "
    "lies from the control (white) to a perfect score (dark red). Blue is below the control, which "
    "is the best of the untrained network's same layer, shuffled labels, an R² of 0 and, for words "
    "and neighbours, the phone labels alone."
)
_WITHIN_COLUMNS = {
    "probe": "within_phone_r2",
    "untrained": "untrained_within_r2",
    "matched": "matched_within_r2",
}
_HIGHLIGHTS = 4
_ON_A_SAMPLE = (
    " Against the untrained network, it is the score on that network's sample that counts."
)


def targets_section(found: Profile) -> Section:
    layers, others = list(found.modules), found.targets[1:]
    every = [x for each in found.targets for x in (each, each.within) if x]
    rows = [_row(each, index) for each in found.targets for index in range(len(layers))]
    notes = [_note(each, found) for each in others if each.target.about]
    if found.left_out:
        notes.append(f"Too few labelled tokens for a probe of {', '.join(found.left_out)}.")
    caption = "Linear probes beside their controls, with 95% intervals."
    return Section(
        name="targets",
        title="What is where",
        order=2,
        findings=[" ".join([target_finding(x, layers), *_caveats(x, found)]) for x in others],
        highlights=[
            target_highlight(each, target_claim(each), "what_is_where", _caveats(each, found))
            # What the phone settles adds least to the profile's own finding.
            for each in sorted(others, key=lambda each: each.name in FEATURES)[:_HIGHLIGHTS]
        ],
        notes=notes,
        metrics={f"probe/{x.name}/best_{x.measure}": x.ranking.top.value for x in others},
        tables=[Table("probes", "Every probe", rows, shown=False)],
        figures=[
            _overview(every, layers),
            probe_figure("probes", "Each target and its controls", every[1:], layers, caption),
        ]
        if others
        else [],
    )


def score_cells(found: Probed) -> dict[str, Any]:
    """Give the scores first, and then their intervals."""
    measure = found.scores["probe"].measure
    row: dict[str, Any] = {f"{name}_{measure}": x.value for name, x in found.all_scores.items()}
    for name, each in found.all_scores.items():
        row |= cells(f"{name}_{measure}", each.estimate)
    if found.balanced:
        row |= cells("probe_balanced_accuracy", found.balanced)
    row |= cells("gain", found.gain)
    tokens = {"tokens": found.scores["probe"].tokens, "untrained_tokens": found.matched.tokens}
    return row | tokens | {"penalty": found.penalty}


def probe_figure(
    name: str, title: str, targets: list[TargetProfile], layers: list[str], caption: str
) -> Figure:
    panels = [
        {
            "ylabel": MEASURES[each.measure],
            "title": each.name if name == "probes" else "",
            "ticks": layers,
            "limits": (0, 1) if each.measure == "accuracy" else (-0.25, 1),
            "lines": [
                line(CONDITIONS[condition], (x.scores[condition].estimate for x in each.layers))
                for condition in each.best.scores
            ],
        }
        for each in targets
    ]
    size = (6.0, 3.2) if len(panels) == 1 else (8.0, 0.6 + 2.3 * -(-len(panels) // 3))
    data = {"panels": panels, "xlabel": "Layer", "columns": 3}
    return Figure(name, title, "profiles", data, caption, size)


def _row(found: TargetProfile, index: int) -> dict[str, Any]:
    probed = found.layers[index]
    row = {"target": found.name, "layer": probed.layer} | score_cells(probed)
    if found.measure == "r2":
        within = found.within.layers[index].all_scores if found.within else {}
        for name, column in _WITHIN_COLUMNS.items():
            row |= cells(column, within[name].estimate if within else None)
    return row


def target_finding(found: TargetProfile, layers: list[str]) -> str:
    """Give the best layer against its controls, and then both ends of the network."""
    best, measure = found.ranking.best, found.measure
    scores = [worded(Estimate(each.scores["probe"].value), measure) for each in found.layers]
    ends = ", and ".join(
        f"the {which} layer gives {scores[index]}"
        for which, index in (("first", 0), ("last", len(layers) - 1))
        if index != best
    )
    is_read = "shuffled" in found.beats
    sentences = [
        f"For {found.name}, layer {layers[best]} gives {_top(found)}.",
        _against_controls(found),
        rivals(found.ranking, layers, "No other layer does as well.").strip() * is_read,
        f"{ends.capitalize()}." if ends else "",
    ]
    if within := found.within:
        unit = within.name.rpartition(" ")[2]
        sentences += [
            f"Within the {unit}, layer {within.best.layer} gives {_top(within)}.",
            _against_controls(within),
        ]
    return " ".join(filter(None, sentences))


def _caveats(found: TargetProfile, whole: Profile) -> list[str]:
    microphone = "It may be the microphone as much as the voice that is heard."
    return {"speaker": [microphone], "duration": whole.of_duration}.get(found.name, [])


def against_untrained(found: Probed) -> str:
    """Give the untrained copy's score, beside the layer's on the same tokens if it heard fewer."""
    control = found.scores["untrained"]
    untrained, matched = (worded(Estimate(x.value), x.measure) for x in (control, found.matched))
    if "matched" not in found.scores:
        return f"An untrained copy gives {untrained}."
    return (
        f"On a sample of the tokens the layer gives {matched}, and an untrained copy {untrained}."
    )


def _top(found: TargetProfile) -> str:
    score = worded(found.ranking.top, found.measure)
    if found.measure == "r2":
        return f"an R² of {score}"
    return f"an accuracy of {score} over {len(found.target.classes):,} classes"


def _against_controls(found: TargetProfile) -> str:
    scores = {k: worded(Estimate(x.value), found.measure) for k, x in found.best.scores.items()}
    named = {
        name: f"{words} ({scores[name]})" for name, words in _CONTROLS.items() if name in scores
    }
    untrained = against_untrained(found.best)
    if found.ranking.tied is None:
        controls = listed([*named.values()], "or")
        return f"It takes {FEWEST_SPEAKERS} speakers to tell that from {controls}. {untrained}"
    parts = []
    if beaten := [text for name, text in named.items() if name in found.beats]:
        parts.append(f"is above {listed(beaten)}")
    if others := [text for name, text in named.items() if name not in found.beats]:
        parts.append(f"is not shown to beat {listed(others, 'or')}")
    return f"That {', but '.join(parts)}. {untrained}"


def _note(found: TargetProfile, whole: Profile) -> str:
    target = found.target
    own = target.folds.method if target.folds else ""
    method = "" if own == whole.folds.method or own in target.about else f" {own}"
    if target.numeric and target.owner is None and not found.within:
        method += f" The {whole.unit} settles it, so nothing is left within the {whole.unit}."
    return f"{target.name}: {target.about}{method}"


def _overview(targets: list[TargetProfile], layers: list[str]) -> Figure:
    texts = [
        [
            f"{100 * x.value:.0f}" if x.measure == "accuracy" else _short_r2(x.value)
            for x in (probed.scores["probe"] for probed in each.layers)
        ]
        for each in targets
    ]
    data = {"scaled": np.array([[x.scaled for x in each.layers] for each in targets])}
    labels = {"texts": texts, "targets": [each.name for each in targets], "layers": layers}
    size = (float(np.clip(2.8 + 0.4 * len(layers), 4.5, 10)), max(1.2 + 0.28 * len(targets), 2.4))
    caption = _CAPTION + _ON_A_SAMPLE * ("matched" in targets[0].best.scores)
    return Figure("what_is_where", "What is where", "scaled_scores", data | labels, caption, size)


def _short_r2(value: float) -> str:
    if value <= -0.995:
        return f"{value:.0f}"
    return f"{value:z.2f}".replace("0.", ".")
