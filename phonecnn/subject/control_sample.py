"""The part of a large corpus that an untrained copy hears, which saves most of a pass."""

from collections import defaultdict
from itertools import zip_longest

import numpy as np

from phonecnn.data.tokens import Tokens
from phonecnn.seeding import generator
from phonecnn.stats.folds import CYCLE
from phonecnn.stats.target import Target
from phonecnn.subject.passages import PIECE
from phonecnn.subject.shortage import shortage

_PIECES_OF_EACH = 3


def control_sample(tokens: Tokens, scored: np.ndarray, most: int | None, seed: int) -> np.ndarray:
    """Give about `most` rising tokens in whole pieces of audio, taken from the speakers in turn.

    The speakers whose tokens are `scored` get half, if they have so many. Everyone keeps a few
    pieces, however many tokens that makes. The draw is the same for any targets and any model.
    """
    if most is None or len(tokens) <= most:
        return np.arange(len(tokens))
    turns, kept = _in_turns(tokens, generator(seed, "control sample")), []
    for side in (scored, ~scored):
        wanted, taken = max(most // 2, most - int((~side).sum())), 0
        for turn, piece in turns:
            if side[piece[0]] and (taken < wanted or turn < _PIECES_OF_EACH):
                kept.append(piece)
                taken += len(piece)
    return np.sort(np.concatenate(kept))


def is_fair_sample(rows: np.ndarray, target: Target) -> bool:
    """Tell whether a target, which may be rare, can be tuned and scored on these tokens too."""
    part = target.at(rows)
    assert target.folds and part.folds
    whole, left = (set(x.folds.group[x.applies].tolist()) for x in (target, part) if x.folds)
    return whole == left and not shortage(part, part.folds)


def _in_turns(tokens: Tokens, random: np.random.Generator) -> list[tuple[int, np.ndarray]]:
    """Give every piece's tokens with its turn: first one of each speaker's, then a second."""
    recordings: dict[str, dict[int, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for utterance, _, own in tokens.by_piece(np.arange(len(tokens)), PIECE):
        recordings[utterance.speaker][tokens.recording[own[0]]].append(own)
    turns = [x for own in recordings.values() for x in enumerate(_spread(own, random))]
    return sorted((turns[x] for x in random.permutation(len(turns))), key=lambda each: each[0])


def _spread(pieces: dict[int, list[np.ndarray]], random: np.random.Generator) -> list[np.ndarray]:
    """Order one speaker's pieces, which are given by recording.

    They are drawn in turn from the recordings that score, fit and tune a probe of who speaks.
    """
    from_last, piles = sorted(pieces, reverse=True), []
    for place in range(len(CYCLE)):
        pile = [piece for each in from_last[place :: len(CYCLE)] for piece in pieces[each]]
        piles.append([pile[index] for index in random.permutation(len(pile))])
    return [piece for turn in zip_longest(*piles) for piece in turn if piece is not None]
