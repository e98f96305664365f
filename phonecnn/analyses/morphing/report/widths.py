"""A sweep's autoencoders by the width of their bottleneck. `widths_section` is a reducer."""

from collections import defaultdict

import numpy as np

from phonecnn.analyses.morphing.report import plot_widths
from phonecnn.analyses.morphing.report.morphs import RUNGS
from phonecnn.report.section import Figure, Section, Table
from phonecnn.report.sections.sweep import describe_settings
from phonecnn.store.run_folder import SweepJob

_PANELS = {
    "Explained variance": {
        "test/explained_variance": "autoencoder",
        "test/pca_explained_variance": "PCA",
    },
    "r of input and output": {"morph/input_r": "averaged", "morph/input_pooled_r": "pooled"},
    "r between bottlenecks": {f"morph/{rung}_r": name for rung, name in RUNGS.items()}
    | {"morph/untrained_tanh_r": "tanh morph, untrained"},
    "Share of safe frames": {
        "morph/safe_fraction": "pairs that fit",
        "morph/paper_safe_fraction": "all, as in the paper",
    },
}
_DRAWN = [key for lines in _PANELS.values() for key in lines]
_METRICS = [*_DRAWN, "morph/families", "morph/tanh_axes_r"]
_HEADINGS = {
    key.partition("/")[2]: f"{quantity}: {line}"
    for quantity, lines in _PANELS.items()
    for key, line in lines.items()
} | {"tanh_axes_r": "r over principal axes: tanh morph"}
_APART = ("seed", "model.n_h")


def widths_section(jobs: list[SweepJob]) -> Section | None:
    """Give a row for each width, averaged over seeds. Other swept settings are kept apart."""
    groups: dict[str, dict[int, list[dict[str, float]]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        if "model.n_h" in job.settings and job.folder.finished:
            width, metrics = job.folder.read_config()["model"]["n_h"], job.folder.read_metrics()
            if "test/explained_variance" in metrics:
                groups[describe_settings(job.settings, _APART)][width].append(metrics)
    if not groups:
        return None
    rows, drawn = [], []
    for name, by_width in groups.items():
        widths = sorted(by_width)
        means = {
            key: np.array([np.mean([run.get(key, np.nan) for run in by_width[n]]) for n in widths])
            for key in _METRICS
            if any(key in run for runs in by_width.values() for run in runs)
        }
        rows += [
            ({"settings": name} if len(groups) > 1 else {})
            | {"n_h": width, "seeds": len(by_width[width])}
            | {key.partition("/")[2]: values[index] for key, values in means.items()}
            for index, width in enumerate(widths)
        ]
        panels = {
            quantity: {line: means[key] for key, line in lines.items() if key in means}
            for quantity, lines in _PANELS.items()
        }
        title = name if len(groups) > 1 else ""
        drawn.append({"title": title, "widths": np.array(widths), "panels": panels})
    caption = (
        "Means over members or pairs of members, and over seeds, on the test speakers. A figure "
        "that some seed's report does not give is left out."
    )
    size = (9.0, 3.4 * len(drawn))
    return Section(
        name="widths",
        title="Across widths",
        order=4,
        tables=[
            Table(
                "widths",
                "Each width of the bottleneck",
                rows,
                caption,
                headings=_HEADINGS,
                shares=[x for x in _HEADINGS if x.endswith(("variance", "fraction"))],
            )
        ],
        figures=[
            Figure("widths", "Across widths", plot_widths.draw, {"groups": drawn}, caption, size)
        ],
    )
