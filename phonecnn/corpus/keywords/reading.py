"""From a folder of `<word>/<clip>` to a `Corpus` of clips, its silence and its noise."""

import hashlib
import json
import os
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from phonecnn.corpus.account import Account, some
from phonecnn.corpus.audio import AudioInfo, audio_info
from phonecnn.corpus.bad_files import BadFiles
from phonecnn.corpus.files import AUDIO, File, find_files
from phonecnn.corpus.keywords.names import NOISE, SILENCE, one_spelling, speakers_of, word_of
from phonecnn.corpus.labels.tiers import Span, Track
from phonecnn.corpus.marks import marks_of
from phonecnn.corpus.recordings import Recording, without_copies
from phonecnn.corpus.records import SAMPLE_RATE, Corpus, Interval, Utterance, json_digest
from phonecnn.corpus.repeats import without_repeats
from phonecnn.corpus.same_sound import Excerpt, timbre
from phonecnn.corpus.speaker_table import SpeakerTable
from phonecnn.corpus.speakers import speaker_columns
from phonecnn.errors import require
from phonecnn.progress import track
from phonecnn.store.atomic import write_json
from phonecnn.store.cache import cached_folder
from phonecnn.store.own_files import digest_of

LONGEST_CLIP = 10 * SAMPLE_RATE
_VERSION = 2


@dataclass(frozen=True)
class ClipFolder:
    """A folder's clips, each a whole file with one interval. `silence` and `noise` are no one's.

    `home` holds the word folders. `nohash` says that Speech Commands' names gave the speakers.
    """

    corpus: Corpus
    silence: tuple[Utterance, ...]
    noise: tuple[Utterance, ...]
    home: Path
    nohash: bool


class _Scan(NamedTuple):
    info: AudioInfo
    digest: str
    timbre: list[float]


