"""Recognising a corpus's label format, and reading a recording's labels in it."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from phonecnn.corpus.account import Account
from phonecnn.corpus.audio import AudioInfo
from phonecnn.corpus.files import AUDIO, File, stem_of
from phonecnn.corpus.labels.columns import lab_kind, read_festival, read_htk, read_timit
from phonecnn.corpus.labels.ctm import look_like_words, read_ctm
from phonecnn.corpus.labels.textgrid import read_textgrid
from phonecnn.corpus.labels.tier_choice import choose_tracks
from phonecnn.corpus.labels.tiers import Span, Track
from phonecnn.corpus.pairing import Pair, one_per_recording, pair_files
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.errors import UserError, require

FORMATS = {"timit": "phn", "textgrid": "textgrid", "htk": "lab", "festival": "lab", "ctm": "ctm"}


class LabelFiles:
    """The phone labels among some files: their `format`, and their `pairs` with recordings.

    With `any_labels`, an inventory that looks like words is taken as it is.
    """

    def __init__(
        self,
        root: Path,
        files: list[File],
        label_files: list[File],
        format: str | None,
        any_labels: bool,
        account: Account,
    ) -> None:
        self._ctm: dict[tuple[Path, str], list[Track]] = {}
        self._word_level: list[File] = []
        self._words = {_beside(file): file.path for file in label_files if file.kind == "wrd"}
        audio, spare = one_per_recording([file for file in files if file.kind in AUDIO])
        found = self._by_format(label_files, format, any_labels)
        self._require_both(root, audio, found, label_files, format)
        paired = {name: pair_files(audio, labels) for name, labels in found.items()}
        self.format = _choose(paired)
        self.has_tiers = self.format == "textgrid"
        self.pairs = sorted(paired[self.format], key=lambda pair: pair.audio.name.casefold())
        example = found[self.format][0]
        require(
            self.pairs,
            f"No label file has the name of a recording in {root}: there is audio such as "
            f"{audio[0].relative}, and labels for {example.stem!r} in {example.path}. Give each "
            "recording and its labels the same name, and put them in matching folders.",
        )
        for file in spare:
            account.leave_out("the same recording in another format", "files", file.relative)
        used_audio = {pair.audio.path for pair in self.pairs}
        for file in audio:
            if file.path not in used_audio:
                account.leave_out("audio without labels", "files", file.relative)
        used = {self._key(pair.labels) for pair in self.pairs}
        for name, labels in found.items():
            reason = "labels without audio" if name == self.format else f"labels in {name} format"
            for file in labels:
                if self._key(file) not in used:
                    account.leave_out(reason, "recordings" if name == "ctm" else "files", file.name)

    def read(
        self, labels: File, info: AudioInfo, tier: str | None, listed: Collection[str]
    ) -> list[Track]:
        """Give one recording's tracks, with times in seconds."""
        path = labels.path
        if self.format == "textgrid":
            return choose_tracks(path, read_textgrid(path), tier, listed)
        if self.format == "ctm":
            return self._ctm[path, labels.stem]
        if self.format == "timit":
            phones, word_file = read_timit(path), self._words.get(_beside(labels))
            words = read_timit(word_file) if word_file and word_file.stat().st_size else []
            rate = _timit_rate(path, phones, info)
            return [Track(_in_seconds(phones, rate), _in_seconds(words, rate))]
        return [Track(read_htk(path) if self.format == "htk" else read_festival(path), [])]

    @staticmethod
    def _key(file: File) -> tuple[Path, str]:
        return file.path, file.stem if file.kind == "ctm" else ""

    def _by_format(
        self, files: list[File], format: str | None, any_labels: bool
    ) -> dict[str, list[File]]:
        found: dict[str, list[File]] = defaultdict(list)
        unreadable = []
        kinds = {FORMATS[format]} if format else set(FORMATS.values())
        for file in (file for file in files if file.kind in kinds):
            if file.kind == "ctm":
                found["ctm"] += self._ctm_recordings(file, any_labels)
            elif file.kind != "lab":
                found["timit" if file.kind == "phn" else "textgrid"].append(file)
            else:
                try:
                    if (kind := lab_kind(file.path)) and format in (None, kind):
                        found[kind].append(file)
                except UserError as error:
                    unreadable.append(error)
        # Beside other labels, .lab files are an aligner's transcripts, and may be in any state.
        if unreadable and (not found or found.keys() & {"htk", "festival"}):
            raise unreadable[0]
        return {name: labels for name, labels in found.items() if labels}

    def _ctm_recordings(self, file: File, any_labels: bool) -> list[File]:
        """Stand in a label file for each recording that a CTM names."""
        recordings = read_ctm(file.path)
        spans = [span for tracks in recordings.values() for t in tracks for span in t.phones]
        if not any_labels and look_like_words(spans):
            self._word_level.append(file)
            return []
        for name, tracks in recordings.items():
            self._ctm[file.path, stem_of(name)] = tracks
        return [file._replace(stem=stem_of(name)) for name in recordings]

    def _require_both(
        self,
        root: Path,
        audio: list[File],
        found: dict[str, list[File]],
        label_files: list[File],
        format: str | None,
    ) -> None:
        if not found and self._word_level:
            raise UserError(
                f"{self._word_level[0].path} is a word-level CTM, and phones are needed. Export a "
                "phone-level one or, if these labels are the classes, add data.phone_set=other."
            )
        require(
            audio,
            f"There is no audio (WAV, FLAC, SPHERE, ...) in {root}. Point data.root at the "
            "recordings and, if the labels lie elsewhere, data.labels at those.",
        )
        transcripts = [file for file in label_files if file.kind == "lab"]
        if not found and transcripts and format is None:
            raise UserError(
                f"The .lab files, such as {transcripts[0].path}, are transcripts without times. "
                "Label English speech with phonecnn-align (align.py). For another language, run a "
                "forced aligner and point data.labels at its TextGrids."
            )
        wanted = f"data.format={format}" if format else ".PHN, .TextGrid, .lab or .ctm"
        require(
            found,
            f"There are no phone labels ({wanted}) for the audio in {root}. If they lie "
            "elsewhere, point data.labels at their folder. If you have English transcripts, "
            "phonecnn-align (align.py) makes labels from them.",
        )


