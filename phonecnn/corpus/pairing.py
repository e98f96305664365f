"""Which label file belongs to which recording."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from phonecnn.corpus.files import AUDIO, File
from phonecnn.errors import require

_PHONE_SUFFIX = re.compile(r"[._-]phones?$", re.IGNORECASE)


class Pair(NamedTuple):
    audio: File
    labels: File


def one_per_recording(audio: list[File]) -> tuple[list[File], list[File]]:
    """Keep one file where a folder has a recording in several formats. Give the others too."""
    kept, spare = [], []
    for files in _group(audio, lambda file: file.parts).values():
        # Of SA1.WAV and SA1.WAV.wav, the second was converted because the first would not open.
        files.sort(key=lambda file: (AUDIO.index(file.kind), -len(file.relative)))
        kept.append(files[0])
        spare += files[1:]
    return kept, spare


def pair_files(audio: list[File], labels: list[File]) -> list[Pair]:
    """Pair files of one stem: first within a folder, then across parallel trees.

    Across trees, folder names that only one side has (`wav`, `lab`) are ignored, and the others
    must agree. Case matters only where it tells two files apart.
    """
    audio_stems = Counter(file.stem.casefold() for file in audio)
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


def _only_pair(audio: list[File], labels: list[File]) -> Pair:
    require(
        len(labels) == 1,
        f"{labels[0].path} and {labels[-1].path} could both be the labels of {audio[0].path}. "
        "Remove one, or point data.labels at the labels to use.",
    )
    require(
        len(audio) == 1,
        f"{audio[0].path} and {audio[-1].path} could both be the audio of {labels[0].path}. Point "
        "data.root at the audio to use, and data.labels at a tree with the same folders.",
    )
    return Pair(audio[0], labels[0])


def _folder_names(files: list[File]) -> set[str]:
    return {name.casefold() for file in files for name in file.folders}


def _group(files: Iterable[File], key: Callable[[File], Hashable]) -> dict[Hashable, list[File]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return dict(groups)