def read_clips(
    root: str | Path,
    *,
    speaker_pattern: str | None = None,
    speakers: str | Path | None = None,
    skip_bad: bool = False,
) -> ClipFolder:
    """Read the clips under `root`. The other arguments are as in `read_corpus`."""
    root, account = Path(root).expanduser().resolve(), Account()
    home, files = _word_files(root, account)
    table = SpeakerTable(None if speakers is None else Path(speakers).expanduser())
    entries = {file: table.find(file, Track([], [])) for file in files}
    table.check_files(all(entries.values()), account)
    withdrawn = {file for file, entry in entries.items() if entry and entry.exclude}
    used = [file for file in files if file not in withdrawn]
    listed = {file: entry.speaker for file in used if (entry := entries[file])}
    names, how, nohash = speakers_of(used, home, listed, speaker_pattern)
    speaker_of = dict(zip(used, names, strict=True))
    named = {entry.speaker for entry in entries.values() if entry}
    table.check_speakers({*names, *named} - {""}, account)
    withdrawn |= {f for f in used if (row := table.about(speaker_of[f])) and row.exclude}
    used = [file for file in used if file not in withdrawn]
    words = one_spelling([word_of(file, speaker_of[file]) for file in used])
    word_in = {file.path: word for file, word in zip(used, words, strict=True)}

    scans, faults = _scan(files)
    bad = BadFiles(skip_bad)
    bad.faults = {file.relative: faults[file.path] for file in used if file.path in faults}
    bad.settle(len(used), account)
    recordings, excluded, staying = [], [], {speaker_of[file] for file in used}
    for file in files:
        if file in withdrawn:
            account.leave_out("excluded by data.speakers", "files", file.relative)
        if file.path in faults:
            continue
        info, digest, _ = scans[file.path]
        rows = (entries[file], table.about(speaker_of.get(file, "")))
        channel = next((row.channel for row in rows if row and row.channel is not None), None)
        # Without its word, so that a file in `no - Copy` is seen to be a copy.
        labelled = Track([Span(0, info.num_samples / SAMPLE_RATE, "word")], [], channel=channel)
        if file in withdrawn:
            name = speaker_of.get(file) or next(row.speaker for row in rows if row)
            gone = ("" if name in staying else name,)
            excluded.append(Recording(file, file, info, digest, (labelled,), (None,), None, gone))
        elif word_in[file.path] != NOISE and info.num_samples > LONGEST_CLIP:
            reason = f"longer than {LONGEST_CLIP // SAMPLE_RATE} s, so not one word"
            account.leave_out(reason, "files", file.relative)
        else:
            recordings.append(Recording(file, file, info, digest, (labelled,), (speaker_of[file],)))
    recordings = without_copies(recordings, account)
    spoken = [each for each in recordings if each.speakers[0]]
    spoken = without_repeats([*spoken, *excluded], account, lambda part: scans[part.path].timbre)
    spoken = [each for each in spoken if each.speakers[0]]
    require(spoken, f"{home} holds no clip of a spoken word. Check data.root.")
    others = [each for each in recordings if not each.speakers[0]]
    ordered = sorted([*spoken, *others], key=lambda r: (r.audio.name.casefold(), r.digest))
    utterances = [_utterance(each, word_in[each.audio.path]) for each in ordered]

    voices = some(each.speaker for each in utterances if each.speaker)
    account.notes.append(f"The speakers ({voices}) are taken from {how}.")
    account.note_resampling(each.info.rate for each in ordered)
    content = [
        (r.digest, u.speaker, u.channel, u.intervals)
        for r, u in zip(ordered, utterances, strict=True)
    ]
    corpus = Corpus(
        root=root,
        format="clips",
        phone_set="words",
        utterances=tuple(each for each in utterances if each.speaker),
        fingerprint=json_digest(content),
        left_out=account.left_out(),
        notes=tuple(account.notes),
        speaker_columns=speaker_columns(table, {each.speaker for each in utterances} - {""}),
        marks=marks_of([*spoken, *excluded]),
        speaker_table=(table.as_csv(), table.digest),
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
    flat = len({file.folders for file in files}) == 1
    require(
        flat or len(folders) > 1,
        f"{root} does not hold folders of clips. Give the folder that has one for each word, as "
        "in yes/ann_1.wav and no/ann_1.wav.",
    )
    shared = list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False)))
    best: dict[tuple[str, ...], File] = {}
    for file in sorted(files, key=lambda file: (AUDIO.index(file.kind), len(file.path.name))):
        below = file._replace(folders=file.folders[len(shared) :])
        if not (below.folders or flat):
            account.leave_out("not in a word's folder", "files", file.relative)
        elif best.setdefault(below.parts, below) is not below:
            account.leave_out("the same clip in another format", "files", file.relative)
    kept = sorted(best.values(), key=lambda file: file.name)
    return kept[0].path.parents[len(kept[0].folders)], kept


def _scan(files: list[File]) -> tuple[dict[Path, _Scan], dict[Path, str]]:
    """Give what is known of each good file, and the fault of each bad one.

    The files are opened only if one has changed, since each job of a sweep reads the folder.
    """

    def build(folder: Path) -> None:
        bad, found = BadFiles(skip=False), {}
        for index, file in enumerate(track(files, "Reading the clips")):
            with bad.checking(str(index)):
                info = audio_info(file.path)
                whole = [Span(0, info.num_samples / SAMPLE_RATE, "")]
                excerpt = Excerpt.of(file.path, None, whole)
                found[index] = info, digest_of(file.path), timbre(excerpt)
        write_json(folder / "clips.json", [found, bad.faults])

    states = hashlib.sha256()
    for file in files:
        state = file.path.stat()
        states.update(os.fsencode(file.path))
        states.update(repr((state.st_size, state.st_mtime_ns, state.st_ctime_ns)).encode())
    folder = cached_folder("clip-list", {"version": _VERSION, "files": states.hexdigest()}, build)
    found, faults = json.loads((folder / "clips.json").read_bytes())
    scans = {
        files[int(i)].path: _Scan(AudioInfo(*info), *rest) for i, (info, *rest) in found.items()
    }
    return scans, {files[int(index)].path: fault for index, fault in faults.items()}


def _utterance(recording: Recording, word: str) -> Utterance:
    file, length, (labelled,) = recording.audio, recording.info.num_samples, recording.tracks
    whole = Interval(0, length, word)
    speaker = recording.speakers[0] or ""
    return Utterance(file.name, speaker, file.path, length, (whole,), channel=labelled.channel)
