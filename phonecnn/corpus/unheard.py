"""Test speakers for a model that is already trained: only those whom it has never heard."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from phonecnn.corpus.account import some
from phonecnn.corpus.marks import KnownRecordings
from phonecnn.corpus.records import Corpus, LeftOut, Mark, Splits, json_digest
from phonecnn.corpus.speaker_table import loose_name
from phonecnn.errors import require
from phonecnn.seeding import derive_seed

RunSplits = Mapping[str, Sequence[str]]
_ADVICE = "If they are other people with the same names, give data.new_speakers=true."


def read_alike(corpus: Corpus, known: KnownRecordings) -> bool:
    """Say whether the run's recordings have their channels, and are grouped as they were."""
    origins = known.origins(corpus.marks)
    channels = all(mark.channel in {x.channel for x in own} for mark, own in origins if own)
    former = _former_names(origins)
    names = [name for own in former.values() for name in own]
    return channels and len(names) == len(set(names)) == len(former)


def _former_names(origins: list[tuple[Mark, list[Mark]]]) -> dict[str, set[str]]:
    """Give, for each speaker who has recordings of the run's, what the run called them."""
    names = defaultdict(set)
    for mark, own in origins:
        for origin in own:
            if mark.speaker and origin.speaker:
                names[mark.speaker].add(origin.speaker)
    return dict(names)


def without_excluded(corpus: Corpus, known: KnownRecordings, names: Collection[str]) -> Corpus:
    """Leave out what the run's table excluded, whatever it is called now, and those with `names`.

    Of a person who was excluded altogether, new recordings are left out too.
    """
    loose = set(map(loose_name, names))
    people = {speaker for speaker in corpus.speakers if loose_name(speaker) in loose}
    files = set()
    for mark, origins in known.origins(corpus.marks):
        if any(origin.withdrawn for origin in origins):
            people.add(mark.speaker)
        elif any(not origin.speaker for origin in origins):
            files.add((mark.speaker, mark.path))
    kept = tuple(
        each
        for each in corpus.utterances
        if each.speaker not in people and (each.speaker, each.audio) not in files
    )
    if len(kept) == len(corpus.utterances):
        return corpus
    gone = len(corpus.utterances) - len(kept)
    return replace(
        corpus,
        utterances=kept,
        fingerprint=json_digest([corpus.fingerprint, [each.id for each in kept]]),
        left_out=(*corpus.left_out, LeftOut("excluded by the run's table", gone, "utterances")),
    )


def former_splits(
    corpus: Corpus, known: KnownRecordings, own: RunSplits, by_name: bool, idle: Set[str]
) -> dict[str, set[str]]:
    """Give the splits of the run that each speaker was in, by their recordings or their name.

    The `idle` speakers are in a split, but none of their clips was drawn for the corpus.
    """
    split_of = {loose_name(name): split for split, names in own.items() for name in names}
    origins = known.origins(corpus.marks)
    former = _former_names(origins)
    unsure = {mark.speaker for mark, tracks in origins if not tracks}
    found = {}
    for speaker in (*corpus.speakers, *sorted(idle)):
        # Where all of a speaker's recordings are known, the name adds nothing.
        names = former.get(speaker, set()) | ({speaker} if by_name and speaker in unsure else set())
        found[speaker] = {split_of[x] for x in map(loose_name, names) if x in split_of}
    return found


def unheard_splits(
    splits: Splits, former: Mapping[str, set[str]], asked: Mapping[str, Any], idle: Set[str]
) -> Splits:
    """Mend `splits`, given each speaker's `former` ones. `asked` has the options that were typed.

    Speakers who are all the run's own keep its splits. So do the `idle` ones, since a split's
    unknown words are drawn from all its speakers, but they cannot make up a test alone.
    """
    everyone = set(former)
    heard = {speaker for speaker, own in former.items() if own - {"test"}}
    val, test = set(splits.val) & everyone, set(splits.test) & everyone
    wrong = heard & test
    chosen = [x for x in ("test_speakers", "split_seed", "timit_test") if asked.get(x) is not None]
    for option in chosen:
        require(
            not wrong or (option != "test_speakers" and not all(former.values())),
            f"data.{option} would test {some(wrong)}, whom the model was trained or validated on. "
            f"Change it, or leave it out. {_ADVICE}",
        )
    named_val = val if asked.get("val_speakers") is not None else set()
    new = everyone - heard - named_val
    require(
        new - idle,
        "The model was trained or validated on every speaker here "
        f"({some(everyone - named_val - idle)}), so none can test it. Give a corpus with others. "
        f"{_ADVICE}",
    )
    if all(former.values()) and not chosen:
        test, method = new, "The splits are those of the run."
        if asked.get("val_speakers") is None:
            val = {speaker for speaker, own in former.items() if own == {"val"}}
        else:
            method = "The test speakers are those of the run; validation speakers are as named."
    elif wrong or not test - idle:
        seed = asked.get("split_seed", 0)
        order = sorted(new - idle, key=lambda name: derive_seed(seed, "split", name.casefold()))
        test = set(order[: len(splits.test)])
        method = "Test speakers are drawn from those whom the model has never heard."
    else:
        method = splits.method
    val -= test
    train = everyone - val - test
    parts = (tuple(sorted(part)) for part in (train, val, test))
    subsets = {name: names for name, names in splits.test_subsets.items() if test >= set(names)}
    mended = Splits(next(parts), next(parts), next(parts), method, subsets)
    return splits if mended.by_name() == splits.by_name() else mended
