"""The files of a corpus that cannot be used, gathered so that one error names them all."""

from collections.abc import Iterator
from contextlib import contextmanager

from phonecnn.corpus.account import Account
from phonecnn.errors import UserError, require

_EXPLAINED = 20


class BadFiles:
    """The bad recordings, with each one's fault by name in `faults`. `skip` is `data.skip_bad`."""

    def __init__(self, skip: bool) -> None:
        require(isinstance(skip, bool), f"data.skip_bad is {skip!r}. Give true or false.")
        self.skip = skip
        self.faults: dict[str, str] = {}

    @contextmanager
    def checking(self, name: str) -> Iterator[None]:
        """Keep a `UserError` of the block as this recording's fault, and go on after the block."""
        try:
            yield
        except UserError as error:
            self.faults.setdefault(name, str(error))

    def settle(self, total: int, account: Account) -> None:
        """Count the bad ones among `total` recordings as left out, or refuse the corpus.

        A fault of most recordings lies in the options or the export, and may have spoilt the rest
        too, so it is never skipped.
        """
        if not self.faults:
            return
        few = 2 * len(self.faults) <= total
        if few and self.skip:
            for name in self.faults:
                account.leave_out("bad files (data.skip_bad)", "recordings", name)
            account.notes.append(f"data.skip_bad leaves out: {', '.join(self.faults)}.")
            return
        names = list(self.faults)
        explained = names[: _EXPLAINED if few else 3]
        lines = [f"{len(names):,} of the {total:,} recordings cannot be used."]
        lines += [f"- {name}: {self.faults[name]}" for name in explained]
        if len(names) == total > len(explained):
            lines.append("Nor can any of the others.")
        elif others := names[len(explained) :]:
            lines.append(f"The others are: {', '.join(others)}.")
        if few:
            lines.append("Mend them, or leave them out with data.skip_bad=true.")
        elif self.skip:
            lines.append("data.skip_bad leaves out at most half of a corpus.")
        raise UserError("\n".join(lines))
