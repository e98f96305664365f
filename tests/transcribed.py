"""Recordings with transcripts and no labels, from the synthesiser."""

from functools import cache

import soundfile

from phonecnn.corpus.synthesis.sounds import WORDS
from phonecnn.corpus.synthesis.speaking import speak
from phonecnn.corpus.synthesis.voices import make_voice


@cache
def spoken(text, voice=0):
    phones = [phone for word in text.split() for phone in WORDS[word]]
    return speak(["sil", *phones, "sil"], make_voice(voice, 0), seed=voice)


def record(path, text, voice=0, transcript=".txt"):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, spoken(text, voice).wave, 16000, subtype="PCM_16")
    if transcript:
        path.with_suffix(transcript).write_text(text)
    return path


def snapshot(folder, pattern="*"):
    files = (path for path in folder.rglob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
