"""Tiny corpora, written with none of the code that reads them."""

import zlib

import numpy as np
import soundfile

PHONES = [(0.0, 0.1, "sil"), (0.1, 0.25, "S"), (0.25, 0.4, "IY1")]
EXPECTED = ((0, 1600, "sil"), (1600, 4000, "s"), (4000, 6400, "iy"))


def write_audio(path, seconds=0.5, rate=16000, channels=1, seed=None, **options):
    """Write noise, which differs from file to file unless `seed` is given."""
    path.parent.mkdir(parents=True, exist_ok=True)
    seed = zlib.crc32(ascii(path.parts[-3:]).encode()) if seed is None else seed
    wave = np.random.default_rng(seed).uniform(-0.5, 0.5, (round(seconds * rate), channels))
    with path.open("wb") as file:
        options.setdefault("format", path.suffix[1:].upper())
        soundfile.write(file, wave, rate, **options)
    return path


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def textgrid(tiers, long=True, end=0.5):
    """`tiers` is a list of (name, rows); a row is (start, end, label) or (time, mark)."""

    def field(name, value):
        value = '"' + value.replace('"', '""') + '"' if isinstance(value, str) else repr(value)
        return f"    {name} = {value} " if long else value

    span = [field("xmin", 0), field("xmax", end)]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span]
    lines += ["tiers? <exists>" if long else "<exists>", field("size", len(tiers))]
    lines += ["item []:"] * long
    for index, (name, rows) in enumerate(tiers, 1):
        points = bool(rows) and len(rows[0]) == 2
        kind, keys = ("points", "number mark") if points else ("intervals", "xmin xmax text")
        lines += [f"item [{index}]:"] * long
        lines += [field("class", "TextTier" if points else "IntervalTier"), field("name", name)]
        lines += [*span, field(f"{kind}: size", len(rows))]
        for position, row in enumerate(rows, 1):
            lines += [f"{kind} [{position}]:"] * long
            lines += map(field, keys.split(), row)
    return "\n".join(lines) + "\n"


def phn(rows=PHONES, rate=16000):
    return "".join(f"{round(a * rate)} {round(b * rate)} {label}\n" for a, b, label in rows)


def htk(rows=PHONES):
    return phn(rows, 10**7)


def festival(rows=PHONES):
    return "separator ;\nnfields 1\n#\n" + "".join(f" {b!r} 125 {label}\n" for _, b, label in rows)


def ctm(name, rows=PHONES, channel="1"):
    return "".join(f"{name} {channel} {a:.7f} {b - a:.7f} {label}\n" for a, b, label in rows)


def write_utterances(root, *names, tiers=(("phones", PHONES),), **audio):
    """Write a WAV file and a TextGrid for each relative name."""
    for name in names:
        write_audio(root / f"{name}.wav", **audio)
        write(root / f"{name}.TextGrid", textgrid(tiers))
    return root


def left_out(corpus):
    return {entry.reason: entry.count for entry in corpus.left_out}


def content(corpus):
    return [(u.id, u.speaker, u.num_samples, u.intervals, u.words) for u in corpus.utterances]


def heard(corpus):
    """Give each utterance's speaker, phones and words, with times in seconds."""

    def seconds(intervals):
        return [(start / 16000, end / 16000, label) for start, end, label in intervals]

    return [(u.speaker, seconds(u.intervals), seconds(u.words)) for u in corpus.utterances]


def see(start=0.0):
    """`PHONES` as `heard` gives them, from `start` on."""
    return [(round(a / 16000 + start, 6), round(b / 16000 + start, 6), x) for a, b, x in EXPECTED]
