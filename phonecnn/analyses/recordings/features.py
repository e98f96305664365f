"""Where a dictionary's strongest features fire in an excerpt."""

import numpy as np

from phonecnn.analyses.dictionary.study import LayerStudy
from phonecnn.analyses.recordings.excerpts import Excerpt
from phonecnn.analyses.recordings.hearing import Answers, Listener
from phonecnn.corpus.records import SAMPLE_RATE

_SHOWN = 8


def strongest_features(
    listener: Listener, study: LayerStudy, excerpt: Excerpt
) -> dict[int, Answers]:
    """Give those with the highest peaks, one for each name. Named ones come first.

    A named one counts only above the threshold at which its name holds.
    """
    subject, names = listener.subject, study.found.names
    steps, windows = listener.windows(excerpt)
    intervals, rate = (windows / SAMPLE_RATE).tolist(), subject.encoder.sample_rate
    values = study.dictionary.activations(subject, excerpt.heard, intervals, rate)
    labels = [each.label.name if each and each.named else None for each in names]
    least = np.array([each.threshold if each and each.named else 0 for each in names])
    fires, peaks = (values > 0) & (values >= least), values.max(0)
    firing = np.flatnonzero(fires.any(0)).tolist()
    chosen: dict[str | int, int] = {}
    for feature in sorted(firing, key=lambda each: (labels[each] is None, -peaks[each])):
        chosen.setdefault(labels[feature] or feature, feature)
    return {
        feature: Answers(
            steps, [(labels[feature] or "unexplained") * x for x in fires[:, feature].tolist()]
        )
        for feature in list(chosen.values())[:_SHOWN]
    }
