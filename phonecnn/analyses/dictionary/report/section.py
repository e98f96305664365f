"""The dictionary's section: its findings, its method and its parts."""

from phonecnn.analyses.dictionary.detection import Detection
from phonecnn.analyses.dictionary.kinship import ALIKE, Descent
from phonecnn.analyses.dictionary.report.cards import feature_cards
from phonecnn.analyses.dictionary.report.figures import figures
from phonecnn.analyses.dictionary.report.tables import Row, feature_rows, layer_row, tables
from phonecnn.analyses.dictionary.study import LayerStudy, Studies, detects_better
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.counts import counted
from phonecnn.report.estimates import SYMBOLS, capitalised, listed, worded
from phonecnn.report.highlights import certainty
from phonecnn.report.section import Highlight, Section
from phonecnn.report.sounds import as_tape
from phonecnn.report.table_files import is_missing
from phonecnn.stats.intervals import FEWEST_SPEAKERS

_COMPARED = ("explained_variance", "feature_f1")
_METRICS = ("pca_explained_variance", "l0", "dead", "unit_f1", "untrained_f1", "named", "recurring")
_PRIVATE = {"speaker": "one speaker's voice", "word": "a word"}
_TAPE_GAIN = 2


def dictionary_section(result: Studies, cards: int, phones: list[str]) -> Section:
    studies, tape = result.layers, result.tape
    rows = {layer: layer_row(layer, study) for layer, study in studies.items()}
    features = [row for layer, study in studies.items() for row in feature_rows(layer, study)]
    notes = [_controls(study, rows[layer]) for layer, study in studies.items()]
    return Section(
        name="dictionary",
        title="Dictionary of features",
        order=33,
        findings=[_finding(study, rows[layer], result) for layer, study in studies.items()],
        highlights=[_highlight(study, rows[layer], result) for layer, study in studies.items()],
        notes=[*notes, *_method(result), *_undivided(result, phones)],
        metrics={key: x for row in rows.values() for key, x in _metrics(row, result.split).items()},
        tables=tables(result, list(rows.values()), features),
        figures=figures(result, phones),
        cards=feature_cards(result, features, cards),
        tape=as_tape(_TAPE_GAIN * tape.samples) if tape else None,
        redactions=_redactions(result),
        method=_for_a_paper(result),
    )


def _redactions(result: Studies) -> dict[str, str]:
    """A common word may be someone's name too. A keyword model's classes are its labels."""
    labels = (x.label for study in result.layers.values() for x in study.found.names if x)
    return {x.name: _PRIVATE[x.kind] for x in labels if x.kind in _PRIVATE and not x.of_phones}


def _metrics(row: Row, split: str) -> dict[str, float]:
    """A sweep compares the keys under `test/`. Those under `val/` are a training's curves."""
    prefix = f"dictionary/{row['layer']}"
    found = {f"{prefix}/{key}": row[key] for key in (*_METRICS, "spliced_changed")}
    found |= {f"{prefix}/val_{key}": row[f"val_{key}"] for key in _COMPARED}
    found |= {f"{split}/{prefix}/{key}": row[key] for key in _COMPARED}
    return {key: value for key, value in found.items() if not is_missing(value)}


def _rivals(study: LayerStudy) -> dict[str, Detection]:
    blank = study.untrained
    untrained = {"an untrained network's features": blank.held_out.detection} if blank else {}
    return {"the layer's units": study.units} | untrained


def _beaten(study: LayerStudy, result: Studies) -> list[str]:
    own, layers = study.found.held_out.detection, len(result.layers)
    return [name for name, each in _rivals(study).items() if detects_better(own, each, layers)]


def _highlight(study: LayerStudy, row: Row, result: Studies) -> Highlight:
    rivals = _rivals(study)
    what = "word" if result.tokens.classes.phone_set == "words" else "phone"
    claim = (
        f"Of {row['size']:,} features in layer {row['layer']}, the best for each {what} finds it "
        f"with a mean F1 of {row['feature_f1']:.2f}."
    )
    control = listed([f"{name} reach {each.estimate.value:.2f}" for name, each in rivals.items()])
    unbeaten = [name for name in rivals if name not in _beaten(study, result)]
    sure = certainty(not unbeaten, len(result.speakers[2]))
    basis = f"They may be no better than {listed(unbeaten, 'or')}." if unbeaten else ""
    caveat = f"{row['recurring']:.0%} of the features recur under another seed."
    return Highlight(claim, f"{capitalised(control)}.", sure, basis, caveat, "dictionary_phones")


