"""The terms of art that a page explains where they first appear."""

import re
from collections.abc import Iterator

from phonecnn.report.section import Section

# By term, a pattern that finds it and its meaning.
_TERMS = {
    "Probe": (
        r"\b[Pp]robe",
        "a simple, linear classifier that reads a label from a layer. It shows what the layer "
        "holds, and not what the model uses.",
    ),
    "Token": (r"\b[Tt]oken", "one spoken instance of a phone or a word."),
    "Unit": (r"\b[Uu]nits?\b", "one artificial neuron, or one channel of a layer."),
    "Untrained copy": (
        r"\b[Uu]ntrained",
        "the same network with random weights. It shows what the design gives without learning.",
    ),
    "Shuffled labels": (r"\b[Ss]huffled", "the labels dealt at random, which shows chance."),
    "Log-mel": (r"\b[Ll]og-mel", "a plain spectrogram. It shows what the sound itself gives away."),
    "Held out": (r"\b[Hh]eld[- ]out", "kept out of the training or fitting that is being judged."),
    "95% interval": (
        r"95% interval|\(-?[\d.]+%? to [+-]?[\d.]+%?\)",
        "the range, often in brackets, in which the true figure probably lies.",
    ),
    "Jackknife": (r"jackknife", "a way to get an interval, by leaving out each speaker in turn."),
    "Recall": (r"\b[Rr]ecall\b", "the share of a class's tokens that are found or labelled right."),
    "Balanced accuracy": (
        r"[Bb]alanced accuracy",
        "the mean of each class's own accuracy, so that rare classes count as much as common ones.",
    ),
    "R²": (r"R²", "the share of a number's variance that is predicted. 0 is as good as its mean."),
    "ABX": (
        r"\bABX\b",
        "a test without any fitting. Is a token X nearer to A, another of its own phone, than to "
        "B, one of a different phone? Guessing gives an error of 50%.",
    ),
    "AUC": (
        r"\bAUC",
        "how often a unit responds more to a token of a class than to another token. 0.5 is "
        "chance, and 1 is perfect.",
    ),
    "KL": (
        r"\bKL\b",
        "the Kullback-Leibler divergence, which says how far apart two phones lie. It is 0 if they "
        "coincide, and is counted in nats.",
    ),
    "CKA": (r"\bCKA\b", "how alike two layers arrange the same tokens, from 0 to 1."),
    "F1": (
        r"\bF1\b",
        "one score, from 0 to 1, for finding all of a label's frames and no others. It is not the "
        "first formant.",
    ),
    "PCA": (
        r"\bPCA|principal (components|axes)",
        "principal component analysis, the best linear summary in so many numbers.",
    ),
    "Bottleneck": (r"\b[Bb]ottleneck", "the narrowest layer of an autoencoder."),
    "Morph": (r"\b[Mm]orph", "a small map that is fitted from one run's codes to another's."),
    "det J": (r"det J", "the determinant of a morph's Jacobian. It changes sign at a fold."),
    "Head": (r"\bhead\b", "the last part of a model, which turns a layer into classes or text."),
    "Lens": (r"\b[Ll]ens\b", "what the model would write if an earlier layer were its last."),
    "Ablation": (r"\b[Aa]blat", "switching units off, to see what the model then loses."),
    "Projection": (r"\b[Pp]roject(ion|ed)", "a picture of what, in one input, drives a feature."),
}


class Glossary:
    """Hands out each term once, in the order in which a page is written."""

    def __init__(self) -> None:
        self._left = dict(_TERMS)

    def new_in(self, texts: list[str]) -> dict[str, str]:
        text = "\n".join(texts)
        places = {term: re.search(pattern, text) for term, (pattern, _) in self._left.items()}
        found = sorted((place.start(), term) for term, place in places.items() if place)
        return {term: self._left.pop(term)[1] for _, term in found}

    def new_in_section(self, section: Section) -> dict[str, str]:
        return self.new_in(list(_texts(section)))


def _texts(section: Section) -> Iterator[str]:
    yield from (section.title, *section.findings, *section.notes)
    for figure in section.figures:
        yield from (figure.title, figure.caption)
    for table in (each for each in section.tables if each.shown):
        yield from (table.title, table.caption, *table.headings.values())
