"""Recordings whose loudness follows their labels, and compressed copies of them."""

import av
import numpy as np
import soundfile

_RMS = {"sil": 0.0005, "s": 0.015, "t": 0.01, "m": 0.05, "aa": 0.12, "iy": 0.08}


def sentence(seed, phones=60):
    """Give noise at each phone's usual level, and its (start, end, label) rows in seconds."""
    rng = np.random.default_rng(seed)
    labels = ["sil", *rng.choice(list(_RMS), phones - 2).tolist(), "sil"]
    lengths = 480 * rng.integers(2, 6, phones)
    ends = np.cumsum(lengths)
    wave = rng.normal(size=ends[-1]) * np.repeat([_RMS[label] for label in labels], lengths)
    times = zip((ends - lengths).tolist(), ends.tolist(), labels, strict=True)
    return wave.astype(np.float32), [(a / 16000, b / 16000, label) for a, b, label in times]


def save(path, wave, rate=16000):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, wave, rate, subtype="FLOAT")
    return path


def compress(path, wave, rate=16000, header=True, variable=False):
    """Write an MP3, with or without its Xing header, or an m4a."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mp3 = path.suffix == ".mp3"
    options = {"write_xing": str(int(header))} if mp3 else {}
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("libmp3lame" if mp3 else "aac", rate=rate, layout="mono")
        if variable:
            stream.codec_context.qscale = True
        frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts = rate, 0
        for packet in (*stream.encode(frame), *stream.encode(None)):
            container.mux(packet)
    return path
