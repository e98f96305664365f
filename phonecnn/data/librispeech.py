"""Free real speech: LibriSpeech's dev-clean (Panayotov et al. 2015, CC BY 4.0)."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from phonecnn.corpus.account import Account
from phonecnn.corpus.alignment.aligning import align_corpus
from phonecnn.corpus.alignment.dictionary import require_pocketsphinx
from phonecnn.corpus.alignment.record import Record
from phonecnn.corpus.files import find_files
from phonecnn.corpus.records import Corpus, Utterance, json_digest
from phonecnn.data.download import fetch_and_unpack
from phonecnn.store.cache import cache_root

URL = "https://www.openslr.org/resources/12/dev-clean.tar.gz"
SHA256 = "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3"


def dev_clean(home: str | None = None) -> Path:
    """Give the folder of its audio and transcripts, fetched into `home` or else the cache."""
    require_pocketsphinx()
    folder = Path(home).expanduser() if home else cache_root()
    return fetch_and_unpack(URL, SHA256, folder / "librispeech-dev-clean")


def listed_dev_clean(home: str | None = None) -> Corpus:
    """Give its recordings and who reads them, without labels."""
    source = dev_clean(home)
    files = (each for each in find_files(source, "data.root", Account()) if each.kind == "flac")
    utterances = tuple(Utterance(x.name, x.stem.partition("-")[0], x.path, 0, ()) for x in files)
    return Corpus(source, "librispeech", "arpabet", utterances, fingerprint="")


def aligned_dev_clean(home: str | None = None, only: Sequence[Utterance] | None = None) -> Path:
    """Give it, or `only` some of those that are listed, with phone labels.

    Each choice has a folder of its own. Jobs that ask together wait for the one that aligns.
    """
    source = dev_clean(home)
    choice = f"-{len(only)}-{json_digest(sorted(x.id for x in only))[:8]}" if only else ""
    output = source.with_name(f"{source.name}-aligned{choice}")
    with FileLock(source.with_name(f".{output.name}.lock")):
        if not ((record := Record.read(output)) and record.finished):
            align_corpus(source, output, only={each.id for each in only} if only else None)
    return output
