"""The tables and figures of Kemper (2015), for this network."""

from collections import Counter
from typing import Any

import numpy as np

from phonecnn.analyses.deconvnet.report.figures import gallery
from phonecnn.analyses.deconvnet.sensitivity import front_back_score, sensitivity
from phonecnn.analyses.deconvnet.study import CorpusStudy, Study
from phonecnn.analyses.deconvnet.survey import Tops
from phonecnn.phonetics.classes import Phone
from phonecnn.report.section import Figure, Section, Table

_KINDS = {"consonant": "consonants", "vowel": "vowels", "neither": "neither"}
_HEADINGS = {
    "sse": "Squared error",
    "corr": "Correlation",
    "untrained_sse": "Error, untrained",
    "untrained_corr": "Correlation, untrained",
    "random_sse": "Error, noise",
    "random_corr": "Correlation, noise",
}
_BARS = {
    "experiment_1": ("Labels of the top inputs (Figure 12)", "Top inputs"),
    "intensity": ("Intensity per label (Figure 15)", "Mean maximum"),
    "experiment_2": ("Labels of the top averages (Figure 19)", "Top averages"),
}


def thesis_section(study: CorpusStudy) -> Section:
    spectrograms = study.spectrograms
    first = np.concatenate([spectrograms.labels[x.inputs.item] for x in study.layers])
    second = np.concatenate([x.classes[x.averages.item] for x in study.layers])
    counts = [
        np.bincount(x, minlength=len(spectrograms.names))[study.classes] for x in (first, second)
    ]
    labels = [
        {"label": spectrograms.names[index], "items": int((spectrograms.labels == index).sum())}
        | {"experiment_1": one, "experiment_2": two, "intensity": intensity}
        for index, one, two, intensity in zip(study.classes, *counts, study.intensity, strict=True)
    ]
    tables = [
        _similarity(study),
        Table("label_counts", "Top inputs and intensity per label", labels),
    ]
    figures = [*gallery(study, experiment=2), *(_bars(study, labels, column) for column in _BARS)]
    notes = [
        f"Experiment 1 projects each feature's top {study.method.top} held-out inputs. Experiment "
        f"2 projects its top {study.method.top_averages} among the classes' average inputs, each "
        "scaled to 0..1. The numbers of tables and figures are the thesis's. They describe this "
        "network, and test nothing."
    ]
    if study.phonetic:
        tables.insert(1, _sensitivity(study))
        figures.append(_front_back(study))
        notes.append(_vowel_note(study, labels))
    if unknown := [name for name, phone in spectrograms.phones.items() if phone is None]:
        notes.append(f"These labels have no phonetic class: {', '.join(unknown)}.")
    if study.inversions:
        caption = (
            "Correlation of waveforms with their inverted spectrograms, at this network's window "
            "and hop. The network sees only magnitudes, from which the phase has to be guessed."
        )
        rows = [each._asdict() for each in study.inversions]
        tables.append(
            Table(
                "inversion",
                "Inverting the spectrogram (footnote 5)",
                rows,
                caption,
                headings=_HEADINGS,
            )
        )
    notes += _likeness_note(study)
    return Section("thesis", "Kemper's experiments", 40, [], notes, tables=tables, figures=figures)


def _likeness_note(study: Study) -> list[str]:
    layer = study.layers[-1]
    within, between = layer.similarity[:2]
    values = [
        x.corr for x in (within.trained, between.trained, within.untrained, between.untrained)
    ]
    if len(study.layers) < 2 or np.isnan(values).any():
        return []
    return [
        f"In {layer.layer.name}, one feature's pictures from different inputs correlate at "
        f"{values[0]:.2f}, and those of different features at {values[1]:.2f}. An untrained "
        f"network gives {values[2]:.2f} and {values[3]:.2f}, and noise {within.random.corr:.2f}."
    ]


def _similarity(study: Study) -> Table:
    rows = [
        {"experiment": each.experiment, "layer": layer.layer.name, "comparison": each.comparison}
        | each.trained._asdict()
        | {f"untrained_{name}": value for name, value in each.untrained._asdict().items()}
        | {f"random_{name}": value for name, value in each.random._asdict().items()}
        | {"pairs": each.pairs}
        for layer in study.layers
        for each in layer.similarity
    ]
    caption = (
        "Projections of the same feature (within), of different ones (between), and of the same "
        "feature in both experiments (methods). Alike means a low error and a high correlation. "
        "The baselines are an untrained network at the same inputs and positions, and random noise."
    )
    rows.sort(key=lambda row: row["experiment"])
    return Table(
        "similarity", "Similarity of projections (Tables 1 to 3)", rows, caption, headings=_HEADINGS
    )


def _rankings(study: Study, ranking: Tops) -> list[list[Phone | None]]:
    phones = [study.spectrograms.phones.get(name) for name in study.spectrograms.names]
    return [[phones[each] for each in classes] for classes in study.classes[ranking.item]]


def _sensitivity(study: Study) -> Table:
    rows = []
    for layer in study.layers:
        row: dict[str, Any] = {"layer": layer.layer.name}
        for prefix, ranking in (("", layer.ranking), ("untrained_", layer.untrained_ranking)):
            counts = Counter(map(sensitivity, _rankings(study, ranking)))
            row |= {prefix + column: counts[kind] for kind, column in _KINDS.items()}
        rows.append(row)
    caption = (
        "At least 3 of the top 5 average phones are of that kind, and at most 1 of the other. The "
        "rule gives an untrained network's features a kind too."
    )
    return Table("sensitivity", "Features by kind of phone (Table 4)", rows, caption)


def _front_back(study: Study) -> Figure:
    layer, scores = study.layers[-1], range(3, 22, 3)
    found = Counter((sensitivity(x), front_back_score(x)) for x in _rankings(study, layer.ranking))
    data = {
        "labels": [str(score) for score in scores],
        "series": {
            f"{kind}-sensitive": np.array([found[kind, score] for score in scores])
            for kind in ("vowel", "consonant")
        },
        "xlabel": "Score of the top three phones (3 is front, 21 is back)",
        "ylabel": f"Features of {layer.layer.name}",
    }
    title = "Front or back (Figure 20)"
    return Figure("front_back", title, "bars", data, "The bars are stacked.", (4.5, 2.4))


def _kind(study: Study, label: str) -> str:
    phone = study.spectrograms.phones.get(label)
    return _KINDS[phone.kind] if phone else "no class"


def _bars(study: Study, rows: list[dict[str, Any]], column: str) -> Figure:
    title, ylabel = _BARS[column]
    ranked = sorted(rows, key=lambda row: -row[column])
    kinds = np.array([_kind(study, row["label"]) for row in ranked])
    values = np.array([row[column] for row in ranked])
    order = [kind for kind in ("vowels", "consonants", "neither", "no class") if kind in kinds]
    data = {
        "labels": [row["label"] for row in ranked],
        "series": {kind: values * (kinds == kind) for kind in order},
        "xlabel": "Label",
        "ylabel": ylabel,
    }
    return Figure(f"labels_{column}", title, "bars", data, size=(7.0, 2.4))


def _vowel_note(study: Study, rows: list[dict[str, Any]]) -> str:
    def share(column: str) -> str:
        vowels = sum(row[column] for row in rows if _kind(study, row["label"]) == "vowels")
        return f"{vowels / max(sum(row[column] for row in rows), 1):.0%}"

    return (
        f"Vowels are {share('items')} of the held-out items, {share('experiment_1')} of the top "
        f"inputs and {share('experiment_2')} of the top averages."
    )
