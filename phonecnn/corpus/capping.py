"""A corpus cut down to a number of utterances, evenly over its speakers."""

from collections import Counter
from dataclasses import replace

from phonecnn.corpus.records import Corpus, Splits, json_digest
from phonecnn.errors import require_count
from phonecnn.seeding import derive_seed


def cap_utterances(corpus: Corpus, splits: Splits, most: int | None) -> tuple[Corpus, Splits]:
    """Take one utterance of each speaker in turn, by a draw that depends on the names alone.

    With fewer utterances than speakers, each split keeps its share of them.
    """
    if most is None:
        return corpus, splits
    require_count("data.max_utterances", most, least=3)
    if most >= len(corpus.utterances):
        return corpus, splits
    place = {
        speaker: index / len(names)
        for names in splits.by_name().values()
        for index, speaker in enumerate(sorted(names, key=_drawn))
    }
    taken: Counter[str] = Counter()
    turn = {}
    for each in sorted(corpus.utterances, key=lambda each: _drawn(each.id)):
        turn[each.id] = taken[each.speaker], place.get(each.speaker, 1), each.speaker
        taken[each.speaker] += 1
    chosen = set(sorted(turn, key=lambda name: turn[name])[:most])
    kept = tuple(each for each in corpus.utterances if each.id in chosen)
    note = f"data.max_utterances keeps {most:,} of the {len(turn):,} utterances."
    capped = replace(
        corpus,
        utterances=kept,
        fingerprint=json_digest([corpus.fingerprint, sorted(chosen)]),
        notes=(*corpus.notes, note),
    )
    return capped, splits.among(capped.speakers)


def _drawn(name: str) -> int:
    return derive_seed(0, "cap", name.casefold())
