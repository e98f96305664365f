"""The ladder of maps between runs' bottlenecks, their folds, and the families that they leave."""

from typing import Any

import numpy as np

from phonecnn.analysis.morphing import families
from phonecnn.analysis.run_comparison import DISTANCES, QUANTILES, Morphing
from phonecnn.report.section import Figure, Section, Table

RUNGS = {
    "matched": "paired components",
    "orthogonal": "orthogonal map",
    "linear": "affine map",
    "tanh": "tanh morph",
    "wide_tanh": "wide tanh morph",
}


def morphing_section(result: Morphing, members: list[int], family_r: float, frames: int) -> Section:
    scores = result.matrix("tanh")
    groups = [[members[index] for index in group] for group in families(scores, family_r)]
    means = {rung: float(r.mean()) for rung, r in result.r.items()}
    ladder = [
        {"map": RUNGS[rung], "r": r.mean(), "lowest_pair": r.min(), "highest_pair": r.max()}
        | {"r_over_axes": result.axes_r[rung].mean()}
        for rung, r in result.r.items()
    ]
    over_axes = (
        "r is averaged over the target's components. These are correlated, so one strong direction "
        "can carry their mean; r_over_axes gives each of the target's principal axes one vote."
    )
    family_rows = [
        {"family": number, "size": len(group), "members": " ".join(map(str, group))}
        for number, group in enumerate(groups, 1)
    ]
    linked = f"A chain of morphs, each with r of {family_r:g} or more both ways, joins a family."
    return Section(
        name="morphing",
        title="Morphing between runs",
        order=31,
        findings=[
            f"Between the bottlenecks of {len(result.pairs)} ordered pairs of runs, r is "
            f"{means['matched']:.3f} for the best-paired components, {means['linear']:.3f} after "
            f"an affine map and {means['tanh']:.3f} after the tanh morph.",
            _safety(result),
            f"The {len(members)} runs form "
            + ("one family" if len(groups) == 1 else f"{len(groups)} families")
            + f" at r = {family_r:g}. The worst tanh morph reaches {result.r['tanh'].min():.3f}.",
        ],
        notes=[
            f"Every map is fitted on {frames:,} frames of the training speakers and scored on "
            f"held-out ones. The tanh morph has {result.widths['tanh']} units, and the wide one "
            f"{result.widths['wide_tanh']}. A morph with as many units as the code has components "
            "can never fold, so det J and the safe frames are those of the wide one."
        ],
        metrics={f"morph/{rung}_r": mean for rung, mean in means.items()}
        | {"morph/safe_fraction": float(result.safe.mean()), "morph/families": len(groups)},
        tables=[
            Table("morph_ladder", "The ladder of maps", ladder, over_axes),
            Table("morph_families", "Families", family_rows, linked),
            Table("morph_pairs", "Every pair", _pair_rows(result, members), shown=False),
        ],
        figures=[
            _ladder_figure(result),
            _rays_figure(result, members),
            _pairs_figure(scores, members, family_r),
        ],
    )


def _safety(result: Morphing) -> str:
    if result.widths["wide_tanh"] <= result.components:
        return (
            "The share of safe frames says nothing here, since a morph no wider than the code "
            "cannot change the sign of det J. Raise callbacks.morphing.wide_width."
        )
    return (
        f"{result.safe.mean():.1%} of the frames are safe: det J keeps its sign all the way from "
        f"the mean to them. In the worst pair {result.safe.min():.1%} are."
    )


def _pair_rows(result: Morphing, members: list[int]) -> list[dict[str, Any]]:
    return [
        {"source": members[source], "target": members[target]}
        | {f"{rung}_r": r[index] for rung, r in result.r.items()}
        | {"safe_fraction": result.safe[index]}
        for index, (source, target) in enumerate(result.pairs)
    ]


def _ladder_figure(result: Morphing) -> Figure:
    def group(r: np.ndarray) -> dict[str, Any]:
        return {"values": r.tolist(), "mean": r.mean(), "low": None, "high": None}

    panels = {"r over components": result.r, "r over principal axes": result.axes_r}
    metrics = {name: [group(r) for r in rungs.values()] for name, rungs in panels.items()}
    data = {"settings": [RUNGS[rung] for rung in result.r], "metrics": metrics}
    caption = "A stroke for each pair of runs, and a dot for their mean."
    return Figure("morph_ladder", "The ladder of maps", "comparison", data, caption, (7.0, 2.2))


def _rays_figure(result: Morphing, members: list[int]) -> Figure:
    order = np.lexsort((result.rays.min(axis=(1, 2)), result.safe))
    panels = {"All pairs": result.rays.reshape(-1, len(DISTANCES))}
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
    return Figure("morph_jacobian", "det J along rays", "rays", data, caption, (8.0, 2.9))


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
