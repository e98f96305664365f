"""Whether an alignment is believable, and its tiers if it is."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from phonecnn.corpus.alignment.decoding import FRAME, Placed
from phonecnn.corpus.alignment.words import Word
from phonecnn.corpus.records import SAMPLE_RATE, Interval
from phonecnn.phonetics.folding import SILENCE

# The lowest scores per frame that pass, set on LibriSpeech with right and wrong transcripts: over
# all words, over any second, and over any half second of what is taken for a pause.
_WORST_MEAN, _WORST_SECOND, _WORST_PAUSE = -72, -92, -60
_SECOND = SAMPLE_RATE // FRAME


def misfit(placed: Sequence[Placed], words: Sequence[Word], tolerance: float) -> str:
    """Say how a transcript fails to fit, or nothing. `tolerance` scales the limits."""
    if not placed:
        return "its words cannot all be found in the audio"
    lengths = [phone.end - phone.start for phone in placed]
    scores = np.repeat([phone.score for phone in placed], lengths) / np.repeat(lengths, lengths)
    spoken = np.repeat([phone.word is not None for phone in placed], lengths)
    guessed = np.repeat([p.word is not None and not words[p.word].known for p in placed], lengths)
    if not (spoken & ~guessed).any():
        return "none of its words is in the dictionary"
    scores[guessed] = mean = scores[spoken & ~guessed].mean()
    local = np.maximum(
        _running_mean(scores, _SECOND) / _WORST_SECOND,
        _running_mean(scores * ~spoken, _SECOND // 2) / _WORST_PAUSE,
    )
    if (worst := max(mean / _WORST_MEAN, local.max())) <= tolerance:
        return ""
    fault = (
        "the words sound unlike the audio"
        if mean / _WORST_MEAN > tolerance
        else f"the words do not account for the sound near {local.argmax() / _SECOND:.1f} s"
    )
    return f"{fault} (it needs tolerance={np.floor(worst * 10 + 1) / 10:.1f})"


def tiers_of(
    placed: Sequence[Placed], words: Sequence[Word], num_samples: int
) -> dict[str, list[Interval]]:
    """Give `words` and `phones`. An unknown word is one `spn`, which training leaves out."""
    ends = [*(phone.start * FRAME for phone in placed[1:]), num_samples]
    tiers: dict[str, list[Interval]] = {"words": [], "phones": []}
    for index, group in groupby(zip(placed, ends, strict=True), lambda pair: pair[0].word):
        phones = [Interval(phone.start * FRAME, end, phone.phone) for phone, end in group]
        whole = Interval(phones[0].start, phones[-1].end, "spn")
        if index is None:
            # PocketSphinx may put a noise where it finds neither a word nor silence.
            names = (
                phone._replace(label=SILENCE if phone.label == "SIL" else "spn") for phone in phones
            )
            for label, same in groupby(names, lambda phone: phone.label):
                run = list(same)
                tiers["phones"].append(Interval(run[0].start, run[-1].end, label))
        else:
            tiers["words"].append(whole._replace(label=words[index].text))
            tiers["phones"] += phones if words[index].known else [whole]
    return tiers


def _running_mean(values: np.ndarray, width: int) -> np.ndarray:
    return np.convolve(values, np.full(width, 1 / width))[width // 2 :][: len(values)]
