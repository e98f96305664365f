"""Free real speech: LibriSpeech's dev-clean (Panayotov et al. 2015, CC BY 4.0)."""

from pathlib import Path

from filelock import FileLock

from phonecnn.corpus.alignment.aligning import align_corpus
from phonecnn.corpus.alignment.dictionary import require_pocketsphinx
from phonecnn.corpus.alignment.record import Record
from phonecnn.data.download import fetch_and_unpack
from phonecnn.store.cache import cache_root

URL = "https://www.openslr.org/resources/12/dev-clean.tar.gz"
SHA256 = "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3"


def dev_clean(home: str | None = None) -> Path:
    """Give the folder of its audio and transcripts, fetched into `home` or else the cache."""
    require_pocketsphinx()
    folder = Path(home).expanduser() if home else cache_root()
    return fetch_and_unpack(URL, SHA256, folder / "librispeech-dev-clean")


def aligned_dev_clean(home: str | None = None) -> Path:
    """Give it with phone labels. Jobs that ask together wait for the one that aligns."""
    source = dev_clean(home)
    output = source.with_name(f"{source.name}-aligned")
    with FileLock(source.with_name(f".{output.name}.lock")):
        if not ((record := Record.read(output)) and record.finished):
            align_corpus(source, output)
    return output
