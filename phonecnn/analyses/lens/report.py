"""The lens: each layer's errors, and a few passages layer by layer."""

from phonecnn.analyses.lens.reading import LensErrors
from phonecnn.counts import counted
from phonecnn.report.estimates import cells, line, named_layers, percent, roughly
from phonecnn.report.highlights import MEASURED
from phonecnn.report.section import Figure, Highlight, Section, Table
from phonecnn.stats.intervals import Estimate

_CLOSE = 0.1
_SHOWN = 160


def lens_section(found: LensErrors) -> Section:
    if not found.errors:
        note = "No valid result: the model writes nothing for this speech."
        return Section("lens", "Lens", 35, notes=[note])
    layers, (cer, wer) = list(found.errors), zip(*found.errors.values(), strict=True)
    rows = [
        {"layer": layer, "cer": None, "wer": None}
        | cells("cer", errors[0])
        | cells("wer", errors[1])
        for layer, errors in found.errors.items()
    ]
    texts = [
        {"passage": number, "layer": layer, "text": text[:_SHOWN] + "…" * (len(text) > _SHOWN)}
        for number, example in enumerate(found.examples, 1)
        for layer, text in example.items()
    ]
    panel = {"ylabel": "Error against the model's own text", "ticks": layers, "limits": (0, None)}
    lines = {"lines": [line("characters", cer), line("words", wer)]}
    data = {"panels": [panel | lines], "xlabel": "Layer"}
    examples = Table(
        "lens_examples", "What each layer writes", texts, private=["passage", "layer", "text"]
    )
    return Section(
        name="lens",
        title="Lens",
        order=35,
        findings=[_finding(found)],
        highlights=[_highlight(found)],
        notes=[
            "Each layer is given to the model's own head, after any final layer norm, as if it "
            f"were the last. That is done for {found.seconds:.0f} s by "
            f"{counted(found.speakers, 'speaker')}. An error counts the edits that lead to the "
            "model's own transcript, and so can pass 100%. "
            "The head was never fitted to the earlier layers, so a layer that it cannot read may "
            "still hold the words."
        ],
        metrics={f"lens/{layer}/cer": errors[0].value for layer, errors in found.errors.items()},
        tables=[Table("lens", "Errors by layer", rows, shown=False), *[examples] * bool(texts)],
        figures=[Figure("lens", "The lens", "profiles", data, size=(6, 3))],
    )


def _last_far(cer: list[Estimate]) -> int:
    """Index the last layer whose text is far from the final one, or give -1."""
    return max((index for index, each in enumerate(cer) if each.value > _CLOSE), default=-1)


def _highlight(found: LensErrors) -> Highlight:
    layers, cer = list(found.errors), [each[0] for each in found.errors.values()]
    far = _last_far(cer)
    if far == len(layers) - 1 or (far == len(layers) - 2 >= 0 and cer[-1].value == 0):
        claim = f"The model's final text cannot yet be read from layer {layers[far]}."
    else:
        claim = (
            f"The model's final text can be read from layer {layers[far + 1]} on, with at most "
            f"{roughly(max(each.value for each in cer[far + 1 :]))} of characters wrong."
        )
    control = (
        f"In layer {layers[far]}, {roughly(cer[far].value)} of it is wrong." if far >= 0 else ""
    )
    caveat = "An earlier layer may hold the words in a form that the output cannot read."
    return Highlight(claim, control, MEASURED, caveat=caveat, figure="lens")


def _finding(found: LensErrors) -> str:
    layers, cer = list(found.errors), [each[0] for each in found.errors.values()]
    far = _last_far(cer)
    if far == len(layers) - 1:
        wrong = percent(cer[far])
        return f"From layer {layers[far]}, the model's own head gets {wrong} of characters wrong."
    before = f" Layer {layers[far]} gives {percent(cer[far])}." if far >= 0 else ""
    if far == len(layers) - 2 and far >= 0 and cer[-1].value == 0:
        return (
            f"The model's own head reads no layer before layer {layers[-1]} with under "
            f"{_CLOSE:.0%} of characters wrong.{before}"
        )
    return (
        f"In {named_layers(layers[far + 1 :])}, the model's own head reads its final text with at "
        f"most {_CLOSE:.0%} of characters wrong: {percent(cer[far + 1])} in the first.{before}"
    )
