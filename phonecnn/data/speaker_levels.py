"""The level at which each speaker of a corpus was recorded."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from phonecnn.corpus.keywords.names import SILENCE as SILENT_CLIP
from phonecnn.corpus.level import Level, utterance_level
from phonecnn.corpus.records import Corpus, Utterance
from phonecnn.phonetics.folding import SILENCE
from phonecnn.store.atomic import write_json
from phonecnn.store.cache import cached_folder

_VERSION = 3
_RECORDINGS = 16


def speaker_levels(corpus: Corpus) -> dict[str, Level]:
    """Give the median size of offset and RMS over a few recordings of each speaker who is heard."""
    spoken: dict[str, list[Utterance]] = defaultdict(list)
    for each in corpus.utterances:
        if any(interval.label not in (SILENCE, SILENT_CLIP) for interval in each.intervals):
            spoken[each.speaker].append(each)
    chosen = {name: own[:: -(-len(own) // _RECORDINGS)] for name, own in spoken.items()}

    def build(folder: Path) -> None:
        medians = {}
        for speaker, own in chosen.items():
            levels = [utterance_level(each) for each in own]
            if heard := [level for level in levels if level.rms]:
                medians[speaker] = np.median(np.abs(heard), axis=0).tolist()
        write_json(folder / "levels.json", medians)

    names = [each.id for own in chosen.values() for each in own]
    key = {"version": _VERSION, "corpus": corpus.fingerprint, "recordings": names}
    saved = json.loads((cached_folder("levels", key, build) / "levels.json").read_bytes())
    return {speaker: Level(*level) for speaker, level in saved.items()}
