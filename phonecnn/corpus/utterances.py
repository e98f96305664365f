"""From recordings whose speakers are known to utterances with training labels."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from phonecnn.corpus.account import Account, some
from phonecnn.corpus.empty_intervals import unlabelled_speech
from phonecnn.corpus.intervals import fit_phones, fit_words, without_overlaps
from phonecnn.corpus.loudness import Loudness
from phonecnn.corpus.recordings import Recording
from phonecnn.corpus.records import Interval, Utterance
from phonecnn.corpus.timit import timit_name
from phonecnn.counts import counted
from phonecnn.errors import require
from phonecnn.phonetics.classes import describe
from phonecnn.phonetics.folding import (
    ARPABET_48,
    LONGEST_LABEL,
    SILENCE,
    judge_phone_set,
    training_label,
)
from phonecnn.phonetics.phone import Phone
from phonecnn.phonetics.phone_table import read_phone_table


def choose_labels(
    recordings: list[Recording], phone_set: str | None, account: Account
) -> tuple[str, dict[str, str | None]]:
    """Give the phone set, and the training label for each label in the files."""
    counts = Counter(
        span.label
        for recording in recordings
        for track, speaker in zip(recording.tracks, recording.speakers, strict=True)
        for span in track.phones
        if speaker
    )
    phone_set = phone_set or judge_phone_set(counts)
    classes = {label: training_label(label, phone_set) for label in counts}
    strays = [label for label, name in classes.items() if name and name not in ARPABET_48]
    if phone_set == "arpabet" and strays:
        account.notes.append(
            f"Labels outside ARPAbet are classes of their own: {some(strays, 20)}."
        )
    return phone_set, classes


def classify_labels(
    utterances: tuple[Utterance, ...], phone_set: str, table: Path | None, account: Account
) -> dict[str, Phone]:
    """Give the classes that the user's table changes, and name the labels that have none."""
    labels = {interval.label for utterance in utterances for interval in utterance.intervals}
    changed, absent, unread = read_phone_table(table, phone_set, labels) if table else ({}, [], [])
    if phone_set == "ipa":
        account.notes.append("The labels are read as IPA.")
    if absent:
        account.notes.append(f"Phones in data.phones that the corpus lacks: {some(absent, 20)}.")
    if unread:
        account.notes.append(f"Columns of data.phones that are not read: {some(unread, 20)}.")
    if unknown := [x for x in labels if x not in changed and not describe(x, phone_set)]:
        account.notes.append(
            f"Labels with no phonetic class: {some(unknown, 200)}. They are learned and scored, "
            "but analyses by phonetic class leave them out. Describe them in a data.phones table"
            + (" or, if they are IPA, give data.phone_set=ipa." if phone_set == "other" else ".")
        )
    return changed


def utterances_of(
    recording: Recording, classes: dict[str, str | None], account: Account
) -> Iterator[Utterance]:
    """Give an utterance for each speaker who is not excluded and has labelled speech."""
    audio, info = recording.audio, recording.info
    channels = [track.channel for track in recording.tracks]
    phones = [fit_phones(track.phones, recording, account) for track in recording.tracks]
    phones = without_overlaps(phones, channels, audio.name, account)
    for track, speaker, found in zip(recording.tracks, recording.speakers, phones, strict=True):
        name = "/".join(timit_name(audio.parts) or audio.parts)
        if len(recording.tracks) > 1:
            name += f"#{track.name or track.tier}"
        if speaker is None:
            account.leave_out("excluded by data.speakers", "utterances", name)
            continue
        require(
            (track.channel or 0) < info.channels,
            f"{audio.path} has {counted(info.channels, 'channel')}, but {speaker} is said to be on "
            f"channel {(track.channel or 0) + 1}. Correct the data.speakers table or the CTM file.",
        )
        words = tuple(fit_words(track.words, info.num_samples))
        unlabelled = unlabelled_speech(found, words, Loudness(audio.path, track.channel, found))
        intervals = []
        for interval in found:
            if interval in unlabelled:
                account.leave_out("empty intervals that may hold speech", "segments", name)
            elif (known := classes[interval.label]) is None:
                account.leave_out(_why_no_class(interval.label), "segments", name)
            else:
                intervals.append(Interval(interval.start, interval.end, known))
        # A tier that nobody has filled in yet is one empty interval, and is not silence.
        if all(interval.label == SILENCE for interval in intervals) and not (
            intervals and all(span.label for span in track.phones)
        ):
            account.leave_out("no labelled speech", "utterances", name)
            continue
        yield Utterance(
            name, speaker, audio.path, info.num_samples, tuple(intervals), words, track.channel
        )


def _why_no_class(label: str) -> str:
    if len(label) > LONGEST_LABEL:
        return f"labels of over {LONGEST_LABEL} characters"
    reasons = {"q": "glottal stops (q)", "spn": "unknown speech (spn)"}
    return reasons.get(label.lower().strip("+"), "marks of noise and other non-speech")
