"""The genealogy of a sweep's first-layer filters. `genealogy_section` is a reducer."""

from collections import defaultdict
from typing import Any

import numpy as np

from phonecnn.analysis.filter_angles import Shifts
from phonecnn.analysis.genealogy import (
    LEVEL,
    Genealogy,
    Link,
    Tested,
    repeatability,
    trace_genealogy,
)
from phonecnn.errors import require_count
from phonecnn.report.section import Figure, Section, Table
from phonecnn.report.sections.families import Family, find_families
from phonecnn.report.sections.generation import filters_caption
from phonecnn.report.sections.sweep import describe_settings
from phonecnn.store.run_folder import SweepJob

Row = dict[str, Any]
_ACCURACY = ("test/accuracy", "test/accuracy_low", "test/accuracy_high")
_NULLS = (
    "Each statistic is pooled over the generations, and compared with {draws:,} draws of two "
    "nulls: the trained filters with random phases, and with random signs and mirrorings. "
    "Random phases alone would call unrelated smooth filters related, so p and chance are those of "
    "the stricter null. p is one-sided, with no correction for several tests."
)
_MEANING = (
    "The shift-tolerant angle is the smallest over shifts of up to {0} row(s) and {1} frame(s), in "
    "the nulls too. Small angles show that networks of different widths learn similar filters, "
    "as two seeds of one width may. Only the share of parents with two children speaks of a split."
)


def genealogy_section(
    jobs: list[SweepJob], draws: int = 999, shift_rows: int = 1, shift_frames: int = 3
) -> Section | None:
    """Trace a tree for each seed and each other swept setting, and compare the seeds' filters."""
    require_count("reducers.genealogy.draws", draws, least=19)
    require_count("reducers.genealogy.shift_rows", shift_rows, least=0)
    require_count("reducers.genealogy.shift_frames", shift_frames, least=0)
    families, shifts = find_families(jobs), (shift_rows, shift_frames)
    repeats = _repeats(families, shifts, draws)
    section = Section("genealogy", "Genealogy of the filters", order=4)
    if families and len(families[0].members) > 1:
        _add_trees(section, families, shifts, draws)
    if repeats:
        _add_repeats(section, repeats)
    section.notes.extend([_NULLS.format(draws=draws), _MEANING.format(*shifts)])
    return section if section.tables else None


def _add_trees(section: Section, families: list[Family], shifts: Shifts, draws: int) -> None:
    links, tests, generations = [], [], []
    for number, family in enumerate(families, 1):
        filters = {n: m.recorded.filters if m.recorded else None for n, m in family.members.items()}
        tree = trace_genealogy(filters, shifts, draws)
        links += [link._asdict() | family.settings for link in tree.links]
        tests += [family.settings | _test_row(*each) for each in tree.tests.items()]
        generations += [family.settings | _generation(family, width, tree) for width in filters]
        name = "genealogy" if number == 1 else f"genealogy_{number}"
        start = f"With {family.name}: " if len(families) > 1 else ""
        section.findings.extend(start + finding for finding in _findings(family, tree))
        for statistic, test in tree.tests.items():
            section.metrics[f"{name}/{statistic}"] = test.value
            section.metrics[f"{name}/{statistic}_p"] = test.p
        if any(member.recorded for member in family.members.values()):
            section.figures.append(_tree_figure(name, family, tree))
    section.tables.extend(
        [
            Table("genealogy_tests", "The links against chance", tests),
            Table("generations", "Generations", generations, "children counts them per filter."),
            Table("genealogy", "Links", links, columns=list(Link._fields)),
        ]
    )
    accuracy = {
        family.name: np.array(
            [[n, *map(member.metrics.get, _ACCURACY)] for n, member in family.members.items()],
            dtype=float,
        )
        for family in families
    }
    data = {"series": accuracy, "ylabel": "Test accuracy"}
    caption = "Lines are 95% intervals over speakers, where there are five or more."
    section.figures.append(
        Figure("accuracy_by_n_h", "Accuracy by width", "by_width", data, caption)
    )


def _findings(family: Family, tree: Genealogy) -> list[str]:
    findings = [
        f"There is no generation n_h={width} ({member.status}), so no link goes to or across it."
        for width, member in family.members.items()
        if not member.recorded
    ]
    if share := tree.tests.get("two_children"):
        findings.append(
            f"The balanced tree {'appeared' if tree.balanced else 'did not appear'}: "
            f"{share.value:.0%} of the parents have exactly two children, against "
            f"{share.chance:.0%} by chance (p = {share.p:.3f})."
        )
    if tree.links:
        plain, shifted = (_against_chance(tree.tests[name]) for name in ("angle", "shifted_angle"))
        findings.append(f"A filter lies {plain} from its parent, and {shifted} with small shifts.")
    return findings


def _against_chance(test: Tested) -> str:
    return f"{test.value:.0f}° (chance {test.chance:.0f}°, p = {test.p:.3f})"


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
                "filters": member.recorded.filters if member.recorded else None,
                "parents": np.array([link.parent for link in own]) if own else None,
                "angles": np.array([link.angle_deg for link in own]) if own else None,
            }
        )
    scales = next(each.recorded.scales for each in family.members.values() if each.recorded)
    caption = (
        "Each filter is joined to the filter of the next narrower network that lies at the "
        f"smallest angle. All have the axes of the labelled one. {filters_caption(scales)}"
    )
    size = (1 + 1.55 * len(generations), float(np.clip(1 + 0.3 * max(family.members), 4, 40)))
    data = {"generations": generations, "scales": scales}
    return Figure(name, f"Genealogy, {family.name}", "filter_tree", data, caption, size)


def _repeats(families: list[Family], shifts: Shifts, draws: int) -> list[Row]:
    groups: dict[tuple[str, int], list[np.ndarray]] = defaultdict(list)
    shared = {}
    for family in families:
        name = describe_settings(family.settings, without=("seed",))
        shared[name] = {key: value for key, value in family.settings.items() if key != "seed"}
        for width, member in family.members.items():
            if member.recorded:
                groups[name, width].append(member.recorded.filters)
    return [
        shared[name] | {"n_h": width, "seeds": len(seeds)} | _test_row(statistic, test)
        for (name, width), seeds in sorted(groups.items())
        if len(seeds) > 1
        for statistic, test in repeatability(seeds, shifts, draws).items()
    ]


def _add_repeats(section: Section, rows: list[Row]) -> None:
    caption = "The mean angle between the filters of two seeds, paired one to one at their best."
    section.tables.append(Table("repeatability", "Filters between seeds", rows, caption))
    plain = [row for row in rows if row["statistic"] == "angle"]
    value, chance = (np.mean([row[key] for row in plain]) for key in ("value", "chance"))
    section.metrics["genealogy/between_seeds_angle"] = float(value)
    section.findings.append(
        f"Between seeds, paired filters lie {value:.0f}° apart (chance {chance:.0f}°), nearer than "
        f"chance in {sum(row['p'] <= LEVEL for row in plain)} of {len(plain)} sets of networks."
    )
