"""The `data.*` options that choose a folder of spoken words, its classes and its splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from phonecnn.corpus.keywords.reading import ClipFolder, read_clips
from phonecnn.corpus.keywords.splits import LISTS, split_clips
from phonecnn.corpus.keywords.synthetic import synthetic_clips
from phonecnn.corpus.keywords.task import choose_clips
from phonecnn.corpus.records import Corpus, Splits, Utterance, json_digest
from phonecnn.data.download import fetch_and_unpack
from phonecnn.data.source import Source, speaker_list
from phonecnn.errors import require, require_choice, require_number
from phonecnn.store.cache import cache_root

PUBLISHER = "http://download.tensorflow.org/data"
CHECKSUMS = {
    "v0.01": "743935421bb51cccdb6bdd152e04c5c70274e935c82119ad7faeec31780d811d",
    "v0.02": "af14739ee7dc311471de98f5f9d2c9191b18aedfe957f4a6ff791c709868ff58",
}


@dataclass(frozen=True)
class ClipSource(Source):
    """A folder of spoken words: the one in `root` or, without that, the built-in synthetic clips.

    See `read_clips`, `split_clips` and `choose_clips`. `download` fetches Speech Commands into
    `root`, or without one into the cache.
    """

    version: str = "v0.02"
    words: Sequence[str] | str | None = None
    unknown_share: float = 0.1
    silence_share: float | None = None
    synthetic_utterances: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("data.version", self.version, CHECKSUMS)
        require_number("data.unknown_share", self.unknown_share, least=0, below=100)
        if self.silence_share is not None:
            require_number("data.silence_share", self.silence_share, least=0, below=10)
        require(
            self.root is not None or self.download or not (self.speakers or self.speaker_pattern),
            "data.speakers and data.speaker_pattern describe a corpus. Give data.root too.",
        )

    def open(self) -> tuple[Corpus, Splits, tuple[Utterance, ...]]:
        """Give the clips of the task, the splits, and the recordings of background noise."""
        folder = self._read()
        val = speaker_list("data.val_speakers", self.val_speakers)
        test = speaker_list("data.test_speakers", self.test_speakers)
        splits = split_clips(folder, val, test, self.split_seed)
        shares = self.unknown_share, self.silence_share
        corpus = choose_clips(folder, splits, self.words, *shares, self.split_seed)
        if any((folder.home / name).is_file() for name in LISTS):
            # No config records the lists, and a run must not resume once they have changed.
            fingerprint = json_digest([corpus.fingerprint, splits.by_name()])
            corpus = replace(corpus, fingerprint=fingerprint)
        return corpus, splits, folder.noise

    def _read(self) -> ClipFolder:
        if self.root is None and not self.download:
            return synthetic_clips(self.synthetic_speakers, self.synthetic_utterances)
        root = cache_root() if self.root is None else Path(self.root).expanduser()
        if self.download and not all((root / name).is_file() for name in LISTS):
            name = f"speech_commands_{self.version}"
            url = f"{PUBLISHER}/{name}.tar.gz"
            root = fetch_and_unpack(url, CHECKSUMS[self.version], root / name)
        return read_clips(
            root,
            speaker_pattern=self.speaker_pattern,
            speakers=self.speakers,
            skip_bad=self.skip_bad,
        )
