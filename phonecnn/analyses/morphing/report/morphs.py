"""The ladder of maps between runs' bottlenecks, their folds, and the families that they leave."""

from typing import Any

import numpy as np

from phonecnn.analyses.morphing.report import plot_rays
from phonecnn.analyses.morphing.run_comparison import DISTANCES, QUANTILES, MorphedPairs
from phonecnn.analyses.morphing.run_families import Kinship, Verdict
from phonecnn.report.estimates import capitalised
from phonecnn.report.highlights import MEASURED
from phonecnn.report.section import Figure, Highlight, Section, Table

RUNGS = {
    "matched": "paired components",
    "orthogonal": "orthogonal map",
    "linear": "affine map",
    "tanh": "tanh morph",
    "wide_tanh": "wide tanh morph",
}
_HEADINGS = {
    "r_over_axes": "r over axes",
    "untrained_r": "r, untrained",
    "untrained_r_over_axes": "r over axes, untrained",
}


def morphing_section(
    result: MorphedPairs,
    untrained: MorphedPairs,
    kinship: Kinship,
    members: list[int],
    frames: int,
    layer: str,
) -> Section:
    """`untrained` is the same comparison between runs before any training."""
    means = {rung: float(r.mean()) for rung, r in result.r.items()}
    ladder = [
        {"map": RUNGS[rung], "r": r.mean(), "lowest_pair": r.min(), "highest_pair": r.max()}
        | {"r_over_axes": result.axes_r[rung].mean(), "untrained_r": untrained.r[rung].mean()}
        | {"untrained_r_over_axes": untrained.axes_r[rung].mean()}
        for rung, r in result.r.items()
    ]
    over_axes = (
        "r is averaged over the target's components. These are correlated, so one strong direction "
        "can carry their mean, while r over axes gives each principal axis one vote. "
        "Untrained runs show what sharing the input gives by itself."
    )
    section = Section(
        name="morphing",
        title="Morphing between runs",
        order=31,
        findings=[
            f"Between the {layer} layers of {len(result.pairs)} ordered pairs of runs, r is "
            f"{means['matched']:.3f} for the best-paired components, {means['linear']:.3f} after "
            f"an affine map and {means['tanh']:.3f} after the tanh morph. Untrained runs morph "
            f"at {untrained.r['tanh'].mean():.3f}."
        ],
        highlights=[
            Highlight(
                f"One run's {layer} layer can be morphed into another's with a correlation of "
                f"{means['tanh']:.2f}.",
                f"A linear map reaches {means['linear']:.2f}, and a morph between untrained runs "
                f"{untrained.r['tanh'].mean():.2f}.",
                MEASURED,
                figure="morph_ladder",
            )
        ],
        notes=[
            f"Every map is fitted on {frames:,} frames of the training speakers and scored on "
            f"held-out ones. The tanh morph has {result.widths['tanh']} units, and the wide one "
            f"{result.widths['wide_tanh']}. A morph with as many units as the code has components "
            "can never fold, so det J and the safe frames are those of the wide one."
        ],
        method=(
            f"For every ordered pair of runs, maps between their {layer} layers (after ten Bosch & "
            f"Boves 2018) were fitted on {frames:,} frames of the training speakers and scored by "
            "Pearson's r on held-out ones, beside untrained runs."
        ),
        metrics={f"morph/{rung}_r": mean for rung, mean in means.items()}
        | {"morph/tanh_axes_r": float(result.axes_r["tanh"].mean())}
        | {"morph/untrained_tanh_r": float(untrained.r["tanh"].mean())},
        tables=[Table("morph_ladder", "The ladder of maps", ladder, over_axes, headings=_HEADINGS)],
        figures=[_ladder_figure(result)],
    )
    rows = _add_safety(section, result, members, kinship.threshold)
    _add_families(section, kinship, members)
    section.tables.append(Table("morph_pairs", "Every pair", rows, shown=False))
    section.figures.append(_pairs_figure(result.matrix("tanh"), members, kinship.threshold))
    return section


