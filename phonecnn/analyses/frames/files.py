"""What an export holds, and the writing of it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from phonecnn.analyses.frames.items import HEADER, KINDS, Item, item_lines, items_of
from phonecnn.analyses.frames.names import file_names, recording_names
from phonecnn.corpus.level import read_levelled
from phonecnn.corpus.records import Utterance
from phonecnn.errors import require
from phonecnn.layers.layer import Layer
from phonecnn.layers.timing import Timing
from phonecnn.phonetics.folding import SILENCE
from phonecnn.progress import track
from phonecnn.store.own_files import OwnFiles
from phonecnn.subject.subject import Subject

FOLDER = "frames"


class Place(NamedTuple):
    """A layer, with the folder of its files within the run's."""

    layer: Layer
    folder: str
    timing: Timing
    units: int


@dataclass(frozen=True)
class Export:
    """Some of a subject's layers on all its recordings. Nothing is computed until `write`."""

    subject: Subject
    layers: list[Layer]

    @cached_property
    def recordings(self) -> dict[str, Utterance]:
        """Give them by the name of their files."""
        utterances = [utterance for utterance, _ in self.subject.token_arrays.by_utterance()]
        return dict(zip(recording_names(utterances), utterances, strict=True))

    @cached_property
    def places(self) -> list[Place]:
        """Measure the layers' units on a second of audio."""
        first = next(iter(self.recordings.values()))
        pieces = self._pieces(first, end=self.subject.encoder.sample_rate)
        units = {name: frames.shape[1] for piece in pieces for name, frames in piece.items()}
        folders = file_names([layer.name for layer in self.layers])
        return [
            Place(layer, f"{FOLDER}/{folder}", layer.timing, units[layer.name])
            for layer, folder in zip(self.layers, folders, strict=True)
            if layer.timing
        ]

    @cached_property
    def speakers(self) -> set[str]:
        """Give those who have items. A model that we trained has heard all but the scored ones."""
        tokens, trained = self.subject.token_arrays, self.subject.encoder.model is not None
        return set(
            tokens.speaker[tokens.split == self.subject.split] if trained else tokens.speaker
        )

    def items(self, utterance: Utterance, kind: str) -> list[Item]:
        if utterance.speaker not in self.speakers:
            return []
        return items_of(utterance.intervals, self._pauses, kind)

    def size(self, place: Place) -> int:
        """Count the bytes of a layer's frames, or a few more."""
        samples = np.array([each.num_samples for each in self.recordings.values()])
        return 4 * place.units * int(place.timing.frames_in(samples).sum())

    def require_room(self, output: Path) -> None:
        """A recording's frames lie on the disk twice while they are written."""
        samples = [each.num_samples for each in self.recordings.values()]
        needed = sum(map(self.size, self.places)) * (1 + max(samples) / sum(samples))
        freed = sum(path.stat().st_size for path in OwnFiles(output).listed(FOLDER))
        free = shutil.disk_usage(output).free + freed
        require(
            needed < free,
            f"The frames need {needed / 1e9:.1f} GB, and {output} has {free / 1e9:.1f}. Name fewer "
            "layers in analyses.frames.layers, lower data.max_utterances, or give another "
            "output_dir.",
        )

    def write(self, output: Path) -> None:
        """Replace any earlier export. The item files come last, so half an export has none."""
        output.mkdir(parents=True, exist_ok=True)
        files = OwnFiles(output)
        earlier = files.listed(FOLDER)
        files.require_unchanged(earlier)
        self.require_room(output)
        for path in earlier:
            files.remove(path)
        for folder in {path.parent for path in earlier}:
            with suppress(OSError):  # It holds something else.
                folder.rmdir()
        counts = {
            name: self._write_frames(name, files)
            for name in track(self.recordings, f"Writing the frames of {self.subject.encoder.name}")
        }
        for place in self.places:
            for kind in KINDS:
                self._write_items(place, kind, counts, files)

    @cached_property
    def _pauses(self) -> set[str]:
        phones = self.subject.token_arrays.classes.phones
        return {SILENCE, *(label for label, x in phones.items() if x and x.kind == "neither")}

    @torch.no_grad()
    def _pieces(self, utterance: Utterance, end: int | None = None) -> Iterator[dict[str, Tensor]]:
        encoder = self.subject.encoder
        waveform = read_levelled(utterance, encoder.level, end=end, rate=encoder.sample_rate)
        yield from encoder.recording_pieces(waveform, self.layers, encoder.sample_rate)

    def _write_frames(self, name: str, files: OwnFiles) -> dict[str, int]:
        """Write a recording, and count each layer's frames. They gather on the disk."""
        encoder, counts = self.subject.encoder, {}
        with ExitStack() as stack:
            gathered = {
                layer.name: stack.enter_context(tempfile.TemporaryFile(dir=files.folder))
                for layer in self.layers
            }
            for piece in self._pieces(self.recordings[name]):
                for layer, frames in piece.items():
                    require(
                        frames.isfinite().all(),
                        f"The layer {layer!r} of {encoder.name} is not finite.",
                    )
                    gathered[layer].write(frames.float().cpu().contiguous().numpy().data)
            for place in self.places:
                raw = gathered[place.layer.name]
                raw.flush()
                whole = torch.from_numpy(np.memmap(raw, np.float32, "c")).view(-1, place.units)
                path = files.folder / place.folder / f"{name}.pt"
                with files.writing(path) as partial, partial.open("wb") as file:
                    torch.save(whole, file)
                counts[place.layer.name] = len(whole)
        return counts

    def _write_items(
        self, place: Place, kind: str, counts: dict[str, dict[str, int]], files: OwnFiles
    ) -> None:
        path = files.folder / place.folder / f"{kind}.item"
        with (
            files.writing(path) as partial,
            partial.open("w", encoding="utf-8", newline="") as file,
        ):
            file.write(HEADER)
            for name, utterance in self.recordings.items():
                items, frames = self.items(utterance, kind), counts[name][place.layer.name]
                file.writelines(item_lines(items, name, utterance.speaker, place.timing, frames))
