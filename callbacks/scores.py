"""A classifier's accuracy, as a callback."""

from phonecnn.analyses.scores.analysis import ClassScores

from .analyze import Named


class Scores(Named):
    kind = ClassScores
