"""The layer profile, with which a report on any model opens, and the tables behind it."""

from typing import Any

import numpy as np

from phonecnn.analyses.profile.abx import Abx
from phonecnn.analyses.profile.kl import LayerKL
from phonecnn.analyses.profile.probing import NEAR_CHANCE, Probed, Profile
from phonecnn.analyses.profile.report.highlights import target_highlight
from phonecnn.analyses.profile.report.methods import controls_method
from phonecnn.analyses.profile.report.targets import (
    against_untrained,
    probe_figure,
    score_cells,
    targets_section,
)
from phonecnn.encoders.log_mel import LOG_MEL
from phonecnn.report.estimates import (
    cells,
    line,
    named_layers,
    percent,
    rivals,
    roughly,
    tied_cell,
    ties,
)
from phonecnn.report.highlights import MEASURED
from phonecnn.report.section import Figure, Highlight, Section, Table
from phonecnn.stats.intervals import FEWEST_SPEAKERS, Estimate
from phonecnn.subject.options import METHODS

_BEST_CAPTION = (
    "These intervals are wider than a single layer's, since the layer was picked as the best. A "
    "paired test over the speakers cannot tell the tied layers from it."
)
_HEADINGS = {
    "probe_accuracy": "Probe accuracy",
    "untrained_accuracy": "Untrained copy",
    "matched_accuracy": "Probe, on as few tokens",
    "shuffled_accuracy": "Shuffled labels",
    "logmel_accuracy": "Log-mel input",
    "abx_within": "ABX error within speakers",
    "abx_across": "ABX error across speakers",
}


def profile_sections(found: Profile) -> list[Section]:
    layers, phones, unit = list(found.modules), found.targets[0], found.unit
    best, ranking = phones.best, phones.ranking
    metrics = {f"layers/{x.layer}/probe_accuracy": x.scores["probe"].value for x in phones.layers}
    values = {name: each.value for name, each in best.all_scores.items()}
    metrics |= {f"probe/best_{name}_accuracy": value for name, value in values.items()}
    caption = f"How many {unit}s a probe reads right from each layer, beside its controls."
    method = (
        found.folds.method,
        f"They use {METHODS[found.method]}, and score {best.scores['probe'].tokens:,} tokens.",
        *_sample_note(best),
        _intervals(found.speakers),
    )
    first = Section(
        name="profile",
        title="Layer profile",
        order=1,
        findings=[
            f"A linear probe of layer {best.layer} identifies {percent(ranking.top)} "
            f"of {unit}s.{rivals(ranking, layers, 'That beats every other layer.')} "
            f"Log-mel features give {values['logmel']:.1%}, and shuffled labels "
            f"{values['shuffled']:.1%}. {against_untrained(best)}",
            *_abx_finding(found, layers),
            *found.heard_before,
        ],
        highlights=[_highlight(found), *_abx_highlight(found, layers)],
        notes=[
            " ".join([*found.model_notes, *method]),
            *_missed_note(found.missed_by_abx),
            *found.exposure_notes,
        ],
        metrics=metrics,
        method=controls_method(found),
        figures=[probe_figure("layers", "Layer profile", [phones], layers, caption)],
    )
    return [first, targets_section(found), _details(found)]


def _highlight(found: Profile) -> Highlight:
    phones = found.targets[0]
    share = roughly(phones.ranking.top.value)
    claim = f"Layer {phones.best.layer} identifies {share} of {found.unit}s."
    return target_highlight(phones, claim, "layers", found.heard_before)


def _abx_highlight(found: Profile, layers: list[str]) -> list[Highlight]:
    ranking, of_input = found.abx_ranking, found.abx[LOG_MEL].across
    if not (ranking and of_input):
        return []
    claim = (
        f"Across speakers, layer {layers[ranking.best]} mixes up two {found.unit}s in "
        f"{roughly(ranking.top.value)} of trials, with nothing fitted."
    )
    control = f"A spectrogram does in {roughly(of_input.value)}, and guessing in 50%."
    return [Highlight(claim, control, MEASURED, caveat=ties(ranking, layers), figure="abx")]


def _details(found: Profile) -> Section:
    layers, names = list(found.modules), list(found.abx)
    whole = [_layer_row(each, found) for each in found.targets[0].layers]
    conditions = (f"{name}_accuracy" for name in found.targets[0].best.scores)
    shown = {"layer", *conditions, "abx_within", "abx_across"}
    brief = [{key: x for key, x in row.items() if key in shown} for row in whole]
    likeness = [
        {"layer": names[row], "other": names[column], "cka": value}
        for (row, column), value in np.ndenumerate(found.cka)
    ]
    cka = {"values": found.cka, "rows": names, "columns": names, "top": 1.0}
    cka |= {"xlabel": "Layer", "ylabel": "Layer", "quantity": "Debiased linear CKA"}
    side = float(np.clip(0.2 * len(names) + 1.8, 3.4, 8))
    return Section(
        name="layers",
        title="Layers",
        order=3,
        notes=_kl_notes(found.separation),
        tables=[
            Table(
                "best_layers",
                "Best layers",
                _best_rows(found, layers),
                _BEST_CAPTION,
                headings={
                    f"measure={key}": _HEADINGS[key] for key in ("probe_accuracy", "abx_across")
                },
                shares=["value"],
            ),
            Table(
                "layers_in_brief",
                "Layers",
                brief,
                "tables/layers.csv adds the intervals and the modules' names.",
                headings=_HEADINGS,
                shares=["abx_within", "abx_across"],
            ),
            Table("layers", "Everything about each layer", whole, shown=False),
            Table("cka", "CKA between layers", likeness, shown=False),
        ],
        figures=[
            *_abx_figure(found.abx, layers),
            *_kl_figure(found.separation),
            Figure(
                "cka",
                "Likeness of layers",
                "grid",
                cka,
                f"On {found.compared:,} tokens.",
                (side + 1, side),
            ),
        ],
    )


