"""A card for each feature."""

from itertools import chain, zip_longest

from phonecnn.analyses.dictionary.kinship import ALIKE
from phonecnn.analyses.dictionary.listening import SIDE_MS, Firing, Portrait, Tape
from phonecnn.analyses.dictionary.naming import DEAD, UNEXPLAINED, Name
from phonecnn.analyses.dictionary.report.tables import Row
from phonecnn.analyses.dictionary.study import LayerStudy, Studies
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.tokens import Tokens, labels_at
from phonecnn.report.section import Card, Example, Fact, Picture, TapeExcerpt

_FEWEST_AVERAGED = 20
"""A mean of fewer tokens may still show a recording."""
_DOUBTED_TOKENS = 30


def feature_cards(result: Studies, features: list[Row], most: int) -> list[Card]:
    """The best feature of each name comes first, then each one's second, and the unnamed last."""
    by_name: dict[tuple[str, str], list[Row]] = {}
    unnamed = []
    for row in sorted(features, key=_merit, reverse=True):
        if row["kind"] == UNEXPLAINED:
            unnamed.append(row)
        elif row["kind"] != DEAD:
            by_name.setdefault((row["layer"], row["name"]), []).append(row)
    named = filter(None, chain.from_iterable(zip_longest(*by_name.values())))
    return [_card(result, row) for row in [*named, *unnamed][:most]]


def _merit(row: Row) -> float:
    """The best F1s of thousands are often those that rest on few tokens."""
    return row["f1"] * row["tokens"] / (row["tokens"] + _DOUBTED_TOKENS) if row["tokens"] else 0


def _card(result: Studies, row: Row) -> Card:
    study, feature = result.layers[row["layer"]], row["feature"]
    name, portrait = study.found.names[feature], study.portraits[feature]
    recurs = row["recurrence"] >= ALIKE
    facts = [
        *_name_facts(name),
        Fact("Fires in", f"{row['rate']:.2%} of frames"),
        Fact("Second seed", f"its nearest has a cosine of {row['recurrence']:.2f}", passed=recurs),
        *_output_facts(study, feature),
    ]
    facets = {"Kind": [row["kind"]], "Recurs": ["yes" if recurs else "no"]}
    if name and name.named and name.label.within >= 0:
        facets["Phone"] = [result.tokens.classes.scored[name.label.within]]
    if len(result.layers) > 1:
        facets["Layer"] = [row["layer"]]
    numbers = {"F1": row["f1"], "precision": row["precision"], "rate": row["rate"]}
    assert result.tape
    return Card(
        title=f"layer {row['layer']}, feature {feature}",
        verdict=row["name"],
        tone="poor" if row["kind"] == UNEXPLAINED else "good",
        facts=facts if portrait else [*facts, Fact("Examples", "none in the speech on this page")],
        examples=_examples(portrait, result.tokens, result.tape) if portrait else [],
        facets=facets,
        numbers={key: round(value, 5) for key, value in numbers.items() if value is not None},
    )


def _name_facts(name: Name | None) -> list[Fact]:
    if name is None:
        return []
    title, label = "Name" if name.named else "Nearest label", [name.label.name]
    if not name.tokens:
        return [Fact(title, "but it never fires so strongly in held-out speech", label, False)]
    text = (
        f"precision {name.precision:.0%} (chance {name.chance:.0%}), recall {name.recall:.0%}, "
        f"in {name.tokens:,} held-out tokens"
    )
    facts = [Fact(title, text, label, name.named)]
    if name.top < 1:
        text = (
            f"that is its strongest {name.top:.0%}; over all its activations the precision is "
            f"{name.precision_of_all:.0%}"
        )
        facts.append(Fact("Threshold", text))
    return facts


def _output_facts(study: LayerStudy, feature: int) -> list[Fact]:
    return [
        Fact(
            "Switched off",
            f"{each.changed.share.value:.1%} of the output changes (control "
            f"{each.control.share.value:.1%})",
        )
        for each in (study.outputs.switched_off if study.outputs else ())
        if each.feature == feature
    ]


def _examples(portrait: Portrait, tokens: Tokens, tape: Tape) -> list[Example]:
    edges = "0 Hz", "8 kHz", f"±{SIDE_MS} ms"
    private = portrait.tokens < _FEWEST_AVERAGED
    picture = Picture("Mean mel spectrogram", portrait.spectrogram, False, *edges, private=private)
    mean = Example("mean", f"of {portrait.tokens:,} tokens", pictures=[picture])
    return [mean, *(_example(each, tokens, tape) for each in portrait.examples)]


def _example(heard: Firing, tokens: Tokens, tape: Tape) -> Example:
    utterance, span = tokens.utterances[tokens.utterance[heard.token]], tokens.spans[[heard.token]]
    (word,) = labels_at(utterance.words, span)
    source = f"{utterance.speaker}, {utterance.id}, {span[0, 0] / SAMPLE_RATE:.2f} s"
    start, end = (tape.around[tape.chosen.searchsorted(heard.token)] / SAMPLE_RATE).tolist()
    return Example(
        label=tokens.classes.scored[tokens.phone[heard.token]],
        detail=heard.strength,
        source=source,
        excerpt=TapeExcerpt(word or "play", start, end),
    )
