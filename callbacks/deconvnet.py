"""What each feature of a convnet detects, as a callback."""

from phonecnn.analyses.deconvnet.analysis import FeatureProjection

from .analyze import Named


class Deconvnet(Named):
    kind = FeatureProjection
