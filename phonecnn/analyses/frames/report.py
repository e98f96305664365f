"""What the page says of an export, and the commands that score it."""

import shlex
from typing import Any

from phonecnn.analyses.frames.files import FOLDER, Export, Place
from phonecnn.analyses.frames.items import KINDS, frame_ranges, frequency
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.counts import counted
from phonecnn.report.section import Section, Table
from phonecnn.subject.token_table import inner_path

_OURS = (
    "phonecnn's own ABX, in the layer profile, is the pooled, any-context kind: it compares one "
    "mean vector for each phone, whatever its neighbours. Published triphone figures align the "
    "frames of three phones by dynamic time warping (DTW), and hold the outer two fixed. The two "
    "kinds cannot be compared."
)
_CLOCK = (
    "An item's times are on the clock of ABX tools, which put frame i at (i + 0.5) / frequency, so "
    "that they pick just the frames that are centred in it. Use each item file with the frames in "
    "its own folder."
)


def frames_section(name: str, title: str, export: Export) -> Section:
    recordings, root = export.recordings, export.subject.corpus.root
    counts = {x: sum(len(export.items(each, x)) for each in recordings.values()) for x in KINDS}
    whose = "test speakers" if export.subject.encoder.model else "speakers of all splits"
    notes = [
        "Each layer's folder has a tensor (frames, units) for each recording, and ZeroSpeech's "
        f"item files triphone.item and phoneme.item. The {len(export.speakers)} {whose} have "
        f"{counts['triphone']:,} triphones and {counts['phoneme']:,} phones. An item that holds no "
        "frame is left out, and the table counts those that fall between two frames as empty.",
        _OURS,
        *_commands(export.places[-1], counts["triphone"] > 0),
        _CLOCK,
    ]
    sources = [
        {"name": key, "file": inner_path(each.audio, root).as_posix(), "speaker": each.speaker}
        for key, each in recordings.items()
    ]
    tables = [
        Table("frames", "Exported layers", [_row(export, place) for place in export.places]),
        Table(
            "frame_files", "The recording behind each name", sources, shown=False, private=["name"]
        ),
    ]
    finding = f"The frames of {counted(len(recordings), 'recording')} were exported to {FOLDER}/."
    return Section(name, title, 71, findings=[finding], notes=notes, tables=tables)


def _commands(place: Place, has_triphones: bool) -> list[str]:
    kind, context = ("triphone", "within") if has_triphones else ("phoneme", "any")
    command = ["fastabx", f"{place.folder}/{kind}.item", place.folder]
    command += ["--frequency", frequency(place.timing), "--speaker", "across", "--context", context]
    command += ["--max-size-group", "10", "--max-x-across", "5"]
    return [
        f"Run in this folder, the next line gives the {kind} ABX error across speakers for layer "
        f"{place.layer.name}. For another layer, take its folder and frequency from the table.",
        shlex.join(command),
    ]


def _row(export: Export, place: Place) -> dict[str, Any]:
    row: dict[str, Any] = {
        "layer": place.layer.name,
        "folder": place.folder,
        "frequency": frequency(place.timing),
        "first_frame_ms": 1000 * place.timing.first / SAMPLE_RATE,
        "units": place.units,
        "megabytes": round(export.size(place) / 1e6, 1),
    }
    for kind in KINDS:
        items = (export.items(each, kind) for each in export.recordings.values())
        ranges = (frame_ranges(each, place.timing) for each in items)
        row[f"empty_{kind}s"] = sum(int((x[:, 0] == x[:, 1]).sum()) for x in ranges)
    return row
