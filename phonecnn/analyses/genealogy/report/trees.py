"""The genealogy of a sweep's first-layer filters."""

from typing import Any

import numpy as np

from phonecnn.analyses.genealogy.families import Family, Repeats
from phonecnn.analyses.genealogy.filter_angles import Shifts
from phonecnn.analyses.genealogy.report import plot_by_width, plot_tree
from phonecnn.analyses.genealogy.report.generation import filters_caption
from phonecnn.analyses.genealogy.tree import Genealogy, Link, Tested
from phonecnn.counts import counted
from phonecnn.report.highlights import certainty
from phonecnn.report.section import Figure, Highlight, Section, Table

Row = dict[str, Any]
_ACCURACY = ("test/accuracy", "test/accuracy_low", "test/accuracy_high")
_NULLS = (
    "Each statistic is pooled over the generations, and compared with {draws:,} draws of several "
    "nulls: the trained filters with random phases, with random signs and mirrorings, with those "
    "around the pattern common to all, and dealt anew among the networks. For two children there "
    "is one more, in which each parent keeps one heir and the other children fall anywhere. p and "
    "chance are those of the strictest null, and p is one-sided. The sentences correct it for the "
    "number of trees, or of sets of seeds; the tables do not."
)
_OF_TREES = (
    "Each first-layer filter was linked to the filter of the next narrower network at the smallest "
    "angle (after ten Bosch & Boves 2018). "
)
_OF_REPEATS = "The first-layer filters of two seeds were paired one to one by their angles. "
_OF_TESTS = "The tests took {:,} draws of each of several nulls, of which the strictest counted."
_NULL_NAMES = ("phases", "mirrors", "common", "dealt", "heirs")
_HEADINGS = {f"{kind}_{null}": "" for kind in ("chance", "p") for null in _NULL_NAMES} | {
    "children": "Children of each filter",
    "parent_n_h": "The parent's n_h",
    "statistic=shifted_angle": "shift-tolerant angle",
    "statistic=two_children": "share with two children",
}
_MEANING = (
    "The shift-tolerant angle is the smallest over shifts of up to {0} in rows and {1} in frames, "
    "in the nulls too. No filter descends from another, since each network has its own start. Only "
    "the share of parents with two children speaks of a split."
)


def families_section(
    trees: list[tuple[Family, Genealogy]], repeats: list[Repeats], shifts: Shifts, draws: int
) -> Section | None:
    method = _OF_TREES * bool(trees) + _OF_REPEATS * bool(repeats) + _OF_TESTS.format(draws)
    section = Section("genealogy", "Genealogy of the filters", order=4, method=method)
    if trees:
        _add_trees(section, trees)
    if repeats:
        _add_repeats(section, repeats)
    section.notes.extend([_NULLS.format(draws=draws), _MEANING.format(*shifts)])
    return section if section.tables else None


def _add_trees(section: Section, trees: list[tuple[Family, Genealogy]]) -> None:
    links, tests, generations = [], [], []
    for number, (family, tree) in enumerate(trees, 1):
        links += [link._asdict() | family.settings for link in tree.links]
        tests += [family.settings | _test_row(*each) for each in tree.tests.items()]
        generations += [family.settings | _generation(family, n_h, tree) for n_h in family.members]
        name = "genealogy" if number == 1 else f"genealogy_{number}"
        start = f"With {family.name}: " if len(trees) > 1 else ""
        section.findings.extend(start + finding for finding in _findings(tree, len(trees)))
        section.highlights.extend(_highlights(tree, len(trees), start, name))
        section.notes.extend(
            f"{start}There is no generation n_h={width} ({member.status}), so no link goes to or "
            "across it."
            for width, member in family.members.items()
            if member.filters is None
        )
        for statistic, test in tree.tests.items():
            section.metrics[f"{name}/{statistic}"] = test.value
            section.metrics[f"{name}/{statistic}_p"] = test.p
        if any(member.filters is not None for member in family.members.values()):
            section.figures.append(_tree_figure(name, family, tree))
    section.tables.extend(
        [
            Table("genealogy_tests", "The links against chance", tests, headings=_HEADINGS),
            Table("generations", "Generations", generations, headings=_HEADINGS),
            Table("genealogy", "Links", links, columns=list(Link._fields), headings=_HEADINGS),
        ]
    )
    accuracy = {
        family.name: np.array(
            [[n, *map(member.metrics.get, _ACCURACY)] for n, member in family.members.items()],
            dtype=float,
        )
        for family, _ in trees
    }
    data = {"series": accuracy, "ylabel": "Test accuracy"}
    caption = "Lines are 95% intervals over speakers, where there are five or more."
    section.figures.append(
        Figure("accuracy_by_n_h", "Accuracy by width", plot_by_width.draw, data, caption)
    )


