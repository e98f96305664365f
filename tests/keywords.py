"""Small folders of clips, and a small keyword job."""

from itertools import product

import numpy as np
from scipy.ndimage import gaussian_filter

from tests.commands import QUICK
from tests.corpus.trees import write_audio

PEOPLE = ("ann", "bob", "cat", "dan", "eve")
SMALL_KEYWORDS = [
    "model=keyword_cnn",
    *QUICK,
    "callbacks=none",
    "data.synthetic_speakers=4",
    "data.synthetic_utterances=1",
    "data.batch_size=8",
    "model.n_h=2",
    "trainer.max_epochs=1",
]


def clips(root, name="{word}/{who}_nohash_{take}.wav", words=("yes", "no"), people=PEOPLE, takes=1):
    for word, who, take in product(words, people, range(takes)):
        write_audio(root / name.format(word=word, who=who, take=take), seconds=0.1)
    return root


def smooth_filters(rng, count):
    """Unrelated filters, cut from a larger smooth field so that they are not periodic."""
    return gaussian_filter(rng.standard_normal((count, 20, 44)), (0, 1.5, 3))[:, 6:14, 12:32]


def planted_tree(rng, widths=(2, 4, 8, 16, 32)):
    """Give filters by width, each its parent plus a change, and each width's true parents."""
    filters, parents = {widths[0]: smooth_filters(rng, widths[0])}, {}
    for width in widths[1:]:
        parents[width] = rng.permutation(np.arange(width) // 2)
        change = rng.standard_normal((width, 8, 20))
        filters[width] = (
            filters[width // 2][parents[width]] + 0.4 * filters[widths[0]].std() * change
        )
    return filters, parents
