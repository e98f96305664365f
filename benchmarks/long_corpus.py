"""How an analysis's time and memory grow from 75 minutes of speech to ten hours."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from benchmarks.processes import run_python
from benchmarks.timing import Row
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.corpus.synthetic import synthetic_corpus

_LAYERS, _UNITS = 13, 768
_SPEAKERS, _UTTERANCES, _PART = 100, 120, 8


class StandIn(nn.Module):
    """It has the layers, units and frames of wav2vec2-base, for next to none of its arithmetic."""

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Conv1d(1, _UNITS, 400, stride=320)
        self.layers = nn.Sequential(*(nn.LayerNorm(_UNITS) for _ in range(_LAYERS)))

    def forward(self, waveforms: Tensor) -> Tensor:
        return self.layers(torch.log1p(100 * self.filters(waveforms[:, None]).abs()).mT)


def long_corpus(given: Namespace, folder: Path) -> Iterator[Row]:
    """The first column is what the short corpus's time would be, were it to grow in proportion."""
    layers = ",".join(f"layers.{number}" for number in range(_LAYERS))
    command = ["analyze.py", f"+source._target_={__name__}.StandIn", f"layers=[{layers}]"]
    command += ["frame_rate=50", "trainer.accelerator=cpu", "data.speaker_pattern=^([^/]+)/"]
    pace = 0.0
    for utterances in (_UTTERANCES // _PART, _UTTERANCES):
        corpus = synthetic_corpus(_SPEAKERS, utterances)
        hours = sum(each.num_samples for each in corpus.utterances) / SAMPLE_RATE / 3600
        places = f"data.root={corpus.root}", f"output_dir={folder / str(utterances)}"
        done = run_python(*command, *places, cache=folder / "cache")
        pace = pace or done.seconds / hours
        note = f"{done.gigabytes:.1f} GB"
        yield Row(f"analysis of {hours:.1f} hours", pace * hours, done.seconds, note=note)
