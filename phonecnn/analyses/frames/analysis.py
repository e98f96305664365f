"""Frames for other tools, such as fastabx."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.frames.files import Export
from phonecnn.analyses.frames.report import frames_section
from phonecnn.layers.layer import Layer, layer_names
from phonecnn.layers.modes import analysing
from phonecnn.report.section import Section
from phonecnn.subject.subject import Subject


@dataclass(frozen=True)
class FrameFiles(Analysis[Export]):
    """`frames/<layer>/`, with a tensor for each recording and ZeroSpeech's item files."""

    name = "frames"
    title = "Frames"

    layers: Sequence[Any] | None = None

    @property
    def exports_the_corpus(self) -> bool:
        return True

    def unsupported(self, subject: Subject) -> str | None:
        if subject.encoder.has_frames:
            return None
        return "The model takes one segment at a time, so it has no frames of a whole recording."

    def check(self, subject: Subject) -> None:
        self._chosen(subject)

    def require_room(self, subject: Subject, folder: Path) -> None:
        with analysing(subject.encoder.network, subject.seed, "checks"):
            if not self.unsupported(subject):
                self.compute(subject).require_room(folder)

    def compute(self, subject: Subject) -> Export:
        return Export(subject, self._chosen(subject))

    def sections(self, result: Export, history: Rows = ()) -> list[Section]:
        return [frames_section(self.name, self.title, result)]

    def export(self, result: Export, folder: Path) -> None:
        result.write(folder)

    def _chosen(self, subject: Subject) -> list[Layer]:
        encoder = subject.encoder
        among = encoder.layers if self.layers is None else encoder.known
        return [among[name] for name in layer_names(self.layers, among)]
