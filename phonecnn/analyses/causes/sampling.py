"""The tokens on which an edited model is scored."""

import numpy as np

from phonecnn.stats.intervals import FEWEST_SPEAKERS
from phonecnn.subject.subject import Subject


def first_of_each(subject: Subject, among: np.ndarray, most: int) -> np.ndarray:
    """Take tokens that follow each other, since each piece of audio costs a pass per edit."""
    if len(among) <= most:
        return among
    speaker = subject.token_arrays.speaker[among]
    if not subject.encoder.costly:
        names = np.unique(speaker)
        share = -(-most // len(names))
        return np.sort(np.concatenate([among[speaker == x][:share] for x in names]))
    turns: dict[str, int] = {}
    runs, longest = [], most // (FEWEST_SPEAKERS + 1)
    for utterance, own in subject.token_arrays.by_utterance(among):
        for run in np.array_split(own, -(-len(own) // longest)):
            turns[utterance.speaker] = turns.get(utterance.speaker, 0) + 1
            runs.append((turns[utterance.speaker], run))
    ordered = [run for _, run in sorted(runs, key=lambda each: each[0])]
    return np.sort(np.concatenate(ordered)[:most])


def per_phone(
    phone: np.ndarray, among: np.ndarray, most: int, random: np.random.Generator
) -> np.ndarray:
    """Draw up to `most` tokens of each phone from those marked in `among`."""
    order = random.permutation(np.flatnonzero(among))
    return np.sort(np.concatenate([order[phone[order] == x][:most] for x in np.unique(phone)]))
