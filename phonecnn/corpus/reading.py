"""From a folder of labelled speech to a `Corpus`."""

import hashlib
import json
import os
from collections import Counter
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path

from phonecnn.corpus.account import Account
from phonecnn.corpus.alignment.record import with_alignment
from phonecnn.corpus.audio import audio_info
from phonecnn.corpus.bad_files import BadFiles
from phonecnn.corpus.checking import checked_recordings
from phonecnn.corpus.files import File, find_files, find_label_files
from phonecnn.corpus.formats import FORMATS, LabelFiles
from phonecnn.corpus.labels.reader import Request
from phonecnn.corpus.marks import marks_of
from phonecnn.corpus.recordings import Recording, without_copies
from phonecnn.corpus.records import Corpus, Utterance
from phonecnn.corpus.repeats import without_repeats
from phonecnn.corpus.speaker_table import SpeakerTable
from phonecnn.corpus.speakers import assign_speakers, speaker_columns
from phonecnn.corpus.timit import in_test_folder, is_dialect_sentence, timit_name
from phonecnn.corpus.utterances import choose_labels, classify_labels, utterances_of
from phonecnn.errors import UserError, require, require_choice
from phonecnn.phonetics.folding import PHONE_SETS, SILENCE
from phonecnn.phonetics.marks import is_word
from phonecnn.phonetics.phone import Phone


def read_corpus(
    root: str | Path,
    *,
    format: str | None = None,
    labels: str | Path | None = None,
    tier: str | None = None,
    speaker_pattern: str | None = None,
    speakers: str | Path | None = None,
    phone_set: str | None = None,
    keep_sa: bool = False,
    phones: str | Path | None = None,
    skip_bad: bool = False,
    of_phones: bool = True,
) -> Corpus:
    """Read the labelled recordings under `root`. What is not given is recognised from the files.

    `labels` is a tree of label files that lies elsewhere, `tier` the TextGrids' phone tier,
    `speaker_pattern` a regular expression that finds the speaker in a relative path, `speakers` a
    CSV table of who is who, `keep_sa` keeps TIMIT's two dialect sentences, and `phones` is a CSV
    table of phonetic classes. `skip_bad` leaves out the recordings that cannot be used. Without
    `of_phones` the tier holds words or other notes, so "noise" is a label like any other.
    """
    if format is not None:
        require_choice("data.format", format, FORMATS)
    if phone_set is not None:
        require_choice("data.phone_set", phone_set, PHONE_SETS)
    require(isinstance(keep_sa, bool), f"data.keep_sa is {keep_sa!r}. Give true or false.")
    bad = BadFiles(skip_bad)
    tier, speaker_pattern = (None if x is None else str(x) for x in (tier, speaker_pattern))
    root, account = _path("data.root", root), Account()
    table = SpeakerTable(None if speakers is None else _path("data.speakers", speakers))
    files, label_files = _files(root, labels, account)
    found = LabelFiles(root, files, label_files, format, phone_set is not None, account)
    require(
        tier is None or found.has_tiers,
        f"data.tier is for labels with tiers, and {found.format} has none. Leave it out.",
    )

    recordings = checked_recordings(found, tier, table, bad, account, of_phones)
    table.pass_over(pair.audio for pair in found.pairs if pair.audio.relative in bad.faults)
    utt2spk = [file for file in (*files, *label_files) if file.kind == "utt2spk"]
    recordings = without_copies(with_alignment(recordings, account), account)
    recordings = assign_speakers(recordings, root, table, speaker_pattern, utt2spk, account)
    recordings = without_repeats(recordings, account)
    if not keep_sa:
        recordings = _without_sa(recordings, found.format, account)

    phone_set, classes = choose_labels(recordings, phone_set, account)
    if not of_phones:
        classes = {label: label if is_word(label) else SILENCE for label in classes}
    utterances = _ordered([u for r in recordings for u in utterances_of(r, classes, account)])
    reasons = "; ".join(f"{entry.reason}: {entry.count}" for entry in account.left_out())
    require(utterances, f"Nothing is left of {root} ({reasons}). Check the labels and options.")
    _note_audio(recordings, account)
    phones = None if phones is None else _path("data.phones", phones)
    phone_table = classify_labels(utterances, phone_set, phones, account)
    names = {utterance.speaker for utterance in utterances}
    return Corpus(
        root=root,
        format=found.format,
        phone_set=phone_set,
        utterances=utterances,
        fingerprint=_fingerprint(utterances, recordings, phone_set, phone_table),
        left_out=account.left_out(),
        notes=tuple(account.notes),
        speaker_columns=speaker_columns(table, names),
        official_test=tuple(sorted(names & _in_timit_test(recordings))),
        phone_table=phone_table,
        automatic=any(recording.aligned_as is not None for recording in recordings),
        marks=marks_of(recordings),
        speaker_table=(table.as_csv(), table.digest),
    )


