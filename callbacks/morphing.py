"""Maps between an autoencoder's runs, as a callback."""

from phonecnn.analyses.morphing.analysis import RunMorphing

from .analyze import Named


class Morphing(Named):
    kind = RunMorphing
