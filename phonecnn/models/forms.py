"""What a classifier's input is: a segment alone, a segment in its context, or a clip."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from phonecnn.corpus.keywords.fitting import FULL_SCALE
from phonecnn.data.classes import Classes
from phonecnn.data.clips import stored_clip
from phonecnn.features.context import (
    ANY_LENGTH,
    cut_windows,
    frame_start,
    recording_frames,
    window_frames,
)
from phonecnn.features.framing import centre_offset
from phonecnn.features.front_end import FrontEnd

_CLIPS_IN_THE_CACHE = 10


class Form:
    """A segment, centred in zeros, as `SegmentData` stores it. The other forms build on this."""

    name = "segments"
    channels = 1
    has_context = False

    def __init__(self, front_end: FrontEnd) -> None:
        self.front_end = front_end

    def inputs(self, stored: Tensor) -> Tensor:
        """Make the network's input, (n, channels, rows, frames), of stored items."""
        return self.front_end.normalise(stored)

    def stored(self, waveform: np.ndarray, spans: np.ndarray) -> Tensor:
        """Give spans (n, 2) of a `levelled` recording as the data module would store them."""
        return self.front_end.segments(waveform, spans)

    def cutter(self, waveform: np.ndarray, spans: np.ndarray) -> Callable[[np.ndarray], Tensor]:
        """Prepare a recording once, and give a function for what is `stored` of some spans."""
        return partial(self.stored, self.front_end.levelled(waveform, spans))

    def locate(self, start: int, end: int) -> tuple[int, int, int]:
        """Say where the input made of a recording's span lies, in samples of that recording.

        Gives the input's first sample, which may be negative, then the start and end of the audio
        that the input really holds.
        """
        return start - centre_offset(end - start, self.front_end.length), start, end

    def own_frames(self, inputs: Tensor) -> Tensor | None:
        """Mark the frames (n, frames) that are the item's own, if an input also holds context."""
        return None


class InContext(Form):
    """A window of the recording, with a second channel that marks the segment's own frames."""

    name = "context"
    channels = 2
    has_context = True

    def inputs(self, stored: Tensor) -> Tensor:
        """Leave out the third channel of a training item, which has its frames' labels."""
        return torch.cat([self.front_end.normalise(stored[:, 0]), stored[:, 1:2]], dim=1)

    def stored(self, waveform: np.ndarray, spans: np.ndarray) -> Tensor:
        return cut_windows(self.front_end, recording_frames(self.front_end, waveform), spans)

    def cutter(self, waveform: np.ndarray, spans: np.ndarray) -> Callable[[np.ndarray], Tensor]:
        return partial(cut_windows, self.front_end, recording_frames(self.front_end, waveform))

    def locate(self, start: int, end: int) -> tuple[int, int, int]:
        """Give the whole window, which may pass either end of the recording."""
        frames = window_frames(self.front_end, np.array([[start, end]]))
        first = frame_start(self.front_end, int(frames[0, 0]))
        return first, first, first + self.front_end.length

    def own_frames(self, inputs: Tensor) -> Tensor:
        marker = inputs[:, 1, 0]
        return marker >= marker.amax(1, keepdim=True) / 2


class Clip(Form):
    """A second of audio, stored as (n, samples) on the scale of 16-bit samples."""

    name = "clips"

    def inputs(self, stored: Tensor) -> Tensor:
        if not len(stored):  # A rank may have none of an epoch's last batch, and the FFT refuses.
            return self.front_end.mean.new_zeros(0, 1, *self.front_end.shape)
        chunks = stored.split(_CLIPS_IN_THE_CACHE if stored.is_cpu else len(stored))
        # Powers span more than half precision can hold.
        with torch.autocast(stored.device.type, enabled=False):
            return torch.cat([self.front_end(chunk / FULL_SCALE) for chunk in chunks])

    def stored(self, waveform: np.ndarray, spans: np.ndarray) -> Tensor:
        level = self.front_end.settings.level
        rows = [stored_clip(waveform[start:end], level)[0] for start, end in spans.tolist()]
        return torch.from_numpy(np.concatenate(rows))


FORMS = {form.name: form for form in (Form, InContext, Clip)}


def form_of(front_end: FrontEnd, classes: Classes) -> type[Form]:
    """Tell the form of the data module that made this front end and these classes."""
    if classes.phone_set == "words":
        return Clip
    return InContext if front_end.longest == ANY_LENGTH else Form
