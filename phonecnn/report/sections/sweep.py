"""A sweep's jobs side by side. `jobs_section` and `comparison_section` are reducers."""

from collections import defaultdict
from statistics import fmean
from typing import Any

from phonecnn import __version__
from phonecnn.counts import counted
from phonecnn.report.estimates import listed
from phonecnn.report.highlights import MEASURED
from phonecnn.report.section import Figure, Highlight, Section, Table
from phonecnn.report.sections.phones import label_caveats
from phonecnn.report.table_view import heading
from phonecnn.stats.intervals import SHARE, UNBOUNDED, UP_TO_ONE
from phonecnn.stats.seeds import mean_over_seeds
from phonecnn.store.run_folder import RunFolder, SweepJob

_MOST_PANELS = 3
_OF_CLIPS = ("words", "unknown_share", "silence_share", "split_seed")
_RANGES = {"accuracy": SHARE, "explained_variance": UP_TO_ONE}


def summary_table(jobs: list[SweepJob]) -> Table:
    """Give a row per job: its swept settings, its state and all its metrics."""
    rows = [
        _state(job) | (job.folder.read_metrics() if job.folder.finished else {}) for job in jobs
    ]
    return Table("summary", "Jobs", rows)


def jobs_section(jobs: list[SweepJob]) -> Section:
    rows = [_state(job) | _scores(job) for job in jobs]
    missing = [job for job in jobs if not job.folder.finished]
    finished = f"{len(jobs) - len(missing)} of {len(jobs)} jobs finished."
    failures = [f"Job {job.name}: {job.folder.read_failure() or job.status}" for job in missing]
    origins = (
        job.folder.read_config().get("provenance", {}) for job in jobs if job.folder.finished
    )
    automatic = label_caveats(any(each.get("automatic_labels") for each in origins))
    swept = list(dict.fromkeys(key for job in jobs for key in job.settings))
    return Section(
        name="jobs",
        title="Jobs",
        order=5,
        notes=[finished, *failures],
        caveats=[f"Only {finished}"] * bool(missing) + automatic,
        tables=[Table("jobs", "Jobs", rows, "summary.csv has every metric.")],
        heading="Sweep report",
        method=(
            f"We ran {counted(len(jobs), 'job')} with phonecnn {__version__}, over the values of "
            f"{listed(swept) or 'no option'}. [Each job's own report has its methods.]"
        ),
    )


def ranking_section(jobs: list[SweepJob], metric: str, maximised: bool) -> Section | None:
    """Rank the settings by a validation metric's mean over seeds, if all finished jobs have it."""
    finished = [job for job in jobs if job.folder.finished]
    groups = _by_setting(finished)
    if len(groups) < 2 or not all(metric in job.folder.read_metrics() for job in finished):
        return None
    means = {
        name: fmean(job.folder.read_metrics()[metric] for job in members)
        for name, members in groups.items()
    }
    order = sorted(means, key=means.__getitem__, reverse=maximised)
    rows = []
    for name in order:
        members = groups[name]
        rank = 1 + [means[each] for each in order].index(means[name])
        settings = {key: value for key, value in members[0].settings.items() if key != "seed"}
        scores = [_scores(job) for job in members]
        shared = [key for key in scores[0] if all(key in each for each in scores)]
        tested = {key: fmean(each[key] for each in scores) for key in shared}
        rows.append({"rank": rank, **settings, "seeds": len(members), metric: means[name]} | tested)
    ties = sum(row["rank"] == 1 for row in rows) - 1
    finding = (
        f"Of {len(rows)} settings, {order[0]} has the {'highest' if maximised else 'lowest'} "
        f"{metric}: {means[order[0]]:.4g}." + f" It ties with {ties} more." * bool(ties)
    )
    caption = (
        "Means over seeds, at the tested checkpoints. The first row's validation figure is too "
        "good, since it was chosen by it. Report that row's test figures, even if another's are "
        "better."
    )
    table = Table("ranking", f"Settings by {metric}", rows, caption)
    notes = _different_items(jobs, "val", "validated")
    best = f"{ties + 1} tie for the best" if ties else f"{order[0]} does best"
    behind = "".join(f", and {means[x]:.3g} with {x}" for x in order[ties + 1 : ties + 2])
    advice = ["It was chosen by that figure, so quote its test figures."] * (not ties)
    highlight = Highlight(
        f"Of {len(rows)} settings, {best} on the validation speakers.",
        f"{heading(metric)} is {means[order[0]]:.3g}{behind}.",
        MEASURED,
        caveat=" ".join([*advice, *notes]),
    )
    return Section(
        "ranking",
        "Ranking by validation",
        5,
        [finding],
        notes,
        tables=[table],
        highlights=[highlight],
    )


