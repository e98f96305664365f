"""What there is to align in a folder: recordings, their speakers and their words."""

import hashlib
import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from phonecnn.corpus.account import Account
from phonecnn.corpus.alignment.dictionary import Dictionary
from phonecnn.corpus.alignment.transcripts import Transcript, find_transcripts
from phonecnn.corpus.alignment.words import Word, words_of
from phonecnn.corpus.audio import audio_info
from phonecnn.corpus.files import File, stem_of
from phonecnn.corpus.labels.tiers import Track
from phonecnn.corpus.pairing import one_per_recording
from phonecnn.corpus.recordings import Recording, without_copies
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.corpus.speaker_table import SpeakerTable
from phonecnn.corpus.speakers import assign_speakers
from phonecnn.errors import UserError, require
from phonecnn.progress import track
from phonecnn.store.own_files import digest_of

MAX_MINUTES = 10
# Raise this when the same input would give another TextGrid, or resuming keeps the old one.
_VERSION = 1
# Each phone takes at least three frames of 10 ms.
_SHORTEST_PHONE = 0.03 * SAMPLE_RATE


class Failure(NamedTuple):
    file: str
    reason: str


@dataclass(frozen=True)
class Task:
    """One recording to align. `name` is its path below the root, and an empty `speaker` unknown."""

    audio: Path
    name: Path
    digest: str
    speaker: str
    channel: int | None
    words: tuple[Word, ...]
    tolerance: float

    @property
    def textgrid(self) -> Path:
        return self.name.with_name(f"{stem_of(self.name.name)}.TextGrid")

    @property
    def key(self) -> str:
        """A hash of all that the TextGrid depends on, which of a dictionary is these words."""
        content = (_VERSION, version("pocketsphinx"), self.digest, self.channel, self.words)
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def find_tasks(
    root: Path,
    files: list[File],
    dictionary: Dictionary,
    table: SpeakerTable,
    pattern: str | None,
    tolerance: float,
    account: Account,
) -> tuple[list[Task], list[Failure]]:
    """Give the recordings that can be tried, and those that cannot."""
    audio, spare = one_per_recording(files)
    require(audio, f"There is no audio (WAV, FLAC, SPHERE, ...) in {root}. Check data.root.")
    transcripts = find_transcripts(audio, files)
    require(
        any(transcripts.values()),
        f"There are no transcripts in {root}. Put the words of {audio[0].relative} in "
        f"{audio[0].name}.txt, and likewise for the others.",
    )
    for file in spare:
        account.leave_out("the same recording in another format", "files", file.relative)
    recordings, words, failures = [], {}, []
    for file in track(audio, "Reading the transcripts"):
        try:
            info = audio_info(file.path)
            words[file.path] = _words(transcripts.get(file.path, []), info.num_samples, dictionary)
        except UserError as error:
            failures.append(Failure(file.relative, str(error)))
            table.find(file, Track([], []))  # Its row is then no typing error.
        else:
            recordings.append(Recording(file, file, info, digest_of(file.path), (Track([], []),)))
    recordings = without_copies(recordings, account)
    utt2spk = [file for file in files if file.kind == "utt2spk"]
    try:
        recordings = recordings and assign_speakers(
            recordings, root, table, pattern, utt2spk, account
        )
    except UserError as error:
        if table.path or pattern:
            raise
        account.notes.append(f"Aligning needs no speakers, but training will. {error}")
    tasks = []
    for each in recordings:
        path, speaker = each.audio.path, each.speakers[0] if each.speakers else ""
        if speaker is None:
            account.leave_out("excluded by data.speakers", "files", each.audio.relative)
            continue
        name, channel = path.relative_to(root), each.tracks[0].channel
        tasks.append(Task(path, name, each.digest, speaker, channel, words[path], tolerance))
    return tasks, failures


def _words(found: list[Transcript], num_samples: int, dictionary: Dictionary) -> tuple[Word, ...]:
    require(found, "It has no transcript.")
    require(
        num_samples <= MAX_MINUTES * 60 * SAMPLE_RATE,
        f"It is longer than the limit of {MAX_MINUTES} minutes. Cut it and its transcript up.",
    )
    for transcript in found:
        require(not transcript.fault, transcript.fault)
        require(
            len(transcript.text.split()) * _SHORTEST_PHONE <= num_samples,
            "The transcript does not fit its audio: it has more words than there is time for.",
        )
    words, *others = (tuple(words_of(transcript.text, dictionary)) for transcript in found)
    require(
        all(other == words for other in others),
        f"Its transcripts differ ({', '.join(each.file.relative for each in found)}). Keep one.",
    )
    require(words, f"There are no words for it in {found[0].file.relative}.")
    return words
