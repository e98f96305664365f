"""From a corpus folder to features: with an empty cache, and then with a full one."""

import os
import resource
import sys
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.timing import now
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.corpus.synthetic import synthetic_corpus
from phonecnn.data.segments import SegmentData


def preparation(root: str | None) -> str:
    root = root or str(synthetic_corpus(24, 24).root)
    seconds = []
    with TemporaryDirectory() as cache, patch.dict(os.environ, PHONECNN_CACHE=cache):
        for _ in range(2):
            start = now()
            data = SegmentData(root=root)
            data.setup()
            seconds.append((now() - start) / 1000)
    audio = sum(each.num_samples for each in data.corpus.utterances) / SAMPLE_RATE
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    return (
        f"features of {audio / 3600:.2f} hours: {seconds[0]:.1f} s cold "
        f"({audio / seconds[0]:.0f}x real time), {seconds[1]:.1f} s cached, peak {peak:.1f} GB"
    )
