"""The `data.*` options that choose a corpus and split its speakers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from phonecnn.corpus.capping import cap_utterances
from phonecnn.corpus.reading import read_corpus
from phonecnn.corpus.records import Corpus, Splits
from phonecnn.corpus.splits import split_speakers
from phonecnn.corpus.synthetic import synthetic_corpus
from phonecnn.data.librispeech import aligned_dev_clean, listed_dev_clean
from phonecnn.errors import require, require_count


@dataclass(frozen=True)
class Source:
    """The options that a corpus of phones and a folder of spoken words share."""

    root: str | None = None
    download: bool = False
    speaker_pattern: str | None = None
    speakers: str | None = None
    skip_bad: bool = False
    val_speakers: Sequence[str] | None = None
    test_speakers: Sequence[str] | None = None
    split_seed: int = 0
    synthetic_speakers: int = 24
    synthetic_utterances: int = 6

    def __post_init__(self) -> None:
        require_count("data.split_seed", self.split_seed, least=0)
        require_count("data.synthetic_speakers", self.synthetic_speakers, least=2)
        require_count("data.synthetic_utterances", self.synthetic_utterances)
        require(isinstance(self.download, bool), "Give data.download as true or false.")


@dataclass(frozen=True)
class CorpusSource(Source):
    """A phone-labelled corpus: the one in `root` or, without that, the built-in synthetic one.

    See `read_corpus` and `split_speakers`. `download` fetches and aligns LibriSpeech's dev-clean,
    in `root` or without one in the cache.
    """

    format: str | None = None
    labels: str | None = None
    tier: str | None = None
    phone_set: str | None = None
    phones: str | None = None
    keep_sa: bool = False
    timit_test: str = "held_out"

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.root is not None
            or self.download
            or not (self.labels or self.speakers or self.tier or self.phones),
            "data.labels, data.speakers, data.phones and data.tier describe a corpus. "
            "Give data.root too.",
        )

    def open(self, most: int | None = None) -> tuple[Corpus, Splits]:
        """Of a download, align only the `most` utterances that `cap_utterances` would keep."""
        renamed = self.speakers or self.speaker_pattern or self.labels
        if not self.download or most is None or renamed:
            corpus = self._read(aligned_dev_clean(self.root) if self.download else self.root)
            return corpus, self._split(corpus)
        listed = listed_dev_clean(self.root)
        kept, splits = cap_utterances(listed, self._split(listed), most)
        corpus = self._read(
            aligned_dev_clean(self.root, None if kept is listed else kept.utterances)
        )
        splits = splits.among(corpus.speakers)
        require(
            splits.train and splits.test,
            f"Of the {most} utterances, too few fit their transcripts to leave both a training and "
            "a test speaker. Raise data.max_utterances.",
        )
        return replace(corpus, notes=(*corpus.notes, *kept.notes)), splits

    def _split(self, corpus: Corpus) -> Splits:
        return split_speakers(
            corpus,
            val_speakers=speaker_list("data.val_speakers", self.val_speakers),
            test_speakers=speaker_list("data.test_speakers", self.test_speakers),
            seed=self.split_seed,
            timit_test=self.timit_test,
        )

    def _read(self, root: str | Path | None) -> Corpus:
        if root is None:
            return synthetic_corpus(self.synthetic_speakers, self.synthetic_utterances)
        return read_corpus(
            root,
            format=self.format,
            labels=self.labels,
            tier=self.tier,
            speaker_pattern=self.speaker_pattern,
            speakers=self.speakers,
            phone_set=self.phone_set,
            keep_sa=self.keep_sa,
            phones=self.phones,
            skip_bad=self.skip_bad,
        )


def speaker_list(option: str, speakers: Sequence[str] | None) -> list[str] | None:
    if speakers is None:
        return None
    require(isinstance(speakers, list | tuple), f"{option} is a list, as in {option}=[19,26].")
    return [str(speaker) for speaker in speakers]
