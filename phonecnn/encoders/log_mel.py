"""Log-mel features in the place of a model, as the control for what the input gives away."""

from collections import OrderedDict

from torch import Tensor, nn

from phonecnn.encoders.sequence import Chunking, SequenceEncoder
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from phonecnn.layers.layer import Layer
from phonecnn.layers.timing import Timing

LOG_MEL = "log-mel"
_WINDOW, _HOP = 400, 160


class _Spectrogram(FrontEnd):
    def forward(self, waveforms: Tensor) -> Tensor:
        return self.spectrogram(waveforms)


def log_mel_encoder() -> SequenceEncoder:
    """Give 64 bands in windows of 25 ms, every 10 ms."""
    settings = FeatureSettings("mel", _WINDOW, 512, _HOP, bands=64, compression="log")
    network = nn.Sequential(OrderedDict(bands=_Spectrogram(settings, _WINDOW))).eval()
    layer = Layer(LOG_MEL, "bands", shape=(64,), time_axis=2, timing=Timing(_WINDOW / 2, _HOP))
    encoder = SequenceEncoder(network, [layer], "the log-mel control", Chunking())
    encoder.costly = False
    return encoder
