"""Each recording read with its labels and checked against them, with all bad ones named at once."""

from phonecnn.corpus.account import Account
from phonecnn.corpus.audio import audio_info
from phonecnn.corpus.bad_files import BadFiles
from phonecnn.corpus.formats import LabelFiles
from phonecnn.corpus.intervals import fit_phones
from phonecnn.corpus.labels.reader import Request
from phonecnn.corpus.labels.tiers import Track
from phonecnn.corpus.level import stretches_of
from phonecnn.corpus.praat_mp3 import in_decoded_time
from phonecnn.corpus.recordings import Recording
from phonecnn.corpus.speaker_table import SpeakerTable
from phonecnn.corpus.time_scale import require_no_common_factor, require_time_scale
from phonecnn.counts import counted
from phonecnn.progress import track
from phonecnn.store.own_files import digest_of


def checked_recordings(
    found: LabelFiles,
    tier: str | None,
    table: SpeakerTable,
    bad: BadFiles,
    account: Account,
    of_phones: bool,
) -> list[Recording]:
    """Give the recordings whose audio and labels can be read, and fit each other.

    Only labels `of_phones` can be held against the audio's loudness.
    """
    recordings, shortfalls, moved = [], [], 0
    for audio, label_file in track(found.pairs, "Reading the corpus"):
        with bad.checking(audio.relative):
            info = audio_info(audio.path)
            if bad.skip:
                for _ in stretches_of(audio.path, 0):
                    pass  # Damage inside a file shows only when it is decoded.
            request = Request(audio, info, tier, table.tiers(audio))
            tracks = tuple(found.read(label_file, request))
            as_read = Recording(audio, label_file, info, digest_of(audio.path), tracks)
            recording = in_decoded_time(as_read)
            for each in recording.tracks:
                fit_phones(each.phones, recording, Account())
            if of_phones and (factor := require_time_scale(recording)):
                shortfalls.append((recording, factor))
            recordings.append(recording)
            moved += recording is not as_read
        if audio.relative in bad.faults:
            for listed in ("", *table.tiers(audio)):  # Its rows in the table are no typing errors.
                table.find(audio, Track([], [], listed))
    bad.settle(len(found.pairs), account)
    require_no_common_factor(shortfalls, len(recordings))
    if moved:
        account.notes.append(
            f"The labels of {counted(moved, 'MP3')} were made in Praat, whose decoder shifts the "
            "audio. They are moved to fit it."
        )
    return recordings
