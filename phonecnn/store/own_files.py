"""Which files in a folder we wrote and nobody has changed. Only those are replaced or deleted."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from phonecnn.errors import require
from phonecnn.progress import console
from phonecnn.store.atomic import replacing, write_text

SET_ASIDE = ".set-aside"
_LIST = ".written"


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class OwnFiles:
    """A folder's list of what we wrote: a name and a digest on each line.

    A file that differs from its entry is the user's work, and replacing it is refused. One that has
    no entry, as in format 1 or after damage to the list, may be either ours or the user's, so it is
    moved to `.set-aside`. A line is added before its file is, so an interruption disowns nothing.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._digests = self._read()

    def listed(self, *tops: str) -> list[Path]:
        """Give the files that have an entry, in the folders or with the names in `tops`, or all."""
        paths = (self.folder / x for x in self._digests if not tops or Path(x).parts[0] in tops)
        return [path for path in paths if path.is_file()]

    def knows(self, path: Path, digest: str | None = None) -> bool:
        """Tell whether we ever wrote this file, or ever wrote it with this digest."""
        digests = self._digests.get(self._name(path), ())
        return digest in digests if digest else bool(digests)

    def is_free(self, path: Path) -> bool:
        """Tell whether nothing would be lost with this file: it is absent, empty or unchanged."""
        if not path.is_file():
            return not path.exists()
        return not path.stat().st_size or (self.knows(path) and self.knows(path, digest_of(path)))

    def require_unchanged(self, paths: Iterable[Path]) -> None:
        changed = [self._name(x) for x in paths if self.knows(x) and not self.is_free(x)]
        require(
            not changed,
            f"This would replace or delete files in {self.folder} that were changed after phonecnn "
            f"wrote them: {', '.join(changed)}. Rename them, or give another output_dir.",
        )

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Give a path to write to, which becomes `path` if the block succeeds."""
        self.require_unchanged([path])
        with replacing(path) as partial:
            yield partial
            digest = digest_of(partial)
            if not self.knows(path) and not self.is_free(path) and digest_of(path) != digest:
                self.set_aside(path)
            self.note(path, digest)

    def write_text(self, path: Path, text: str) -> None:
        with self.writing(path) as partial:
            partial.write_bytes(text.encode())

    def remove(self, path: Path) -> None:
        self.require_unchanged([path])
        if self.is_free(path):
            path.unlink(missing_ok=True)
        else:
            self.set_aside(path)

    def set_aside(self, path: Path) -> None:
        """Move a file to `.set-aside/<number>/`, under the name that it has in the folder."""
        home = self.folder / SET_ASIDE
        if not home.exists():
            console.print(
                f"Earlier files that may be yours are kept in {home}. They can hold names and "
                "recordings, so do not share it."
            )
        places = (home / str(number) / self._name(path) for number in count(1))
        place = next(place for place in places if not place.exists())
        place.parent.mkdir(parents=True, exist_ok=True)
        path.rename(place)

    def note(self, path: Path, digest: str) -> None:
        """Enter a file as ours whenever it has this digest."""
        if not self.knows(path, digest):
            with (self.folder / _LIST).open("a", encoding="ascii") as file:
                file.write(_line(self._name(path), digest))
            self._digests[self._name(path)].append(digest)

    def forget_the_gone(self) -> None:
        """Drop the entries of deleted files and earlier contents, whose names may be private."""
        kept = {}
        for name, digests in sorted(self._read().items()):
            if (path := self.folder / name).is_file():
                present = digest_of(path) if len(digests) > 1 else None
                kept[name] = [present if present and present in digests else digests[-1]]
        self._digests = defaultdict(list, kept)
        if kept:
            write_text(self.folder / _LIST, "".join(_line(name, x) for name, (x,) in kept.items()))
        else:
            (self.folder / _LIST).unlink(missing_ok=True)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def _read(self) -> dict[str, list[str]]:
        digests = defaultdict(list)
        file = self.folder / _LIST
        for line in file.read_bytes().splitlines() if file.is_file() else []:
            with suppress(ValueError, TypeError):
                name, digest = json.loads(line)
                # A run folder may come from anyone, so its list names nothing outside it.
                if Path(name).name and not Path(name).anchor and ".." not in Path(name).parts:
                    digests[name].append(digest)
        return digests


def _line(name: str, digest: str) -> str:
    """The line break comes first, to end a line that an interruption has torn."""
    return "\n" + json.dumps([name, digest])