def _finding(study: LayerStudy, row: Row, result: Studies) -> str:
    own, blank, beaten = study.found.held_out.detection, study.untrained, _beaten(study, result)
    against = [f"{each.estimate.value:.2f} for {name}" for name, each in _rivals(study).items()]
    verdict = f"They detect better than {listed(beaten, 'and than')}."
    if not beaten:
        few = len(result.speakers[2]) < FEWEST_SPEAKERS
        verdict = (
            f"A test of that takes {FEWEST_SPEAKERS} speakers." if few else "A gain is not shown."
        )
    what = "word" if result.tokens.classes.phone_set == "words" else "phone"
    named = [f"{row['shuffled_named']:.0%} with shuffled labels"]
    named += [f"{row['untrained_named']:.0%} in an untrained network"] if blank else []
    return (
        f"Layer {row['layer']}'s dictionary has {row['size']:,} features, and {row['named']:.0%} "
        f"of the live ones get a name ({', '.join(named)}). Each {what}'s best feature has a mean "
        f"F1 of {worded(own.estimate, 'f1')}, against {listed(against)}. {verdict}"
    )


def _controls(study: LayerStudy, row: Row) -> str:
    sentences = [
        f"In layer {row['layer']}, with {row['l0']:.0f} features active in a frame, the "
        f"dictionary keeps {row['explained_variance']:.0%} of the held-out variance, and "
        f"{row['k']} principal components keep {row['pca_explained_variance']:.0%}. "
        f"{row['dead']:.1%} of the features are dead. Under a second seed, {row['recurring']:.0%} "
        f"of the live ones recur with a cosine of {ALIKE} or more, and "
        f"{row['recurring_by_chance']:.0%} would by chance."
    ]
    if outputs := study.outputs:
        sentences.append(
            f"With the reconstruction in the layer's place, {row['spliced_changed']:.1%} of the "
            f"output's {SYMBOLS[outputs.unit]} change in {outputs.seconds:.0f} s of held-out "
            f"speech. The components change {row['pca_spliced_changed']:.1%}, and the mean frame "
            f"{row['mean_spliced_changed']:.1%}."
        )
    if not study.untrained:
        sentences.append("The untrained network's layer never varies, so it has no dictionary.")
    return " ".join([*sentences, *([genealogy_sentence(study.descent)] if study.descent else [])])


def genealogy_sentence(tree: Descent) -> str:
    two = tree.genealogy.tests["two_children"]
    verdict = (
        "Features split in two" if tree.genealogy.balanced() else "A split in two is not shown"
    )
    return (
        f"{verdict}: {two.value:.0%} of a smaller dictionary's features have exactly two children "
        f"in the next, against {two.expected['heirs']:.0%} if they merely recurred beside new "
        f"ones, and {two.expected['mirrors']:.0%} if they were unrelated."
    )


def _for_a_paper(result: Studies) -> str:
    fitted = [
        f"layer {layer} ({x.recipe.size:,} features, {x.recipe.k} active, {x.recipe.steps:,} steps)"
        for layer, x in result.layers.items()
    ]
    blank = any(each.untrained for each in result.layers.values())
    return (
        f"A BatchTopK sparse autoencoder (Bussmann et al. 2024) was fitted to {listed(fitted)}. "
        "Its features were named on the fitting speakers and scored on held-out ones, beside the "
        f"layer's own units{' and the same dictionary of an untrained copy' * blank}."
    )


def _method(result: Studies) -> list[str]:
    fitting, _, held_out = result.speakers
    tokens = result.tokens
    as_split = set(held_out) == set(tokens.speaker[tokens.split == result.split])
    who = (
        ""
        if as_split
        else " Those are not the corpus's test speakers; see tables/dictionary_speakers.csv."
    )
    method = (
        "A dictionary rebuilds each frame from a few of many features (BatchTopK, Bussmann et "
        f"al. 2024). It is fitted, and its names and thresholds are chosen, on "
        f"{counted(len(fitting), 'speaker')}, and all scores are of "
        f"{counted(len(held_out), 'other')}.{who} A voice is scored on "
        "those and on its own other recordings. Precision is the share of the frames in which a "
        "feature fires that have its label, and recall is the share of the label's frames in "
        "which it fires. F1 joins the two. A feature is named only if its precision lies at "
        "least halfway from chance to 100%, with an F1 of 0.1, on both sets of frames. An "
        "unexplained feature may be rare, or stand for something that the labels lack."
    )
    if not result.has_pitch:
        method += " No feature can be named after a pitch, which needs phonecnn[praat]."
    if not result.tape:
        return [method]
    seconds, heard = len(result.tape.samples) / SAMPLE_RATE, set(tokens.speaker[result.tape.chosen])
    examples = (
        f"The cards' spectrograms and examples come from {seconds:.0f} s by {len(heard)} "
        "speakers, held out or not. A spectrogram is centred on the frames in which the feature "
        "fires. The examples run from its strongest token there to a weak one."
    )
    return [method, examples]


def _undivided(result: Studies, phones: list[str]) -> list[str]:
    names = result.tokens.classes.scored
    divided = {names[phone] for study in result.layers.values() for phone in study.divisions}
    missing = [phone for phone in phones if phone not in divided]
    return [f"No feature is named after {listed(missing, 'or')}."] if missing else []
