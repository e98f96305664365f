"""Reading a target as a CTC head would write it from each layer."""

from collections.abc import Sequence
from typing import Any

import torch

from phonecnn.encoders.base import Encoder, TokenBatch
from phonecnn.errors import require, require_choice

_OPTION = "analyses.continua.symbols"
_NOTHING = "nothing"


def symbols_of_ends(
    encoder: Encoder, ends: Sequence[str], given: Sequence[str] | None
) -> tuple[list[str], str]:
    """Give the symbols of a CTC head for the two ends, or none and a sentence that says why."""
    if encoder.output:
        require(not given, f"This model is read by its own classes. Leave out {_OPTION}.")
        return [], ""
    head, alone = encoder.head, "Only the probes read the stimuli."
    if isinstance(head, str):
        return [], f"{alone} {head}"
    if not head.symbols:
        return [], f"{alone} The model's output has no letter or phone for each frame."
    known = [symbol for symbol in head.symbols if symbol and symbol.strip()]
    if given:
        for symbol in given:
            require_choice(f"An entry of {_OPTION}", str(symbol), known)
        return [str(symbol) for symbol in given], ""
    matches = [
        [end] if end in known else [x for x in known if x.casefold() == end.casefold()]
        for end in map(str, ends)
    ]
    if all(len(own) == 1 for own in matches) and matches[0] != matches[1]:
        return [own[0] for own in matches], ""
    return [], (
        f"{alone} The model's vocabulary has no two symbols for {ends[0]} and {ends[1]}. Name "
        f"them, as in {_OPTION}=[L,R]."
    )


@torch.no_grad()
def read_symbols(
    encoder: Encoder, batch: TokenBatch, symbols: Sequence[str], outputs: dict[str, Any]
) -> dict[str, tuple[str, float]]:
    """Give, by layer, the answer for the batch's first span, and the second symbol's margin.

    The margin is between the two symbols' highest probabilities in the span. The answer is the
    higher of them, if either is written there. A neighbour's symbol often falls in the span too.
    """
    head, found = encoder.head, {}
    assert not isinstance(head, str) and batch.samples is not None
    names = [x for x in encoder.lens_layers if x in encoder.layers and x != head.layer.name]
    layers = [*map(encoder.layer, names), head.layer]
    columns = [list(head.symbols).index(symbol) for symbol in symbols]
    values = encoder.run(batch.inputs, layers, outputs=outputs)
    for layer in layers:
        assert layer.timing
        scores = head.scores(encoder.as_last(layer.name, values[layer.name]))
        count = layer.timing.frames_in(batch.samples[:1]).clip(max=len(scores))
        start, end = layer.timing.select(batch.spans[:1], count, "whole")[0]
        inside = scores[start:end].double().exp()
        highest, written = inside.amax(0).tolist(), set(inside.argmax(1).tolist())
        silent = {getattr(head, "blank", None)}
        rivals = columns if written & set(columns) else sorted(written - silent)
        answer = head.symbols[max(rivals, key=highest.__getitem__)].strip() if rivals else ""
        found[layer.name] = answer or _NOTHING, highest[columns[1]] - highest[columns[0]]
    return found
