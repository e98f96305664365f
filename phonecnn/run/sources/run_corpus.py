"""The corpus on which one of our runs is analysed: its own, its own moved, or another."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from phonecnn.corpus.account import some
from phonecnn.corpus.marks import KnownRecordings
from phonecnn.corpus.records import Corpus
from phonecnn.corpus.speaker_table import SpeakerTable, loose_name
from phonecnn.corpus.unheard import (
    RunSplits,
    former_splits,
    read_alike,
    unheard_splits,
    without_excluded,
)
from phonecnn.data.clips import ClipData
from phonecnn.data.module import SpeechData
from phonecnn.data.source import CorpusSource
from phonecnn.errors import UserError, require
from phonecnn.run.sources.another_draw import guard_another_draw
from phonecnn.run.sources.corpus_record import CorpusRecord, read_corpus_record
from phonecnn.run.sources.data import open_data
from phonecnn.store.own_files import digest_of
from phonecnn.store.run_folder import RunFolder

Options = dict[str, Any]

_DEFAULTS = {each.name: each.default for each in fields(CorpusSource)}
_PATHS = ("labels", "speakers", "phones")
_WHO = ("speakers", "speaker_pattern")
_NAMED = ("val_speakers", "test_speakers")


def asked_options(reading: Options, typed: list[str], trained: Options) -> Options:
    """Give the `data.*` options that overrule the run's. A typed one does so at its default too."""
    asked = {
        key: value
        for key, value in reading.items()
        if f"data.{key}" in typed or key not in _DEFAULTS or value != _DEFAULTS[key]
    }
    for key, value in list(asked.items()):
        if key not in trained and not (key in _DEFAULTS and "tier" in trained):
            require(
                key in _DEFAULTS and value == _DEFAULTS[key],
                f"data.{key} does not apply to this model. Leave it out.",
            )
            del asked[key]
    return asked


def open_corpus(
    run: RunFolder, trained: Options, asked: Options, new_speakers: bool
) -> tuple[SpeechData, Options]:
    """Give the data and its options. No test speaker trained the model or chose its checkpoint."""
    own = trained["data"]
    elsewhere = asked.get("root", own["root"]) != own["root"]
    record = read_corpus_record(run)
    if record is None and elsewhere:
        record = _record_from_corpus(run, trained)
    known = KnownRecordings(record.marks if record else ())
    root = asked.get("root")
    if not elsewhere:
        may_be_own = True
    elif root is None or own["root"] is None or own.get("download"):
        may_be_own = False
    else:
        may_be_own = known.any_under(Path(root)) if record else not new_speakers
    if may_be_own:
        data, options = _as_the_run_read_it(trained, asked, record, known)
    else:
        people = _everyone(run.read_splits())
        data, options = _as_another(trained, asked, set() if new_speakers else people)

    same = data.corpus.fingerprint == trained["provenance"]["corpus"]
    if record is None and not same and not elsewhere:
        record = _record_from_corpus(run, trained)
        known = KnownRecordings(record.marks if record else ())
    by_name = not (new_speakers or "speakers" in asked)
    withdrawn = known.withdrawn | _withdrawn_since(own) if by_name else set()
    idle = _everyone(data.splits.by_name()) - set(data.corpus.speakers)
    if "speakers" not in asked:
        _exclude(data, known, withdrawn)
    former = former_splits(data.corpus, known, run.read_splits(), same or not new_speakers, idle)
    if record is None and not same and not new_speakers:
        strangers = [speaker for speaker, splits in former.items() if not splits]
        require(
            not strangers,
            f"{_unrecorded(own)} So {some(strangers)} may be its speakers under other names. Put "
            "that corpus back or, if all the people here are new, give data.new_speakers=true.",
        )
        require(
            not elsewhere or asked.get("test_speakers") is not None,
            f"{_unrecorded(own)} This corpus differs from it, so a name may now be another "
            "person's. If all have kept theirs, name the run's test speakers "
            f"({some(run.read_splits()['test'], 30)}) in data.test_speakers.",
        )
        data.notes.append("The run noted no recordings, so its speakers are known by name alone.")
    splits = unheard_splits(data.splits, former, asked, idle)
    if splits != data.splits and isinstance(data, ClipData):
        # Each split has its own silence and unknown words, which must be drawn again.
        named = {"val_speakers": list(splits.val), "test_speakers": list(splits.test)}
        data = open_data(trained | {"data": options | named})
        if "speakers" not in asked:
            _exclude(data, known, withdrawn)
    as_trained = (
        data.corpus.fingerprint == trained["provenance"]["corpus"]
        and run.has_splits(splits.by_name())
        and options.get("split_seed", 0) == own.get("split_seed", 0)
    )
    if isinstance(data, ClipData) and any(former.values()) and not as_trained:
        guard_another_draw(data)
    data.splits = splits.among(data.corpus.speakers)
    return data, options


def _everyone(splits: RunSplits) -> set[str]:
    return {name for names in splits.values() for name in names}


