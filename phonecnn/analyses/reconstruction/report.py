"""An autoencoder's explained variance, member by member."""

from phonecnn.analyses.reconstruction.variance import KeptVariance
from phonecnn.counts import counted
from phonecnn.report.highlights import MEASURED
from phonecnn.report.section import Highlight, Section, Table


def reconstruction_section(
    result: KeptVariance, settings: list[dict[str, float]], split: str, standardized: bool
) -> Section:
    """`settings` holds each member's number and optimiser settings."""
    mean, low, high = result.mean
    rows = [
        own | {"explained_variance": share, "share_of_pca": share / result.pca}
        for own, share in zip(settings, result.members.tolist(), strict=True)
    ]
    name = f"{split}/explained_variance"
    metrics = {name: mean, f"{split}/pca_explained_variance": result.pca}
    interval = ""
    if low is not None and high is not None:
        metrics |= {f"{name}_low": low, f"{name}_high": high}
        interval = f" (95% interval over speakers: {low:.1%} to {high:.1%})"
    scaling = (
        "Each coefficient is standardised, so all count equally."
        if standardized
        else "The coefficients keep their variances, so the first few count most."
    )
    return Section(
        name="reconstruction",
        title="Reconstruction",
        order=10,
        findings=[
            f"The bottleneck of {result.width} keeps {mean:.1%} of the {split} speakers' variance"
            f"{interval}. PCA with {result.width} components keeps {result.pca:.1%}."
        ],
        highlights=[
            Highlight(
                f"A bottleneck of {counted(result.width, 'unit')} keeps {mean:.1%} of the variance "
                "in new speakers' frames.",
                f"The best linear summary of that size keeps {result.pca:.1%}.",
                MEASURED,
            )
        ],
        notes=[f"{scaling} PCA is fitted on frames of this corpus's training speakers."],
        metrics=metrics,
        tables=[
            Table(
                "members",
                "Members",
                rows,
                "Each is an independent run.",
                shares=["explained_variance", "share_of_pca"],
            )
        ],
        error=_collapse(result, [str(own["member"]) for own in settings]),
    )


def _collapse(result: KeptVariance, names: list[str]) -> str:
    failed = [name for name, bad in zip(names, result.collapsed, strict=True) if bad]
    if not failed:
        return ""
    return (
        f"The bottleneck collapsed in {len(failed)} of {len(names)} members ({', '.join(failed)}): "
        f"the worst explains {result.members.min():.3f} of the variance, under half of PCA's "
        f"{result.pca:.3f}. KL curves and morphs of such codes can look plausible, and mean "
        "nothing. Raise trainer.max_epochs or, for sparse_ae, lower model.l2 and "
        "model.sparsity_weight, which weigh more the smaller the features' variance is."
    )
