import gzip
import json

import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.trees import (
    PHONES,
    heard,
    left_out,
    see,
    write,
    write_audio,
)


def recording(name, **more):
    source = {"type": "file", "channels": [0, 1], "source": f"/cluster/corpus/{name}.wav"}
    return {"id": f"r-{name}", "sources": [source], "duration": 2.0, **more}


def supervision(name, speaker, at, channel=0, **more):
    phones = [[label, at + a, round(b - a, 8), None] for a, b, label in PHONES]
    alignment = {"phone": phones, "word": [{"symbol": "see", "start": at + 0.1, "duration": 0.3}]}
    names = {"id": f"{name}-{at}", "recording_id": f"r-{name}", "speaker": speaker}
    return {
        **names,
        "start": at,
        "duration": 0.4,
        "channel": channel,
        "alignment": alignment,
    } | more


def manifest(path, *records):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))
    return path


@pytest.fixture
def root(tmp_path):
    return write_audio(tmp_path / "corpus/call.wav", seconds=2, channels=2).parent


CALL = [("ann", see(1), [(1.1, 1.4, "see")]), ("bob", see(1), [(1.1, 1.4, "see")])]


def test_supervisions_find_their_audio_and_channel_through_recordings(root):
    folder = root.parent / "manifests"
    manifest(folder / "x_recordings_all.jsonl.gz", recording("call"))
    turns = supervision("call", "ann", 1.0), supervision("call", "bob", 1.0, channel=1)
    for labels in (manifest(folder / "x_supervisions_all.jsonl.gz", *turns), folder):
        corpus = read_corpus(root, labels=labels)
        assert heard(corpus) == CALL and [u.channel for u in corpus.utterances] == [0, 1]


def test_cuts_keep_the_recordings_time_and_perturbed_copies_are_left_out(root):
    turn = supervision("call", "ann", 1.0, start=0.0)
    cut = {"id": "c", "start": 1.0, "supervisions": [turn], "recording": recording("call")}
    fast = recording("call", transforms=[{"name": "Speed", "kwargs": {"factor": 1.1}}])
    write(root / "cuts.json", json.dumps([cut, cut, cut | {"recording": fast}]))
    corpus = read_corpus(root)
    assert heard(corpus) == CALL[:1]
    assert left_out(corpus) == {"audio that a command or a transform alters": 1}


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (supervision("call", "ann", 0.0, start=1.0), "count from the start of the recording"),
        (supervision("call", "ann", 0.0, alignment=None), "no supervision has an alignment"),
        (supervision("call", "ann", 0.0, alignment={"phone": [["a"]]}), "not a Lhotse manifest"),
    ],
)
def test_manifests_that_cannot_be_used_say_why(root, record, message):
    manifest(root / "all.jsonl.gz", recording("call"), record)
    with pytest.raises(UserError, match=message):
        read_corpus(root)
