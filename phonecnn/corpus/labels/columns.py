"""The former home of `lab_kind`."""

from phonecnn.corpus.labels.htk import lab_kind

__all__ = ["lab_kind"]