def _sample_note(best: Probed) -> list[str]:
    if "matched" not in best.scores:
        return []
    return [
        "The untrained copy heard a sample of every speaker, in which "
        f"{best.matched.tokens:,} tokens are scored. So it is compared with a probe of the trained "
        "layer that was fitted and scored on that same sample."
    ]


def _intervals(speakers: int) -> str:
    if speakers < FEWEST_SPEAKERS:
        return f"There are no intervals, because they need {FEWEST_SPEAKERS} scored speakers."
    return (
        "Bands are 95% intervals, from the jackknife over the scored speakers. The intervals and "
        "tests of a best layer also allow for the number of layers."
    )


def _layer_row(probed: Probed, found: Profile) -> dict[str, Any]:
    layer, abx = probed.layer, found.abx[probed.layer]
    kl: dict[str, float | None] = {}
    if found.separation:
        for name, each in found.separation.kl[layer].items():
            kl |= cells(f"kl_{name}", each)
        kl["kl_floor"] = found.separation.floor[layer]
    return (
        {"layer": layer}
        | score_cells(probed)
        | cells("abx_within", abx.within)
        | cells("abx_across", abx.across)
        | kl
        | {"units": found.widths[layer], "is": found.modules[layer]}
    )


def _best_rows(found: Profile, layers: list[str]) -> list[dict[str, Any]]:
    rankings = {"probe_accuracy": found.targets[0].ranking, "abx_across": found.abx_ranking}
    return [
        {"measure": name, "layer": layers[x.best]} | cells("value", x.top) | tied_cell(x, layers)
        for name, x in rankings.items()
        if x
    ]


def _abx_finding(found: Profile, layers: list[str]) -> list[str]:
    ranking, of_input = found.abx_ranking, found.abx[LOG_MEL].across
    if not (ranking and of_input):
        return []
    return [
        f"Layer {layers[ranking.best]} has an ABX error of {percent(ranking.top)} across speakers."
        f"{rivals(ranking, layers, 'That is lower than in every other layer.')} Log-mel features "
        f"have {of_input.value:.1%}."
    ]


def _missed_note(layers: list[str]) -> list[str]:
    if not layers:
        return []
    return [
        f"In {named_layers(layers)}, ABX is near chance (an error of {NEAR_CHANCE:.0%} or more) "
        "while the probe is not. ABX takes the angle over all units, so anything large that is not "
        "the phone, such as a position embedding, can swamp it."
    ]


def _abx_figure(abx: dict[str, Abx], layers: list[str]) -> list[Figure]:
    panels = [
        {
            "ylabel": f"ABX error {kind} speakers",
            "ticks": layers,
            "limits": (0, None),
            "lines": [
                line("layer", (getattr(abx[layer], kind) for layer in layers)),
                line("log-mel input", [getattr(abx[LOG_MEL], kind)] * len(layers)),
            ],
        }
        for kind in ("within", "across")
        if getattr(abx[LOG_MEL], kind)
    ]
    caption = (
        "Lower is better, and chance is 0.5. This is the pooled, any-context ABX, on one vector "
        "for each phone. For a triphone ABX on frames, export them with ask=[frames]."
    )
    data = {"panels": panels, "xlabel": "Layer"}
    return [Figure("abx", "ABX discrimination", "profiles", data, caption)] if panels else []


def _kl_notes(found: LayerKL | None) -> list[str]:
    if found is None:
        return [f"No valid KL: too few phones have enough tokens by {FEWEST_SPEAKERS} speakers."]
    missing: dict[str, list[str]] = {}
    for name in found.kl[LOG_MEL]:
        if layers := [layer for layer, own in found.kl.items() if own[name] is None]:
            where = "any layer" if len(layers) == len(found.kl) else named_layers(layers)
            missing.setdefault(where, []).append(name.replace("_", " "))
    cases = "; ".join(f"{', '.join(names)} in {where}" for where, names in missing.items())
    return [f"No valid KL, since chance could explain it, for {cases}."] if missing else []


def _kl_figure(found: LayerKL | None) -> list[Figure]:
    if found is None:
        return []
    rows = list(found.kl.values())
    valid = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [line(name.replace("_", " "), (row[name] for row in rows)) for name in valid]
    lines.append(line("floor", map(Estimate, found.floor.values())))
    panel = {"ylabel": "Mean KL between phones (nats)", "ticks": list(found.kl), "lines": lines}
    caption = (
        f"Gaussians with one covariance, on {found.tokens:,} tokens of {found.phones} phones, by "
        "speakers of every split. Only what different speakers share counts. The floor is the most "
        "that shuffled labels gave."
    )
    data = {"panels": [panel | {"logarithmic": True}], "xlabel": "Layer"}
    title = "Separation within broad classes"
    return [Figure("layers_kl", title, "profiles", data, caption, (6, 3.6))] if valid else []
