"""Whether a target has enough tokens and speakers for a probe."""

import numpy as np

from phonecnn.counts import counted
from phonecnn.stats.folds import Folds
from phonecnn.stats.intervals import FEWEST_SPEAKERS
from phonecnn.stats.target import Target

FEWEST_FITTED, FEWEST_SCORED = 50, 10


def shortage(target: Target, folds: Folds) -> str | None:
    """Say why a target cannot be probed and scored, if it cannot in the poorest round."""
    folds, name = target.folds or folds, target.name
    scored = target.applies & folds.scored
    fitting = [target.applies & (folds.group != each.scored) for each in folds.rounds]
    fitted = min(int(each.sum()) for each in fitting)
    kinds = min(len(np.unique(target.label[each])) for each in fitting)
    if name == "speaker" and kinds < 2:
        return (
            "A probe of 'speaker' is scored on recordings that it was not fitted to, so it needs "
            "two speakers with two recordings or more. For a model that phonecnn trained, they "
            "must be among the held-out speakers. Raise data.max_utterances, or leave it out."
        )
    if name != "phone" and len(np.unique(target.label[target.applies])) < 2:
        what = "has one value throughout" if target.applies.any() else "applies to no token"
        return f"The probe target {name!r} {what} in this corpus. Leave it out."
    if fitted >= FEWEST_FITTED and kinds < 2 and target.owner is not None:
        return (
            f"All the speakers who fit a probe of {name!r} have the same value. Each value needs "
            "a speaker to fit it, and another to score it."
        )
    if fitted < FEWEST_FITTED or kinds < 2 or scored.sum() < FEWEST_SCORED:
        return (
            f"There are too few items for a probe of {name!r}: {fitted} of "
            f"{counted(kinds, 'kind')} to fit it, and {scored.sum()} to score it. It needs "
            f"{FEWEST_FITTED} of two kinds, and {FEWEST_SCORED}. Raise data.max_utterances, or "
            "give a larger corpus."
        )
    if name == "phone":
        return None
    more_speakers = "Name other data.test_speakers, or score all speakers with probes.folds=5."
    if len(np.unique(target.label[scored])) < 2:
        return (
            f"All the scored tokens have the same {name!r}, so a score would say nothing. "
            f"{more_speakers}"
        )
    if target.numeric:
        speakers = np.inf if target.owner is None else len(np.unique(target.owner[scored]))
        if speakers < FEWEST_SPEAKERS:
            return (
                f"{name!r} has one value for each speaker, and {speakers} of those are scored. Its "
                f"R² needs {FEWEST_SPEAKERS}. {more_speakers}"
            )
        return None
    known = sum(np.isin(target.label[scored & ~own], target.label[own]).sum() for own in fitting)
    if 2 * known < scored.sum():
        return (
            f"{1 - known / scored.sum():.0%} of the scored tokens have a class of {name!r} that no "
            "fitting speaker has, and that no probe could give. Use broader classes, or write "
            "amounts as plain numbers."
        )
    return None
