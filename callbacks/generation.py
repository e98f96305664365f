"""A job's first-layer filters, as a callback."""

from phonecnn.analyses.genealogy.analysis import FirstFilters

from .analyze import Named


class Generation(Named):
    kind = FirstFilters
