"""Which clips are used, and as what class: the chosen words, unknown words and silence."""

import math
from collections.abc import Sequence
from dataclasses import replace

from phonecnn.corpus.account import Account, some
from phonecnn.corpus.files import clean_name
from phonecnn.corpus.keywords.fields import COMMANDS
from phonecnn.corpus.keywords.names import SILENCE, UNKNOWN
from phonecnn.corpus.keywords.reading import ClipFolder, label_of
from phonecnn.corpus.keywords.silence import (
    MOST_SILENCE_CLIPS,
    cut_silence,
    deal_silence,
    noise_stretches,
)
from phonecnn.corpus.records import Corpus, Splits, Utterance
from phonecnn.errors import require
from phonecnn.seeding import generator


def choose_clips(
    folder: ClipFolder,
    splits: Splits,
    words: Sequence[str] | str | None = None,
    unknown_share: float = 0.1,
    silence_share: float | None = None,
    seed: int = 0,
) -> Corpus:
    """Give the corpus of the task, as TensorFlow's `speech_commands` example draws it.

    In each split, the shares are of the number of clips of the chosen words. Silence has no
    speaker, so it is filed under the split's speakers in turn, and a bootstrap resamples it too.
    """
    corpus, account = folder.corpus, Account()
    present = {label_of(clip) for clip in corpus.utterances} - {UNKNOWN, SILENCE}
    chosen = _chosen_words(words, present)
    if silence_share is None:
        # The published task on all the words has no further class.
        closed = words is not None and chosen == present and not folder.silence
        silence_share = 0 if closed else 0.1
    home = {name: split for split, names in splits.by_name().items() for name in names}
    by_split: dict[str, list[Utterance]] = {split: [] for split in splits.by_name()}
    for clip in corpus.utterances:
        by_split[home[clip.speaker]].append(clip)
    kept = {split: [c for c in own if label_of(c) in chosen] for split, own in by_split.items()}
    sizes = {split: len(clips) for split, clips in kept.items()}

    silence = _silence(folder, sizes, silence_share, seed, account)
    for split, own in by_split.items():
        others = [clip for clip in own if label_of(clip) not in (*chosen, SILENCE)]
        wanted = math.ceil(round(unknown_share * sizes[split], 6))
        kept[split] += _unknown(others, wanted, seed, split, account)
        kept[split] += [clip for clip in own if label_of(clip) == SILENCE and silence_share]
        voices = sorted({clip.speaker for clip in kept[split]})
        for number, clip in enumerate(silence.get(split, [])):
            kept[split].append(replace(clip, speaker=voices[number % len(voices)]))
    utterances = tuple(clip for clips in kept.values() for clip in clips)
    require(
        len(set(map(label_of, utterances))) > 1,
        f"Only {some(chosen)} would be a class, and a classifier needs two. Check data.words.",
    )
    return replace(
        corpus,
        utterances=utterances,
        left_out=(*corpus.left_out, *account.left_out()),
        notes=(*corpus.notes, *account.notes),
    )


def _chosen_words(words: Sequence[str] | str | None, present: set[str]) -> set[str]:
    spelling = {word.casefold(): word for word in present}
    if words is None:
        words = COMMANDS if spelling.keys() >= set(COMMANDS) else "all"
    if words in ("all", ["all"], ("all",)):
        return present
    require(
        isinstance(words, list | tuple) and words,
        f"data.words is {words!r}. Give a list, as in data.words=[yes,no], or data.words=all.",
    )
    require(
        not any(isinstance(word, bool) for word in words),
        "data.words holds true or false, which is how YAML reads yes, no, on and off. In a config "
        'file, put each word in quotes: ["yes", "no"].',
    )
    names = {clean_name(str(word)).casefold() for word in words} - {UNKNOWN, SILENCE}
    require(
        names <= spelling.keys(),
        f"data.words names {some(names - spelling.keys())}, for which there is no folder of clips. "
        f"Choose from: {some(present, 40)}.",
    )
    return {spelling[name] for name in names}


def _unknown(
    others: list[Utterance], wanted: int, seed: int, split: str, account: Account
) -> list[Utterance]:
    """Keep what lies in `_unknown_`, and fill up with a draw of the words that were not chosen."""
    order = generator(seed, "unknown", split).permutation(len(others))
    ranked = sorted((others[index] for index in order), key=lambda c: label_of(c) != UNKNOWN)
    count = max(wanted, sum(label_of(clip) == UNKNOWN for clip in others)) if wanted else 0
    for clip in ranked[count:]:
        account.leave_out("other words, beyond data.unknown_share", "clips", label_of(clip))
    return [replace(c, intervals=(c.intervals[0]._replace(label=UNKNOWN),)) for c in ranked[:count]]


def _silence(
    folder: ClipFolder, sizes: dict[str, int], share: float, seed: int, account: Account
) -> dict[str, list[Utterance]]:
    rng, clips = generator(seed, "silence"), folder.silence
    if not share:
        return {}
    if noise_stretches(folder.noise, "train"):
        reason = "silence that may have been cut from the noise that training hears"
        account.leave_out(reason, "clips", SILENCE, len(clips))
        account.notes.append("Each split's silence is cut from its own part of the noise.")
        return {
            split: cut_silence(
                noise_stretches(folder.noise, split), math.ceil(round(share * size, 6)), rng
            )
            for split, size in sizes.items()
        }
    if not clips:
        return {}
    spare = max(len(clips) - MOST_SILENCE_CLIPS, 0)
    account.leave_out(f"silence beyond {MOST_SILENCE_CLIPS} clips", "clips", SILENCE, spare)
    account.notes.append("Silence clips that share a stretch of sound are kept in one split.")
    return deal_silence(clips[:MOST_SILENCE_CLIPS], sizes, folder.corpus.fingerprint, rng)