def _choose(paired: dict[str, list[Pair]]) -> str:
    """Take the format whose recordings include those of every other format, and more."""
    covered = {name: {pair.audio.path for pair in pairs} for name, pairs in paired.items()}
    best = max(covered, key=lambda name: len(covered[name]))
    for name, recordings in covered.items():
        if name != best and recordings and not recordings < covered[best]:
            raise UserError(
                f"There are labels in two formats, such as {paired[best][0].labels.path} and "
                f"{paired[name][0].labels.path}. Choose data.format={best} or data.format={name}."
            )
    return best


def _beside(file: File) -> tuple[Path, str]:
    return file.path.parent, file.stem.casefold()


def _in_seconds(spans: list[Span], rate: int) -> list[Span]:
    return [Span(start / rate, end / rate, label) for start, end, label in spans]


def _timit_rate(path: Path, phones: list[Span], info: AudioInfo) -> int:
    """A .PHN file counts its audio's samples, unless that was resampled from TIMIT's 16 kHz."""
    if info.rate == SAMPLE_RATE or not phones:
        return info.rate
    last, seconds = max(span.end for span in phones), info.num_samples / SAMPLE_RATE
    rates = [rate for rate in sorted((info.rate, SAMPLE_RATE)) if last / rate <= seconds * 1.05]
    require(
        len(rates) < 2 or last / rates[0] >= 0.8 * seconds,
        f"{path} ends long before its audio does, so it is unclear whether it counts samples at "
        f"{info.rate} or at {SAMPLE_RATE} Hz. Label the rest, or convert both to {SAMPLE_RATE} Hz.",
    )
    return rates[0] if rates else info.rate
