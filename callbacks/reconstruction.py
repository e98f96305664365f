"""An autoencoder's explained variance, as a callback."""

from phonecnn.analyses.reconstruction.analysis import ExplainedVariance

from .analyze import Named


class Reconstruction(Named):
    kind = ExplainedVariance