def _findings(tree: Genealogy, trees: int) -> list[str]:
    findings = []
    if share := tree.tests.get("two_children"):
        verdict = "appeared" if tree.balanced(trees) else "is not shown"
        if share.significant(trees) and not tree.balanced(trees):
            verdict += ", since children are not shown to resemble their parents"
        findings.append(
            f"The balanced tree {verdict}: {share.value:.0%} of the parents have exactly two "
            f"children, against {share.chance:.0%} by chance (p = {share.corrected(trees):.3f})."
        )
    if angle := tree.tests.get("angle"):
        verdict = "lie" if angle.significant(trees) else "are not shown to lie"
        findings.append(
            f"Filters {verdict} nearer to their parents than chance: {angle.value:.0f}° against "
            f"{angle.chance:.0f}° (p = {angle.corrected(trees):.3f})."
        )
    return findings


def _highlights(tree: Genealogy, trees: int, start: str, figure: str) -> list[Highlight]:
    if not (share := tree.tests.get("two_children")):
        return []
    claim = (
        f"{start}{share.value:.0%} of the filters have exactly two children when the layer doubles."
    )
    control = f"By chance, {share.chance:.0%} would."
    basis = f"That filters split in two is {'not ' * (not tree.balanced(trees))}shown."
    return [Highlight(claim, control, certainty(tree.balanced(trees)), basis, figure=figure)]


def _test_row(statistic: str, test: Tested) -> Row:
    return (
        {"statistic": statistic, "value": test.value, "chance": test.chance, "p": test.p}
        | {f"chance_{null}": value for null, value in test.expected.items()}
        | {f"p_{null}": value for null, value in test.p_values.items()}
    )


def _generation(family: Family, width: int, tree: Genealogy) -> Row:
    member = family.members[width]
    angles = [link.angle_deg for link in tree.links if link.n_h == width]
    parents = [link.parent for link in tree.links if link.parent_n_h == width]
    return {
        "n_h": width,
        "status": member.status,
        "job": member.job,
        "accuracy": member.metrics.get("test/accuracy"),
        "turned_deg": member.metrics.get("generation/turned_deg"),
        "angle_to_parent_deg": float(np.mean(angles)) if angles else None,
        "children": str(np.bincount(parents, minlength=width).tolist()) if parents else None,
    }


def _tree_figure(name: str, family: Family, tree: Genealogy) -> Figure:
    generations = []
    for width, member in family.members.items():
        own = [link for link in tree.links if link.n_h == width]
        generations.append(
            {
                "n_h": width,
                "status": member.status,
                "filters": member.filters,
                "parents": np.array([link.parent for link in own]) if own else None,
                "angles": np.array([link.angle_deg for link in own]) if own else None,
            }
        )
    scales = next(each.scales for each in family.members.values() if each.filters is not None)
    caption = (
        "Each filter is joined to the filter of the next narrower network that lies at the "
        f"smallest angle. All have the axes of the labelled one. {filters_caption(scales)}"
    )
    size = (1 + 1.55 * len(generations), float(np.clip(1 + 0.3 * max(family.members), 4, 40)))
    data = {"generations": generations, "scales": scales}
    return Figure(name, f"Genealogy, {family.name}", plot_tree.draw, data, caption, size)


def _add_repeats(section: Section, repeats: list[Repeats]) -> None:
    rows = [
        own.settings | {"n_h": own.n_h, "seeds": own.seeds} | _test_row(*each)
        for own in repeats
        for each in own.tests.items()
    ]
    caption = "The mean angle between the filters of two seeds, paired one to one at their best."
    section.tables.append(
        Table("repeatability", "Filters between seeds", rows, caption, headings=_HEADINGS)
    )
    plain = [own.tests["angle"] for own in repeats]
    value, chance = np.mean([(test.value, test.chance) for test in plain], axis=0)
    nearer = sum(test.significant(len(plain)) for test in plain)
    verdict = (
        f"They lie nearer than chance in {nearer} of {counted(len(plain), 'set')} of networks."
        if nearer
        else "No set of networks is shown to repeat its filters."
    )
    section.metrics["genealogy/between_seeds_angle"] = float(value)
    section.findings.append(
        f"Between seeds, paired filters lie {value:.0f}° apart (chance {chance:.0f}°). {verdict}"
    )
    claim = f"The paired filters of two seeds lie {value:.0f}° apart."
    control = f"By chance, they would lie {chance:.0f}° apart."
    section.highlights.append(Highlight(claim, control, certainty(nearer), verdict))