def _add_safety(
    section: Section, result: MorphedPairs, members: list[int], family_r: float
) -> list[dict[str, Any]]:
    """Add what is valid of the safe frames, and give each pair's row."""
    invalid = "No valid result for the safe frames"
    wide = result.widths["wide_tanh"] > result.components
    fits = result.fits("wide_tanh", family_r) & wide
    if fits.any():
        safe = result.safe[fits]
        section.findings.append(
            f"In the {len(safe)} ordered pairs whose wide morph fits, {safe.mean():.1%} of the "
            "frames are safe: det J keeps its sign all the way from the mean to them. In the worst "
            f"of them {safe.min():.1%} are."
        )
        section.metrics["morph/safe_fraction"] = float(safe.mean())
        section.figures.append(_rays_figure(result, members, np.flatnonzero(fits)))
    elif wide:
        section.notes.append(
            f"{invalid}: no wide morph reaches r = {family_r:g} over components and principal axes."
        )
    else:
        section.notes.append(
            f"{invalid}: a morph no wider than the code cannot change the sign of det J. Raise "
            "callbacks.morphing.wide_width."
        )
    if wide and result.r["wide_tanh"].mean() >= family_r:
        section.metrics["morph/paper_safe_fraction"] = float(result.safe.mean())
        section.notes.append(
            f"A wide morph fits if it reaches r = {family_r:g} over components and over principal "
            "axes. The paper's measure takes in all pairs, and gives "
            f"{result.safe.mean():.1%} safe frames. It falls without any fold in the codes where "
            "one run keeps a direction that the other lacks."
        )
    return [
        {"source": members[source], "target": members[target]}
        | {f"{rung}_r": r[index] for rung, r in result.r.items()}
        | {"safe_fraction": result.safe[index] if fits[index] else None}
        | {f"{rung}_axes_r": result.axes_r[rung][index] for rung in result.widths}
        for index, (source, target) in enumerate(result.pairs)
    ]


def _add_families(section: Section, found: Kinship, members: list[int]) -> None:
    family_r = found.threshold
    rows = [
        {"family": number, "size": len(group), "members": " ".join(str(members[x]) for x in group)}
        for number, group in enumerate(found.groups, 1)
    ]
    caption = (
        "A link is the lowest of four r of the tanh morph: both ways, over components and over "
        f"principal axes. A chain of links of {family_r:g} or more joins a group."
    )
    section.tables.append(Table("morph_families", "Groups of linked runs", rows, caption))
    links = (
        f"their mean link is {found.link:.3f}, and the best between untrained runs "
        f"{found.untrained_link:.3f}"
    )
    if found.verdict is Verdict.LIKE_UNTRAINED:
        section.notes.append(f"No valid result for the families of runs: {links}.")
    elif found.verdict is Verdict.NOT_SHOWN:
        section.findings.append(
            f"At r = {family_r:g}, both ways and over principal axes too, the runs are not shown "
            f"to be one family, nor several: {links}."
        )
    else:
        sizes = ", ".join(str(len(group)) for group in found.groups)
        formed = "one family" if found.verdict is Verdict.ONE else f"distinct families (of {sizes})"
        section.findings.append(
            f"The {len(members)} runs form {formed} at r = {family_r:g}: {links}."
        )
        section.highlights.append(
            Highlight(f"The {len(members)} runs form {formed}.", f"{capitalised(links)}.", MEASURED)
        )
        section.metrics["morph/families"] = len(found.groups)


def _ladder_figure(result: MorphedPairs) -> Figure:
    def group(r: np.ndarray) -> dict[str, Any]:
        return {"values": r.tolist(), "mean": r.mean(), "low": None, "high": None}

    panels = {"r over components": result.r, "r over principal axes": result.axes_r}
    metrics = {name: [group(r) for r in rungs.values()] for name, rungs in panels.items()}
    data = {"settings": [RUNGS[rung] for rung in result.r], "metrics": metrics}
    caption = "A stroke for each pair of runs, and a dot for their mean."
    return Figure("morph_ladder", "The ladder of maps", "comparison", data, caption, (7.0, 2.2))


def _rays_figure(result: MorphedPairs, members: list[int], fitted: np.ndarray) -> Figure:
    order = fitted[np.lexsort((result.rays[fitted].min(axis=(1, 2)), result.safe[fitted]))]
    panels = {"All pairs that fit": result.rays[fitted].reshape(-1, len(DISTANCES))}
    for name, index in (("Median pair", order[len(order) // 2]), ("Least safe pair", order[0])):
        source, target = (members[place] for place in result.pairs[index])
        panels[f"{name}: {source} to {target}"] = result.rays[index]
    quantiles = {name: np.quantile(rays, QUANTILES, axis=0) for name, rays in panels.items()}
    caption = (
        f"After Figure 4 of ten Bosch & Boves (2018), along {result.rays.shape[1]} random rays "
        "from the mean for each pair. Below zero the morph has folded. A typical frame lies about "
        f"{result.components**0.5:.1f} units from the mean. A slow fall towards zero is no "
        "fold: tanh units saturate far out, even where the codes are related linearly."
    )
    data = {"distances": DISTANCES, "panels": quantiles}
    return Figure("morph_jacobian", "det J along rays", plot_rays.draw, data, caption, (8.0, 2.9))


def _pairs_figure(scores: np.ndarray, members: list[int], family_r: float) -> Figure:
    data = {
        "values": np.where(np.eye(len(scores)), np.nan, scores),
        "labels": [str(number) for number in members],
        "xlabel": "Target run",
        "ylabel": "Source run",
        "quantity": "r after the tanh morph",
        "limits": [min(family_r, scores.min()), 1],
    }
    caption = "Families would show as sets of runs that score high only with each other."
    return Figure("morph_pairs", "Every pair's morph", "matrix", data, caption, (4.6, 3.7))
