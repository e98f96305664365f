"""The error for a corpus in which no labels were found: the files seen, and the way in."""

from collections import defaultdict
from pathlib import Path

from phonecnn.corpus.files import AUDIO, File
from phonecnn.corpus.labels.reader import NoPhonesError
from phonecnn.errors import UserError

# Files of these kinds hold many other things than labels.
GENERAL_KINDS = ("txt", "csv", "tsv", "xlsx", "table", "json", "jsonl")

_ALIGN = "If you have English transcripts, phonecnn-align (align.py) makes labels from them."
_WAYS_IN = {
    ("zip", "tar", "tgz", "bz2", "7z", "rar"): "Unpack the archives first.",
    ("xls", "ods", "numbers"): "Save the workbook as .xlsx or as CSV.",
    ("trs", "exb", "cha", "flextext"): "ELAN imports these, and saves them as .eaf.",
    ("aup", "aup3"): "In Audacity, export the labels under the recording's name.",
    ("collection",): "In Praat, save each TextGrid of the collection as a file of its own.",
    ("rec",): "Give HTK's .rec files the extension .lab.",
    ("par",): "The .par files have no MAU tier yet, which MAUS adds.",
    ("srt", "vtt", "stm", "rttm"): "Subtitles and turns time no phones: run a forced aligner.",
    ("scp", "ark", "mdl"): "From Kaldi, export a .ctm file with ali-to-phones --ctm-output.",
}


def no_labels_error(
    root: Path, files: list[File], faults: dict[File, UserError], format: str | None
) -> UserError:
    """Explain why none of `files` gave labels. `faults` holds those that a reader refused."""
    for file, error in faults.items():
        if isinstance(error, NoPhonesError) or file.kind not in GENERAL_KINDS:
            return error
    kinds = defaultdict(list)
    for file in files:
        if file.kind not in AUDIO:
            kinds[file.kind].append(file)
    if "lab" in kinds and format is None:
        return UserError(
            f"The .lab files, such as {kinds['lab'][0].path}, are transcripts without times. "
            "Label English speech with phonecnn-align (align.py). For another language, run a "
            "forced aligner and point data.labels at its TextGrids."
        )
    elsewhere = "If the labels lie elsewhere, point data.labels at them."
    if not kinds:
        return UserError(f"There are no phone labels for the audio in {root}. {elsewhere} {_ALIGN}")
    commonest = sorted(kinds.values(), key=len, reverse=True)[:6]
    seen = ", ".join(
        f"{same[0].relative}" + (f" and {len(same) - 1} more like it" if len(same) > 1 else "")
        for same in commonest
    )
    opening = (
        f"There are no phone labels (data.format={format})" if format else "No labels were read"
    )
    sentences = [f"{opening} for the audio in {root}. The other files are: {seen}."]
    sentences += [str(error) for error in faults.values()][:1]
    sentences += [way for group, way in _WAYS_IN.items() if kinds.keys() & set(group)]
    sentences.append(
        "Labels in any format can come in as TextGrids, as Lhotse's manifests, or as one table "
        "(.csv or .xlsx) with the columns file, start, end and phone, and times in seconds."
    )
    return UserError(" ".join([*sentences, elsewhere, _ALIGN]))
