"""TextGrids in Praat's long text format."""

from collections.abc import Mapping, Sequence

from phonecnn.corpus.labels.tiers import Span, with_gaps
from phonecnn.corpus.records import SAMPLE_RATE, Interval


def textgrid_text(tiers: Mapping[str, Sequence[Interval]], num_samples: int) -> str:
    """Give the text of a TextGrid. Gaps become empty intervals, since Praat allows none."""
    span = ["xmin = 0", f"xmax = {_seconds(num_samples)}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for index, (name, intervals) in enumerate(tiers.items(), 1):
        filled = with_gaps([Span(*interval) for interval in intervals], num_samples)
        body = ['class = "IntervalTier"', f"name = {_quoted(name)}", *span]
        body.append(f"intervals: size = {len(filled)}")
        for position, (start, end, label) in enumerate(filled, 1):
            body.append(f"intervals [{position}]:")
            body += [f"    xmin = {_seconds(start)}", f"    xmax = {_seconds(end)}"]
            body.append(f"    text = {_quoted(label)}")
        lines += [f"    item [{index}]:", *(f"        {line}" for line in body)]
    return "\n".join(lines) + "\n"


def _seconds(samples: float) -> str:
    """Seven decimals hold every sample time exactly, with no exponent for other readers to miss."""
    return f"{samples / SAMPLE_RATE:.7f}".rstrip("0").rstrip(".")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
