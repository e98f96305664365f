"""Reading an offline W&B run, which is a LevelDB-style log of protobuf records."""

import json
import struct
from dataclasses import dataclass, field

from wandb.proto.wandb_internal_pb2 import Record

BLOCK, HEADER = 32768, 7


@dataclass
class OfflineRun:
    id: str = ""
    name: str = ""
    group: str = ""
    tags: list = field(default_factory=list)
    config: dict = field(default_factory=dict)
    history: list = field(default_factory=list)
    files: list = field(default_factory=list)
    exit_code: int | None = None

    @property
    def keys(self):
        return {key for row in self.history for key in row}


def offline_runs(folder):
    return [read_run(path) for path in sorted(folder.glob("**/offline-run-*/run-*.wandb"))]


def every_byte(folder):
    """Join the names and contents of the offline runs' files, and the records that blocks split."""
    parts = []
    for run in folder.glob("**/offline-run-*"):
        for file in (path for path in run.rglob("*") if path.is_file()):
            parts += [str(file.relative_to(run)).encode(), file.read_bytes()]
            if file.suffix == ".wandb":
                parts += [record.SerializeToString() for record in records(file.read_bytes())]
    assert parts
    return b"\n".join(parts)


def read_run(path):
    run = OfflineRun(files=[file.name for file in path.parent.rglob("*") if file.is_file()])
    for record in records(path.read_bytes()):
        kind = record.WhichOneof("record_type")
        if kind == "run":
            run.id, run.group, run.tags = record.run.run_id, record.run.run_group, record.run.tags
            run.name = record.run.display_name
            run.config = {x.key: json.loads(x.value_json) for x in record.run.config.update}
        elif kind == "history":
            items = record.history.item
            run.history.append({x.key or x.nested_key[0]: json.loads(x.value_json) for x in items})
        elif kind == "exit":
            run.exit_code = record.exit.exit_code
    return run


def records(data):
    position, pending = HEADER, b""
    while position + HEADER <= len(data):
        if (left := BLOCK - position % BLOCK) < HEADER:
            position += left
            continue
        _, length, part = struct.unpack_from("<IHB", data, position)
        pending += data[position + HEADER : position + HEADER + length]
        position += HEADER + length
        if part in (1, 4):  # A whole record, or the last piece of one.
            yield Record.FromString(pending)
            pending = b""
