"""A segment in its context: a window of its recording's frames, and a marker of where it lies."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.features.framing import span_of_frames
from phonecnn.features.front_end import FrontEnd

MEAN_REACH = 15 * SAMPLE_RATE
_MARKER_UNIT = SAMPLE_RATE // 20
_MARKER_LIMIT = SAMPLE_RATE
_BLOCK = 8192

ANY_LENGTH = 2**62
"""The `longest` segment of a front end whose inputs are windows around segments."""


def count_hops(samples: Any, hop: int) -> Any:
    """Count the frames of a recording. Frame i is centred on the samples of its i-th hop."""
    return -(-samples // hop)


def frame_start(front_end: FrontEnd, frame: int) -> int:
    """Give the first sample that a frame sees, which is negative for the first few."""
    return frame * front_end.hop - (front_end.settings.window - front_end.hop) // 2


def recording_frames(front_end: FrontEnd, waveform: np.ndarray) -> Tensor:
    """Give a recording's frames, (frames, rows), each minus the mean of those within 15 s of it.

    That takes away most of the microphone and the room. For one sentence it is the
    recording's mean, while in a long recording it follows slow changes.
    """
    window, hop = front_end.settings.window, front_end.hop
    count, before = count_hops(len(waveform), hop), -frame_start(front_end, 0)
    after = span_of_frames(count, window, hop) - before - len(waveform)
    windows = pad(torch.from_numpy(front_end.levelled(waveform)), (before, after))
    windows = windows.unfold(0, window, hop)
    blocks = (block.to(front_end.window) for block in windows.split(_BLOCK))
    values = torch.cat([front_end.spectrogram(block)[..., 0].cpu() for block in blocks])
    sums = pad(values.cumsum(0, dtype=torch.float64), (0, 0, 1, 0))
    frame, reach = torch.arange(count), MEAN_REACH // hop
    first, last = (frame - reach).clamp(min=0), (frame + reach + 1).clamp(max=count)
    return values - ((sums[last] - sums[first]) / (last - first)[:, None]).float()


def window_frames(front_end: FrontEnd, spans: np.ndarray) -> np.ndarray:
    """Give the numbers (n, frames) of the frames around the middle of each span (n, 2)."""
    frames = front_end.shape[1]
    middle = spans.sum(1, keepdims=True) // (2 * front_end.hop)
    return middle + np.arange(frames) - frames // 2


def marked_windows(
    front_end: FrontEnd, values: Tensor, spans: np.ndarray, inside: np.ndarray
) -> Tensor:
    """Make items (n, 2, rows, frames) of the `values` (n, frames, rows) of their `window_frames`.

    Frames that are not `inside` the recording become 0, the local mean. The second channel is the
    share of each hop that the span covers, times log(1 + duration / 50 ms), which tells the
    duration of a span longer than the window too, up to 1 s.
    """
    starts = window_frames(front_end, spans) * front_end.hop
    covered = np.minimum(starts + front_end.hop, spans[:, 1:]) - np.maximum(starts, spans[:, :1])
    height = np.log1p(np.diff(spans).clip(max=_MARKER_LIMIT) / _MARKER_UNIT)
    per_frame = np.stack([inside, covered.clip(min=0) / front_end.hop * height], dtype=np.float32)
    kept, marker = torch.from_numpy(per_frame).to(values.device, non_blocking=True)[:, :, None]
    sound = values.mT * kept
    return torch.stack([sound, marker.expand_as(sound)], dim=1)


def cut_windows(front_end: FrontEnd, frames: Tensor, spans: np.ndarray) -> Tensor:
    """Give the items (n, 2, rows, frames) of spans (n, 2) from one recording's frames."""
    wanted = window_frames(front_end, spans)
    nearest = wanted.clip(0, len(frames) - 1)
    return marked_windows(front_end, frames[torch.from_numpy(nearest)], spans, nearest == wanted)
