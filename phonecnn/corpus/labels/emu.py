"""The `_annot.json` file of each bundle in an EMU database."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from phonecnn.corpus.files import File
from phonecnn.corpus.labels.json_files import as_label, as_number, expecting
from phonecnn.corpus.labels.reader import Entry, Request, Search
from phonecnn.corpus.labels.tier_choice import WORDS
from phonecnn.corpus.labels.tiers import Span, Tier, Track
from phonecnn.store.user_text import read_user_text

_SUFFIX = "_annot"


def emu_entries(files: list[File], search: Search) -> Iterator[Entry]:
    for file in files:
        if file.stem.endswith(_SUFFIX):
            bundle = file._replace(stem=file.stem.removesuffix(_SUFFIX))
            yield Entry(bundle, partial(_tracks, file.path))


def _tracks(path: Path, request: Request) -> list[Track]:
    with expecting(path, "an EMU annotation"):
        content = json.loads(read_user_text(path))
        rate, tiers = as_number(content["sampleRate"]), []
        times: dict[int, Span] = {}
        for level in content["levels"]:
            if level["type"] == "SEGMENT":
                spans = {item["id"]: _segment(item, level["name"], rate) for item in level["items"]}
                tiers.append(Tier(as_label(level["name"]), list(spans.values())))
                times |= spans
        for level in content["levels"]:
            if level["type"] == "ITEM" and level["name"].casefold() in (*WORDS, "ort"):
                tiers.append(Tier("words", _words(level, content["links"], times)))
    if request.tier is None and any(tier.name == "Phonetic" for tier in tiers):
        request = request._replace(tier="Phonetic")
    return request.choose(path, tiers)


def _labels(item: Any) -> dict[str, str]:
    return {label["name"]: as_label(label["value"]) for label in item["labels"]}


def _segment(item: Any, level: str, rate: float) -> Span:
    """Give an item's span in seconds. Its duration counts the samples after the first."""
    start = as_number(item["sampleStart"])
    end = start + as_number(item["sampleDur"]) + 1
    return Span(start / rate, end / rate, _labels(item)[level])


def _words(level: Any, links: Any, times: dict[int, Span]) -> list[Span]:
    """Give the words. They have no times, and span the segments that they are linked down to."""
    below = defaultdict(list)
    for link in links:
        below[link["fromID"]].append(link["toID"])
    words = []
    for item in level["items"]:
        pending, spans = [item["id"]], []
        while pending:
            children = below.pop(pending.pop(), [])
            spans += [times[child] for child in children if child in times]
            pending += children
        if spans:
            labels = _labels(item)
            # Where there is an attribute Text, the level's own label is the word's class.
            label = labels.get("Text", labels[level["name"]])
            words.append(Span(min(s.start for s in spans), max(s.end for s in spans), label))
    return words
