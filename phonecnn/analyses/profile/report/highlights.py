"""A probe's result in plain words."""

from collections.abc import Sequence

from phonecnn.analyses.profile.probing import TargetProfile
from phonecnn.report.estimates import listed, roughly, ties
from phonecnn.report.highlights import CLEAR, NOT_SHOWN, TOO_FEW
from phonecnn.report.section import Highlight
from phonecnn.stats.intervals import above_zero

_TESTED = {"logmel": "a spectrogram", "shuffled": "shuffled labels", "phones": "the phones alone"}
_CALLED = {
    "previous": "previous phone",
    "next": "next phone",
    "manner": "manner of a consonant",
    "place": "place of a consonant",
    "voicing": "voicing of a consonant",
}


def target_claim(found: TargetProfile) -> str:
    layer, value = found.best.layer, found.ranking.top.value
    what = _CALLED.get(found.name, found.name)
    if found.measure == "accuracy":
        return f"Layer {layer} identifies the {what} in {roughly(value)} of cases."
    return f"Layer {layer} predicts {what} with an R² of {roughly(value, found.measure)}."


def target_highlight(
    found: TargetProfile, claim: str, figure: str, caveats: Sequence[str] = ()
) -> Highlight:
    """It is clear only if the best layer beats every control that is tested."""
    best = found.best
    scores = {name: roughly(each.value, found.measure) for name, each in best.all_scores.items()}
    untrained = f"an untrained copy {scores['untrained']}"
    if "matched" in best.scores:
        untrained += f" (on a sample where the layer gives {scores['matched']})"
    others = [f"{_TESTED[x]} {scores[x]}" for x in ("shuffled", "phones") if x in scores]
    control = f"A spectrogram gives {listed([scores['logmel'], *others, untrained])}."
    tested = [name for name in _TESTED if name in scores]
    if found.ranking.tied is None:
        certainty, basis = TOO_FEW, ""
    elif found.measure == "r2" and not above_zero(found.ranking.top):
        certainty, basis = NOT_SHOWN, "Its probe may be no better than the mean."
    elif unbeaten := [_TESTED[name] for name in tested if name not in found.beats]:
        certainty, basis = NOT_SHOWN, f"Its probe may be no better than {listed(unbeaten, 'or')}."
    else:
        certainty, basis = CLEAR, f"Its probe beats {listed([_TESTED[name] for name in tested])}."
    tied = ties(found.ranking, [each.layer for each in found.layers])
    unlearned = "An untrained copy does as well, so this need not be learned." * (
        best.gain.value <= 0
    )
    caveat = " ".join(filter(None, [unlearned, tied, *caveats]))
    return Highlight(claim, control, certainty, basis, caveat, figure)
