"""The settings of a front end, as `features=` gives them."""

from dataclasses import dataclass

from phonecnn.corpus.level import LEVELS
from phonecnn.errors import require, require_choice, require_count, require_number


@dataclass(frozen=True)
class FeatureSettings:
    """How a waveform becomes a spectrogram. `window`, `n_fft` and `hop` are in samples.

    A `hop` of None is fitted to the training segments. `compression` is "log1p" for
    log(1 + gain x magnitude), "log" for log(power + 1e-6), or "linear" for the magnitude.
    A `level` of "relative" first takes away each recording's gain and offset.
    """

    kind: str = "stft"
    window: int = 256
    n_fft: int = 400
    hop: int | None = None
    bands: int | None = None
    coefficients: int | None = None
    compression: str = "log1p"
    gain: float = 100.0
    level: str = "relative"

    def __post_init__(self) -> None:
        require_choice("features.kind", self.kind, ("stft", "mel", "gammatone", "mfcc"))
        require_choice("features.compression", self.compression, ("log1p", "log", "linear"))
        require_choice("features.level", self.level, LEVELS)
        require_count("features.window", self.window, least=2)
        require_count("features.n_fft", self.n_fft, least=self.window)
        require_number("features.gain", self.gain, least=1e-9)
        if self.hop is not None:
            require_count("features.hop", self.hop)
        if self.kind != "stft":
            require_count("features.bands", self.bands, least=2)
        if self.kind == "mfcc":
            require_count("features.coefficients", self.coefficients)
            require(
                (self.coefficients or 0) <= (self.bands or 0),
                "features.coefficients is larger than features.bands. Lower it.",
            )
