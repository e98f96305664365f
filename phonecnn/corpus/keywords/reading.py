"""From a folder of `<word>/<clip>` to a `Corpus` of clips, its silence and its noise."""

import hashlib
import json
import os
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from phonecnn.corpus.account import Account, some
from phonecnn.corpus.audio import AudioInfo, audio_info
from phonecnn.corpus.files import AUDIO, File, find_files
from phonecnn.corpus.keywords.names import NOISE, SILENCE, one_spelling, speakers_of, word_of
from phonecnn.corpus.labels.tiers import Span, Track
from phonecnn.corpus.recordings import Recording, file_digest, without_copies
from phonecnn.corpus.records import SAMPLE_RATE, Corpus, Interval, Utterance
from phonecnn.corpus.repeats import without_repeats
from phonecnn.corpus.speaker_table import SpeakerTable
from phonecnn.errors import require
from phonecnn.progress import track
from phonecnn.store.atomic import write_json
from phonecnn.store.cache import cached_folder

LONGEST_CLIP = 10 * SAMPLE_RATE
_VERSION = 1


@dataclass(frozen=True)
class ClipFolder:
    """Each utterance is a whole file with one interval. `silence` and `noise` have no speaker.

    `home` holds the word folders. `nohash` says that Speech Commands' names gave the speakers.
    """

    corpus: Corpus
    silence: tuple[Utterance, ...]
    noise: tuple[Utterance, ...]
    home: Path
    nohash: bool


def read_clips(
    root: str | Path, *, speaker_pattern: str | None = None, speakers: str | Path | None = None
) -> ClipFolder:
    """Read the clips under `root`. `speaker_pattern` and `speakers` are as in `read_corpus`."""
    root, account = Path(root).expanduser().resolve(), Account()
    home, files = _word_files(root, account)
    table = SpeakerTable(None if speakers is None else Path(speakers).expanduser())
    entries = {file: table.find(file, Track([], [])) for file in files}
    require(
        not table.unmatched(),
        f"{table.path} names files that are not in {home}: "
        f"{some(entry.file for entry in table.unmatched())}. Correct or remove those rows.",
    )
    for file in files:
        if (entry := entries[file]) and entry.exclude:
            account.leave_out("excluded by data.speakers", "files", file.relative)
            del entries[file]
    files = list(entries)
    listed = {file: entry.speaker for file, entry in entries.items() if entry}
    names, how, nohash = speakers_of(files, home, listed, speaker_pattern)
    words = one_spelling([word_of(file, name) for file, name in zip(files, names, strict=True)])

    recordings, word_in = [], {}
    for file, word, name, (info, digest) in zip(files, words, names, _scan(files), strict=True):
        if word != NOISE and info.num_samples > LONGEST_CLIP:
            reason = f"longer than {LONGEST_CLIP // SAMPLE_RATE} s, so not one word"
            account.leave_out(reason, "files", file.relative)
            continue
        channel = entry.channel if (entry := entries[file]) else None
        # Without its word, so that a file in `no - Copy` is seen to be a copy.
        labelled = Track([Span(0, info.num_samples, "")], [], channel=channel)
        word_in[file.path] = word
        recordings.append(Recording(file, file, info, digest, (labelled,), (name,)))
    recordings = without_copies(recordings, account)
    spoken = without_repeats([each for each in recordings if each.speakers[0]], account)
    require(spoken, f"{home} holds no clip of a spoken word. Check data.root.")
    others = [each for each in recordings if not each.speakers[0]]
    ordered = sorted([*spoken, *others], key=lambda r: (r.audio.name.casefold(), r.digest))
    utterances = [_utterance(each, word_in[each.audio.path]) for each in ordered]

    voices = some(each.speaker for each in utterances if each.speaker)
    account.notes.append(f"The speakers ({voices}) are taken from {how}.")
    if resampled := sum(recording.info.rate != SAMPLE_RATE for recording in ordered):
        account.notes.append(f"{resampled} recording(s) are resampled to {SAMPLE_RATE} Hz.")
    content = [
        (r.digest, u.speaker, u.channel, u.intervals)
        for r, u in zip(ordered, utterances, strict=True)
    ]
    corpus = Corpus(
        root=root,
        format="clips",
        phone_set="words",
        utterances=tuple(each for each in utterances if each.speaker),
        fingerprint=hashlib.sha256(json.dumps(content).encode()).hexdigest(),
        left_out=account.left_out(),
        notes=tuple(account.notes),
    )
    silence, noise = (
        tuple(each for each in utterances if not each.speaker and label_of(each) == label)
        for label in (SILENCE, NOISE)
    )
    return ClipFolder(corpus, silence, noise, home, nohash)


def label_of(clip: Utterance) -> str:
    return clip.intervals[0].label


def _word_files(root: Path, account: Account) -> tuple[Path, list[File]]:
    """Give the folder that holds the word folders, and the clips with their paths below it."""
    files = [file for file in find_files(root, "data.root", account) if file.kind in AUDIO]
    folders = {file.folders for file in files if file.folders}
    require(
        len(folders) > 1,
        f"{root} does not hold folders of clips. Give the folder that has one for each word, as "
        "in yes/ann_1.wav and no/ann_1.wav.",
    )
    shared = list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False)))
    best: dict[tuple[str, ...], File] = {}
    for file in sorted(files, key=lambda file: (AUDIO.index(file.kind), len(file.path.name))):
        below = file._replace(folders=file.folders[len(shared) :])
        if not below.folders:
            account.leave_out("not in a word's folder", "files", file.relative)
        elif best.setdefault(below.parts, below) is not below:
            account.leave_out("the same clip in another format", "files", file.relative)
    kept = sorted(best.values(), key=lambda file: file.name)
    return kept[0].path.parents[len(kept[0].folders)], kept


def _scan(files: list[File]) -> list[tuple[AudioInfo, str]]:
    """Open every file only if one has changed, since each job of a sweep reads the folder."""

    def build(folder: Path) -> None:
        found = [(audio_info(f.path), file_digest(f)) for f in track(files, "Reading the clips")]
        write_json(folder / "clips.json", found)

    states = hashlib.sha256()
    for file in files:
        state = file.path.stat()
        states.update(os.fsencode(file.path))
        states.update(repr((state.st_size, state.st_mtime_ns, state.st_ctime_ns)).encode())
    folder = cached_folder("clip-list", {"version": _VERSION, "files": states.hexdigest()}, build)
    saved = json.loads((folder / "clips.json").read_bytes())
    return [(AudioInfo(*info), digest) for info, digest in saved]


def _utterance(recording: Recording, word: str) -> Utterance:
    file, length, (labelled,) = recording.audio, recording.info.num_samples, recording.tracks
    whole = Interval(0, length, word)
    speaker = recording.speakers[0] or ""
    return Utterance(file.name, speaker, file.path, length, (whole,), channel=labelled.channel)
