"""The account of a reading: what was left out, and what the user should know."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from phonecnn.corpus.records import SAMPLE_RATE, LeftOut
from phonecnn.counts import counted

_EXAMPLES = 3


class Account:
    """The `notes` of one reading, and its counts of what is left out, by reason."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], list[str]] = defaultdict(list)

    def leave_out(self, reason: str, unit: str, example: str, count: int = 1) -> None:
        if count:
            self._counts[reason, unit] += count
            examples = self._examples[reason, unit]
            if len(examples) < _EXAMPLES and example not in examples:
                examples.append(example)

    def note_resampling(self, rates: Iterable[int]) -> None:
        """Count the recordings that are resampled, given the rate of every one."""
        if others := Counter(rate for rate in rates if rate != SAMPLE_RATE):
            found = ", ".join(f"{count:,} from {rate} Hz" for rate, count in sorted(others.items()))
            self.notes.append(f"Recordings are resampled to {SAMPLE_RATE} Hz: {found}.")

    def left_out(self) -> tuple[LeftOut, ...]:
        return tuple(
            LeftOut(reason, count, unit, tuple(self._examples[reason, unit]))
            for (reason, unit), count in self._counts.items()
        )


def left_out_line(count: int, unit: str, reason: str, examples: str) -> str:
    """Word a `LeftOut` for a terminal. Its `unit` is a plural."""
    shown = f" [{examples}]" if examples else ""
    return f"Left out, {counted(count, unit.removesuffix('s'))}: {reason}{shown}"


def some(names: Iterable[str], limit: int = 5) -> str:
    """List the first few names for a message."""
    ordered = sorted(set(names))
    more = f" and {len(ordered) - limit} more" if len(ordered) > limit else ""
    return ", ".join(ordered[:limit]) + more