def comparison_section(jobs: list[SweepJob]) -> Section | None:
    """Compare the test metrics of each setting, averaged over the jobs that differ only in seed."""
    groups = _by_setting(jobs)
    scores = {name: [_scores(job) for job in members] for name, members in groups.items()}
    metrics = list(dict.fromkeys(key for each in scores.values() for row in each for key in row))
    if not metrics:
        return None
    rows = []
    panels: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for metric in metrics:
        within = next((_RANGES[end] for end in _RANGES if metric.endswith(end)), UNBOUNDED)
        for name, members in groups.items():
            values = [row[metric] for row in scores[name] if metric in row]
            mean, low, high = mean_over_seeds(values, within) if values else (None, None, None)
            result = {"mean": mean, "low": low, "high": high}
            settings = {key: value for key, value in members[0].settings.items() if key != "seed"}
            rows.append(settings | {"metric": metric, "seeds": len(values)} | result)
            panels[metric].append(result | {"values": values})
    caption = (
        "Means over seeds with Student's 95% intervals, which leave out the variation between "
        "speakers."
    )
    if any(row["seeds"] == 1 for row in rows):
        caption += " One seed gives no interval: sweep seed=0,1,2 before you believe a difference."
    data = {"settings": list(groups), "metrics": dict(list(panels.items())[:_MOST_PANELS])}
    size = (8, 1.2 + 0.3 * len(groups))
    return Section(
        name="comparison",
        title="Comparison",
        order=6,
        notes=_different_items(jobs, "test", "tested"),
        highlights=[_highlight(metrics[0], panels[metrics[0]][0])] if len(groups) == 1 else [],
        tables=[
            Table(
                "comparison",
                "Means over seeds",
                rows,
                caption,
                headings={f"metric={x}": heading(x) for x in metrics},
            )
        ],
        figures=[Figure("comparison", "Test metrics", "comparison", data, caption, size)],
    )


def _highlight(metric: str, found: dict[str, Any]) -> Highlight:
    """Of a sweep over seeds alone. Of several settings, only validation may pick the best."""
    values = found["values"]
    claim = f"{heading(metric)} is {found['mean']:.3f} over {counted(len(values), 'seed')}."
    spread = f"The seeds range from {min(values):.3f} to {max(values):.3f}." * (len(values) > 1)
    return Highlight(claim, spread, MEASURED, figure="comparison")


def describe_settings(settings: dict[str, Any], without: tuple[str, ...] = ()) -> str:
    """Name a group of jobs by the settings that they share."""
    shared = [f"{key}={value}" for key, value in settings.items() if key not in without]
    return ", ".join(shared) or "all jobs"


def _by_setting(jobs: list[SweepJob]) -> dict[str, list[SweepJob]]:
    """Group the jobs that differ only in seed."""
    groups: dict[str, list[SweepJob]] = defaultdict(list)
    for job in jobs:
        groups[describe_settings(job.settings, without=("seed",))].append(job)
    return groups


def _state(job: SweepJob) -> dict[str, Any]:
    reason = None if job.folder.finished else job.folder.read_failure()
    return {"job": job.name, **job.settings, "status": job.status, "reason": reason}


def _scores(job: SweepJob) -> dict[str, float]:
    metrics = job.folder.read_metrics() if job.folder.finished else {}
    return {
        key: value
        for key, value in metrics.items()
        if key.startswith("test/") and not key.endswith(("_low", "_high"))
    }


def _different_items(jobs: list[SweepJob], split: str, verb: str) -> list[str]:
    finished = [job.folder for job in jobs if job.folder.finished]
    tests = {_items(folder, split) for folder in finished}
    return [f"These jobs were not all {verb} on the same items."] if len(tests) > 1 else []


def _items(folder: RunFolder, split: str) -> str:
    """Give all that a split's items depend on. Of clips, some are drawn."""
    config, count = folder.read_config(), folder.read_metrics().get(f"data/{split}_items")
    drawn = [config["data"].get(key) for key in _OF_CLIPS] * ("words" in config["data"])
    return repr([config["provenance"]["corpus"], count, folder.read_splits()[split], drawn])