def has_tier(root: Path, tier: str, format: str | None, labels: str | Path | None) -> bool:
    """Tell whether any of 50 recordings, spread over a corpus, has such a tier."""
    account = Account()
    with suppress(UserError):
        found = LabelFiles(root, *_files(root, labels, account), format, True, account)
        for audio, label_file in found.pairs[:: len(found.pairs) // 50 + 1]:
            with suppress(UserError):
                found.read(label_file, Request(audio, audio_info(audio.path), tier, ()))
                return True
    return False


def _files(
    root: Path, labels: str | Path | None, account: Account
) -> tuple[list[File], list[File]]:
    """Give the files under `root`, and those among which its labels are."""
    files = find_files(root, "data.root", account)
    if labels is None:
        return files, files
    return files, find_label_files(_path("data.labels", labels), account)


def _path(option: str, value: str | Path) -> Path:
    require(str(value), f"{option} is empty. Give a path.")
    return Path(os.path.expanduser(str(value))).resolve()  # noqa: PTH111 (Path's raises on ~nobody)


def _without_sa(recordings: list[Recording], format: str, account: Account) -> list[Recording]:
    kept = []
    for recording in recordings:
        audio = recording.audio
        if is_dialect_sentence(audio.stem) and (format == "timit" or timit_name(audio.parts)):
            account.leave_out("SA sentences, which every speaker reads", "utterances", audio.name)
        else:
            kept.append(recording)
    return kept


def _in_timit_test(recordings: list[Recording]) -> set[str | None]:
    timit = (recording for recording in recordings if timit_name(recording.audio.parts))
    return {name for r in timit if in_test_folder(r.audio.parts) for name in r.speakers}


def _ordered(utterances: list[Utterance]) -> tuple[Utterance, ...]:
    """Sort in a way that case does not change, and number the ids that would be the same."""
    utterances.sort(key=lambda u: (u.speaker.casefold(), u.id.casefold(), u.id, u.audio))
    seen: Counter[str] = Counter()
    for index, utterance in enumerate(utterances):
        seen[utterance.id] += 1
        if seen[utterance.id] > 1:
            utterances[index] = replace(utterance, id=f"{utterance.id}#{seen[utterance.id]}")
    return tuple(utterances)


def _note_audio(recordings: list[Recording], account: Account) -> None:
    account.note_resampling(r.info.rate for r in recordings)
    if mixed := sum(r.info.channels > 1 and r.tracks[0].channel is None for r in recordings):
        account.notes.append(f"Recordings whose channels are averaged: {mixed:,}.")


def _fingerprint(
    utterances: tuple[Utterance, ...],
    recordings: list[Recording],
    phone_set: str,
    phone_table: dict[str, Phone],
) -> str:
    digests = {recording.audio.path: recording.digest for recording in recordings}
    total = hashlib.sha256(phone_set.encode())
    for label, phone in phone_table.items():
        total.update(json.dumps((label, astuple(phone))).encode())
    for u in utterances:
        content = (digests[u.audio], u.channel, u.speaker, u.intervals, u.words)
        total.update(json.dumps(content).encode())
    return total.hexdigest()
