"""Sounds as WAV files, and small pictures as images with a pixel for each cell."""

from io import BytesIO
from pathlib import Path
from urllib.parse import quote

import numpy as np
import soundfile
from matplotlib import colormaps
from matplotlib.image import imsave

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.report.section import Picture, Sound
from phonecnn.report.style import SIGNED_MAP

# By its name, a map would be copied and computed again for each picture.
_SIGNED, _GREY = colormaps[SIGNED_MAP], colormaps["gray_r"]


def sound_path(folder: Path, sound: Sound) -> Path:
    return folder / "audio" / f"{quote(sound.name, safe='')}.wav"


def write_sound(folder: Path, sound: Sound) -> None:
    path, wav = sound_path(folder, sound), BytesIO()
    soundfile.write(wav, np.clip(sound.samples, -1, 1), SAMPLE_RATE, "PCM_16", format="WAV")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(wav.getvalue())


def picture_png(picture: Picture) -> bytes:
    """Draw no axes, which would take a hundred times longer. The page labels the edges."""
    values, png = picture.values, BytesIO()
    if picture.signed:
        limit = float(np.abs(values).max()) or 1.0
        imsave(png, values, -limit, limit, _SIGNED, format="png", origin="lower")
    else:
        imsave(png, values, cmap=_GREY, format="png", origin="lower")
    return png.getvalue()


def spectrogram_jpeg(levels: np.ndarray) -> bytes:
    """Draw bytes (rows, frames). As a PNG, a long recording would be several times as large."""
    jpeg = BytesIO()
    imsave(jpeg, levels, 0, 255, _GREY, format="jpeg", origin="lower")
    return jpeg.getvalue()