def _exclude(data: SpeechData, known: KnownRecordings, names: set[str]) -> None:
    kept = without_excluded(data.corpus, known, names)
    data.left_out += kept.left_out[len(data.corpus.left_out) :]
    data.corpus = kept


def _withdrawn_since(own: Options) -> set[str]:
    """Give those whom the run's table excludes today."""
    table = own.get("speakers")
    return SpeakerTable(Path(table)).withdrawn() if table and Path(table).is_file() else set()


def _as_another(trained: Options, asked: Options, people: set[str]) -> tuple[SpeechData, Options]:
    """Read with the defaults, unless the run's table or pattern finds some of its `people` here."""
    own = trained["data"]
    plain = {"root": None} | {k: x for k, x in own.items() if k not in (*_DEFAULTS, "download")}
    ways = [{key: own.get(key) for key in keys} for keys in (_WHO, ("speaker_pattern",))]
    for way in ways if people and asked.get("root") and not asked.keys() & set(_WHO) else ():
        if way.get("speakers", way["speaker_pattern"]):
            with suppress(UserError):
                data = open_data(trained | {"data": plain | way | asked})
                if set(map(loose_name, people)) & set(map(loose_name, data.corpus.speakers)):
                    return data, plain | way | asked
    return open_data(trained | {"data": plain | asked}), plain | asked


def own_corpus(run: RunFolder, trained: Options) -> Corpus | None:
    """Give the run's corpus, if it is still in its place and has the same speakers."""
    if trained["data"].get("download"):
        return None  # Nothing is fetched for this.
    with suppress(UserError):
        data = open_data(trained)
        if _everyone(data.splits.by_name()) == _everyone(run.read_splits()):
            return data.corpus
    return None


def _record_from_corpus(run: RunFolder, trained: Options) -> CorpusRecord | None:
    """Stand in for the record that format 1 lacks."""
    corpus = own_corpus(run, trained)
    return CorpusRecord(corpus.marks, *corpus.speaker_table) if corpus else None


def _as_the_run_read_it(
    trained: Options, asked: Options, record: CorpusRecord | None, known: KnownRecordings
) -> tuple[SpeechData, Options]:
    """Keep as many of the run's options as still fit. What does without one must agree with it."""
    errors = []
    for options, exact in _readings(trained["data"], asked, record):
        try:
            data = open_data(trained | {"data": options})
        except UserError as error:
            errors.append(error)
        else:
            if exact or read_alike(data.corpus, known):
                return data, options
    if asked.get("root", trained["data"]["root"]) == trained["data"]["root"]:
        raise errors[0]
    if record is None:
        raise UserError(
            f"{errors[0]}\n{_unrecorded(trained['data'])} So this one is read with the run's "
            "data.* options. If it is a corpus of other people, give data.new_speakers=true."
        )
    raise UserError(
        f"{errors[0]}\nThis corpus holds recordings of the run, so it is read with the run's "
        "data.* options. Give those that have changed, or set them to null."
    )


def _readings(
    own: Options, asked: Options, record: CorpusRecord | None
) -> Iterator[tuple[Options, bool]]:
    """Give the options to try in turn, and whether they hold the run's word on who speaks."""
    options = dict(own)
    moved = asked.get("root", own["root"]) != own["root"]
    if moved:
        options |= {
            key: _moved(own[key], own["root"], asked["root"]) for key in _PATHS if own.get(key)
        }
    # The run's splits come back by way of its speakers, whose names may have changed.
    if asked.keys() & set(_NAMED) or (moved and record):
        options = {key: x for key, x in options.items() if key not in _NAMED}
    table = options.get("speakers")
    present = bool(table) and Path(str(table)).is_file()
    if present or not (table and record and record.table) or "speakers" in asked:
        yield options | asked, True
    # A table that was edited since may exclude someone new, so nothing stands in for it.
    if record is None or "speakers" in asked:
        return
    if present and digest_of(Path(str(table))) != record.table_digest:
        return
    if table and record.table:
        yield options | {"speakers": str(record.table_file())} | asked, True
    if moved and table:
        yield options | {"speakers": None} | asked, False
    if moved and options.get("speaker_pattern"):
        yield options | {"speakers": None, "speaker_pattern": None} | asked, False


def _moved(path: str, old_root: str, new_root: str) -> str:
    """Look for a file where it would be had it moved with the corpus, inside it or beside it."""
    for old, new in (
        (Path(old_root), Path(new_root)),
        (Path(old_root).parent, Path(new_root).parent),
    ):
        if Path(path).is_relative_to(old):
            candidate = new / Path(path).relative_to(old)
            inside = old == Path(old_root)
            # A pattern of label files is no path that exists.
            if (candidate.exists() or "*" in path) and (inside or not Path(path).exists()):
                return str(candidate)
    return path


def _unrecorded(own: Options) -> str:
    return (
        "The run is from a release that noted no recordings, and its corpus is no longer as it "
        f"was in {own['root'] or 'the cache'}."
    )
