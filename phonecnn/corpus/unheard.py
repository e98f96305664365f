"""Test speakers for a model that is already trained: only those whom it has never heard."""

from collections.abc import Collection, Mapping, Sequence

from phonecnn.corpus.account import some
from phonecnn.corpus.records import Corpus, Splits, Utterance
from phonecnn.errors import require
from phonecnn.seeding import derive_seed


def heard_speakers(
    corpus: Corpus, earlier: Corpus, used: Collection[str], by_name: bool
) -> set[str]:
    """Find who in `corpus` is one of the `used` speakers of `earlier`.

    A shared recording gives a speaker away under any name.
    """
    recordings = {_mark(each) for each in earlier.utterances if each.speaker in used}
    names = {name.casefold() for name in used} if by_name else set()
    return {
        each.speaker
        for each in corpus.utterances
        if each.speaker.casefold() in names or _mark(each) in recordings
    }


def _mark(utterance: Utterance) -> tuple[object, ...]:
    """Clips all have the same length and one interval, so only their names tell them apart."""
    if len(utterance.intervals) < 4:
        return utterance.num_samples, utterance.audio.stem, utterance.intervals
    return utterance.num_samples, *(interval.start for interval in utterance.intervals)


def unheard_splits(
    splits: Splits, heard: set[str], own: Mapping[str, Sequence[str]] | None, named: bool
) -> Splits:
    """Mend `splits`, unless the user `named` the test speakers. `own` are the run's own splits."""
    advice = "If they are other people with the same names, give data.new_speakers=true."
    wrong = heard & set(splits.test)
    require(
        not (wrong and named),
        f"data.test_speakers names {some(wrong)}, whom the model was trained or validated on. "
        f"Name others. {advice}",
    )
    if named or (not wrong and (own is None or set(own["test"]) == set(splits.test))):
        return splits
    if own is not None:
        train, val, test = (tuple(own[name]) for name in ("train", "val", "test"))
        return Splits(train, val, test, "The splits are those of the run.")
    everyone = {*splits.train, *splits.val, *splits.test}
    new = sorted(everyone - heard, key=lambda name: derive_seed(0, "split", name.casefold()))
    require(
        new,
        f"The model was trained or validated on every speaker here ({some(everyone)}), so none "
        f"can test it. Give a corpus with others. {advice}",
    )
    test = tuple(sorted(new[: len(splits.test)]))
    val = tuple(name for name in splits.val if name not in test)
    method = "Test speakers are drawn from those whom the model has never heard."
    return Splits(tuple(sorted(everyone - {*test, *val})), val, test, method)
