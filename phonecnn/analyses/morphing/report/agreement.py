"""How closely the runs' outputs follow the input, and each other."""

import numpy as np

from phonecnn.analyses.morphing.report import plot_traces
from phonecnn.analyses.morphing.run_comparison import Agreement
from phonecnn.report.highlights import MEASURED
from phonecnn.report.section import Figure, Highlight, Section, Table


def agreement_section(
    result: Agreement, untrained: Agreement, trace: Figure, frames: int, split: str
) -> Section:
    kinds, controls = _kinds(result), _kinds(untrained)
    compared = {"input": "input and output", "between": "two runs' outputs"}
    metrics: dict[str, float] = {}
    rows = []
    for kind, (each, pooled) in kinds.items():
        averaged = each.mean(axis=1)
        metrics |= {f"morph/{kind}_r": averaged.mean(), f"morph/{kind}_pooled_r": pooled.mean()}
        rows += [
            {"between": compared[kind], "coefficients": how, "r": r.mean()}
            | {"lowest": r.min(), "highest": r.max(), "untrained_r": control.mean()}
            for how, r, control in zip(
                ("averaged", "pooled"), (averaged, pooled), controls[kind], strict=True
            )
        ]
    by_coefficient = [
        {"coefficient": index} | {f"{kind}_r": r[:, index].mean() for kind, (r, _) in kinds.items()}
        for index in range(result.input_r.shape[1])
    ]
    caption = (
        f"On {frames:,} frames of the {split} speakers. Averaging gives each coefficient's r the "
        "same weight. Pooling takes them all as one variable, so those that vary most count most. "
        "Two runs that both follow the input agree for that reason alone."
    )
    return Section(
        name="agreement",
        title="Inputs and outputs",
        order=30,
        findings=[
            f"Outputs correlate with the input at {metrics['morph/input_r']:.3f} averaged over "
            f"the coefficients, and at {metrics['morph/input_pooled_r']:.3f} pooled."
        ],
        highlights=[
            Highlight(
                "The outputs follow the input with a correlation of "
                f"{metrics['morph/input_r']:.2f}.",
                f"Those of untrained runs reach {untrained.input_r.mean():z.2f}.",
                MEASURED,
                "Each coefficient counts equally.",
            )
        ],
        metrics=metrics,
        tables=[
            Table(
                "agreement", "Correlations", rows, caption, headings={"untrained_r": "Untrained"}
            ),
            Table("agreement_by_coefficient", "Each coefficient's r", by_coefficient, shown=False),
        ],
        figures=[trace],
    )


def _kinds(result: Agreement) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    kinds = {"input": (result.input_r, result.input_pooled_r)}
    if len(result.between_r):
        kinds["between"] = (result.between_r, result.between_pooled_r)
    return kinds


def trace_figure(original: np.ndarray, outputs: np.ndarray, step_ms: float, name: str) -> Figure:
    """`outputs` is (members, frames)."""
    times = np.arange(len(original)) * step_ms
    data = {"times": times, "original": original, "outputs": outputs, "name": name}
    caption = (
        "After Figure 3 of ten Bosch & Boves (2018): the first labelled frames of a held-out "
        "utterance, and every member's output."
    )
    return Figure(
        "reconstruction", f"{name} and its reconstructions", plot_traces.draw, data, caption
    )
