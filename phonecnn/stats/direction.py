"""Whether a metric is better when it is higher."""

import re

_LOWER = re.compile(r"(^|[/_])(loss|error|wer|cer|mse|mae|nll)($|[/_])")
_HIGHER = re.compile(r"(^|[/_])(accuracy|acc|explained_variance|f1|auc|auroc)($|[/_])")


def is_maximised(metric: str, monitor: str) -> bool | None:
    """Tell it from the name, if that says so. Otherwise a model's best `monitor` is its highest."""
    lower, higher = bool(_LOWER.search(metric)), bool(_HIGHER.search(metric))
    if lower != higher and "neg" not in metric:
        return higher
    return True if metric == monitor else None
