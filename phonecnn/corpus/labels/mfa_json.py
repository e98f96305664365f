"""The JSON that the Montreal Forced Aligner and praatio write in place of a TextGrid."""

import json
from pathlib import Path

from phonecnn.corpus.labels.json_files import as_label, as_number, expecting
from phonecnn.corpus.labels.reader import Request
from phonecnn.corpus.labels.tiers import Span, Tier, Track, with_gaps
from phonecnn.store.user_text import read_user_text


def is_mfa_json(path: Path) -> bool:
    """Say whether a file has the aligner's keys somewhere, which holds even if it is truncated."""
    text = read_user_text(path)
    return '"tiers"' in text and '"entries"' in text


def mfa_json_tracks(path: Path, request: Request) -> list[Track]:
    with expecting(path, "the Montreal Forced Aligner's JSON"):
        content = json.loads(read_user_text(path))
        end, found = as_number(content.get("end", content.get("xmax"))), content["tiers"]
        named = found if isinstance(found, dict) else {tier["name"]: tier for tier in found}
        tiers = []
        for name, tier in named.items():
            if tier.get("type") != "point" and tier.get("class") != "TextTier":
                rows = tier["entries"]
                spans = [Span(as_number(a), as_number(b), as_label(text)) for a, b, text in rows]
                tiers.append(Tier(as_label(name), with_gaps(spans, end), end))
    return request.choose(path, tiers)
