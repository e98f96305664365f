"""How well the aligner does on a corpus that has word and phone labels of its own.

python -m benchmarks.alignment boundaries CORPUS ALIGNED
python -m benchmarks.alignment misfits CORPUS [COUNT]
"""

import sys
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np

from phonecnn.corpus.alignment.decoding import place_phones
from phonecnn.corpus.alignment.dictionary import load_dictionary
from phonecnn.corpus.alignment.fit import misfit
from phonecnn.corpus.alignment.words import words_of
from phonecnn.corpus.audio import read_audio
from phonecnn.corpus.reading import read_corpus
from phonecnn.corpus.records import SAMPLE_RATE, Interval, Utterance
from phonecnn.phonetics.folding import scoring_label

_RELEASES = {"cl": ("p", "t", "k", "ch"), "vcl": ("b", "d", "g", "jh")}


def boundary_errors(corpus: Path, aligned: Path) -> tuple[np.ndarray, int]:
    """Give the error in ms where both labellings have the same two phones, and how many
    boundaries the corpus has in all. Pauses count as phones, and all are folded to 39.
    """
    ours = {_name(each): each for each in read_corpus(aligned, keep_sa=True).utterances}
    errors, total = [], 0
    for utterance in read_corpus(corpus, keep_sa=True).utterances:
        truth = _phones(utterance)
        total += len(truth) - 1
        found = _phones(ours[_name(utterance)]) if _name(utterance) in ours else []
        theirs, mine = ([phone.label for phone in phones] for phones in (truth, found))
        for i, j, size in SequenceMatcher(None, theirs, mine, autojunk=False).get_matching_blocks():
            errors += [found[j + k].start - truth[i + k].start for k in range(1, size)]
    return np.abs(errors) * 1000 / SAMPLE_RATE, total


def refusals(corpus: Path, count: int) -> dict[str, tuple[int, int]]:
    """Give how many transcripts of each kind are refused, and how many were tried.

    A swapped one is that of the recording nearest in length, which is the hardest to notice.
    """
    everything = sorted(read_corpus(corpus).utterances, key=lambda each: each.num_samples)
    chosen = np.random.default_rng(0).permutation(len(everything))[:count]
    dictionary, refused = load_dictionary(), Counter[str]()
    for index in chosen:
        wave = read_audio(everything[index].audio)
        own = [word.label for word in everything[index].words]
        others = sorted(everything, key=lambda each: abs(each.num_samples - len(wave)))
        texts = ([word.label for word in other.words] for other in others)
        for kind, text in {
            "right": own,
            "swapped": next(text for text in texts if text != own),
            "without the last third": own[: len(own) * 2 // 3],
            "without the last word": own[:-1],
        }.items():
            words = words_of(" ".join(text), dictionary)
            refused[kind] += bool(misfit(place_phones(wave, words), words, 1.0))
    return {kind: (number, len(chosen)) for kind, number in refused.items()}


def _name(utterance: Utterance) -> tuple[str, str]:
    return utterance.speaker, utterance.audio.stem


def _phones(utterance: Utterance) -> list[Interval]:
    """Join each of TIMIT's closures to its release, and neighbours that fold to one phone."""
    phones: list[Interval] = []
    for phone in utterance.intervals:
        if phones and phone.label in _RELEASES.get(phones[-1].label, ()):
            phone = phone._replace(start=phones.pop().start)
        phones.append(phone)
    folded = [
        phone
        if phone.label in _RELEASES
        else phone._replace(label=scoring_label(phone.label, "arpabet"))
        for phone in phones
    ]
    return [phone for i, phone in enumerate(folded) if not i or phone.label != folded[i - 1].label]


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["boundaries", corpus, aligned]:
            errors, total = boundary_errors(Path(corpus), Path(aligned))
            print(
                f"{len(errors)} of {total} boundaries: median {np.median(errors):.1f} ms, "
                f"{np.mean(errors <= 20):.1%} within 20 ms"
            )
        case ["misfits", corpus, *count]:
            for kind, (refused, tried) in refusals(Path(corpus), int(*count or ["40"])).items():
                print(f"{kind}: {refused} of {tried} refused")
        case _:
            sys.exit(__doc__)
