"""Which label file belongs to which recording."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import NamedTuple

from phonecnn.corpus.files import AUDIO, File, clean_name, path_parts
from phonecnn.corpus.speaker_table import loose_name
from phonecnn.errors import UserError

_PHONE_SUFFIX = re.compile(r"[._-]phones?$", re.IGNORECASE)


class Pair(NamedTuple):
    audio: File
    labels: File


def one_per_recording(files: list[File]) -> tuple[list[File], list[File]]:
    """Give one audio file for each recording, and those that have it in a further format."""
    audio = [file for file in files if file.kind in AUDIO]
    kept, spare = [], []
    for versions in _group(audio, lambda file: file.parts).values():
        # Of SA1.WAV and SA1.WAV.wav, the second was converted because the first would not open.
        versions.sort(key=lambda file: (AUDIO.index(file.kind), -len(file.relative)))
        kept.append(versions[0])
        spare += versions[1:]
    return kept, spare


def pair_files(audio: list[File], labels: list[File]) -> list[Pair]:
    """Pair files of one stem: first within a folder, then across parallel trees.

    Across trees, folder names that only one side has (`wav`, `lab`) are ignored, and the others
    must agree. Case matters only where it tells two files apart.
    """
    audio_stems = Counter(file.stem.casefold() for file in audio)
    if any(file.recording for file in labels):
        labels = _located(audio, labels, audio_stems)
    labels = [
        file
        if file.stem.casefold() in audio_stems
        else file._replace(stem=_PHONE_SUFFIX.sub("", file.stem))
        for file in labels
    ]
    label_stems = Counter(file.stem.casefold() for file in labels)
    audio = [file for file in audio if file.stem.casefold() in label_stems]
    labels = [file for file in labels if file.stem.casefold() in audio_stems]
    shared = _folder_names(audio) & _folder_names(labels)

    def place(file: File) -> tuple[str, ...]:
        return tuple(name for name in map(str.casefold, file.folders) if name in shared)

    keys: list[Callable[[File], Hashable]] = [
        lambda file: file.parts,
        lambda file: file.name.casefold(),
        lambda file: (place(file), file.stem),
        lambda file: (place(file), file.stem.casefold()),
    ]
    matches = []
    for key in keys:
        waiting, candidates = _group(audio, key), _group(labels, key)
        for match in [match for match in waiting if match in candidates]:
            matches.append((waiting.pop(match), candidates.pop(match)))
        audio = [file for files in waiting.values() for file in files]
        labels = [file for files in candidates.values() for file in files]

    # With no labels for Ann and no audio for Bob, `ann/1.wav` and `bob/1.lab` would look like
    # parallel trees. They share fewer folders than true pairs do.
    depths = Counter(len(place(sounds[0])) for sounds, _ in matches)
    usual = max(depths, key=lambda depth: (depths[depth], depth), default=0)

    def plausible(sound: File, label: File) -> bool:
        stem = sound.stem.casefold()
        unique = audio_stems[stem] == label_stems[stem] == 1
        return (
            unique or len(place(sound)) >= usual or sound.name.casefold() == label.name.casefold()
        )

    return [_only_pair(*match) for match in matches if plausible(match[0][0], match[1][0])]


def _located(audio: list[File], labels: list[File], stems: Collection[str]) -> list[File]:
    """Give labels that name their recording by a path the folders and the stem of that recording.

    The path may start anywhere: at the label file, at the root, or on another machine.
    """
    ending_in = defaultdict(list)
    for file in audio:
        whole = _loose(clean_name(str(file.path.absolute())))
        for start in range(len(whole)):
            ending_in[whole[start:]].append(file)
    below = _group(audio, lambda file: _loose(file.name))
    moved: list[File] = []
    located, root_seen = [], False
    for file in labels:
        parts = _loose(file.recording)
        if not file.recording or (len(parts) == 1 and file.stem.casefold() in stems):
            located.append(file)
            continue
        from_file = _loose(clean_name(os.path.normpath(file.path.parent / file.recording)))
        endings = [from_file, *(parts[start:] for start in range(len(parts)))]
        ending = next((ending for ending in endings if ending in ending_in), ())
        sounds = below.get(ending) or ending_in.get(ending, [])
        if len(sounds) != 1 or len(ending) < min(len(parts), len(sounds[0].parts)):
            located.append(file)
            continue
        below_root = len(sounds[0].parts)
        root_seen |= ending != from_file and len(ending) > below_root
        elsewhere = len(parts) > len(ending) == below_root
        placed = file._replace(folders=sounds[0].folders, stem=sounds[0].stem)
        (moved if elsewhere else located).append(placed)
    # Where some paths lead through the root's own name, those through another are its neighbours'.
    return located if root_seen else located + moved


def _loose(path: str) -> tuple[str, ...]:
    return tuple(map(loose_name, path_parts(path)))


def _only_pair(audio: list[File], labels: list[File]) -> Pair:
    if len(labels) > 1:
        first, last = labels[0], labels[-1]
        raise UserError(
            f"{_described(first)} and {_described(last)} could both be the labels of "
            f"{audio[0].path}. {_choice(first, last)}"
        )
    if len(audio) > 1:
        advice = (
            "Point data.root at the audio to use, and data.labels at a tree with the same folders."
        )
        if labels[0].recording:
            advice = f"Name the recording with its folders, as in {audio[0].relative}."
        raise UserError(
            f"{audio[0].path} and {audio[-1].path} could both be the audio of "
            f"{_described(labels[0])}. {advice}"
        )
    return Pair(audio[0], labels[0])


def _described(file: File) -> str:
    return f"{file.path} ({file.recording})" if file.recording else str(file.path)


def _choice(first: File, second: File) -> str:
    """Where each speaker has both sets of labels, spell out the patterns that choose one."""
    one, other, depth = first.path.parent, second.path.parent, len(first.folders) - 1
    if first.recording or depth < 1 or one == other or one.parent != other.parent:
        return "Remove one, or point data.labels at the labels to use."
    above = one.parents[depth].joinpath(*["*"] * depth)
    return f"Choose with 'data.labels={above / one.name}' or 'data.labels={above / other.name}'."


def _folder_names(files: list[File]) -> set[str]:
    return {name.casefold() for file in files for name in file.folders}


def _group(files: Iterable[File], key: Callable[[File], Hashable]) -> dict[Hashable, list[File]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return dict(groups)
