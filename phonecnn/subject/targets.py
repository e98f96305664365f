"""What a probe is asked to tell about each token."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from phonecnn.corpus.formats import FORMATS
from phonecnn.corpus.reading import read_corpus
from phonecnn.corpus.records import Corpus
from phonecnn.data.tokens import Tokens, labels_at
from phonecnn.errors import UserError, require
from phonecnn.phonetics.folding import SILENCE
from phonecnn.stats.probes import Target

FEATURES = ("manner", "place", "voicing", "height", "backness")
MOST_CLASSES = 500
_READING = ("labels", "format", "speaker_pattern", "speakers", "keep_sa", "skip_bad")


def find_target(name: str, tokens: Tokens, corpus: Corpus, reading: Mapping[str, Any]) -> Target:
    """Give "phone", a phonetic feature, a column of the speaker table, or else a tier.

    `reading` holds the `data.*` options with which the corpus was read.
    """
    if name == "phone":
        return Target(name, tokens.classes.scored, tokens.phone)
    columns = sorted({column for each in corpus.speaker_columns.values() for column in each})
    if name in FEATURES:
        # All vowels are voiced, so with them that probe would only find the vowels.
        kind = "vowel" if name in ("height", "backness") else "consonant"
        phones = [tokens.classes.phones[label] for label in tokens.classes.labels]
        known = [getattr(each, name) if each and each.kind == kind else None for each in phones]
        return _target(name, [known[label] for label in tokens.label])
    if name in columns:
        table = corpus.speaker_columns
        return _target(name, [table.get(each, {}).get(name) for each in tokens.speaker])
    choices = ", ".join(["phone", *FEATURES, *columns])
    unknown = f"The probe target {name!r} is not one of {choices}, nor a tier of every TextGrid."
    has_tiers = corpus.format in FORMATS and FORMATS[corpus.format].has_tiers
    require(has_tiers, f"{unknown} Choose one of those.")
    options = {key: reading[key] for key in _READING if key in reading}
    try:
        tier = read_corpus(corpus.root, tier=name, phone_set="other", of_phones=False, **options)
    except UserError as error:
        reason = str(error).partition(" Name the phone tier")[0]
        raise UserError(f"{unknown} {reason}") from None
    intervals = {each.id: each.intervals for each in tier.utterances}
    values = [
        None if label == SILENCE else label
        for utterance, own in tokens.by_utterance()
        for label in labels_at(intervals.get(utterance.id, ()), tokens.spans[own])
    ]
    return _target(name, values)


def _target(name: str, values: Sequence[str | None]) -> Target:
    classes = sorted({value for value in values if value})
    require(
        len(classes) <= MOST_CLASSES,
        f"The probe target {name!r} has {len(classes):,} classes, and the limit is {MOST_CLASSES}. "
        "Choose one with fewer.",
    )
    index: dict[str | None, int] = {value: number for number, value in enumerate(classes)}
    return Target(name, classes, np.array([index.get(value, -1) for value in values]))
