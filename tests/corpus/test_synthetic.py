from collections import Counter

import numpy as np

from phonecnn.corpus.synthesis.sounds import SOUNDS, WORDS
from phonecnn.corpus.synthetic import synthetic_corpus
from phonecnn.phonetics.classes import BROAD_CLASSES, describe


def test_the_corpus_holds_every_phone_for_every_speaker():
    corpus = synthetic_corpus(speakers=2, utterances=4)
    assert corpus.synthetic and corpus.phone_set == "arpabet" and not corpus.left_out
    assert Counter(u.speaker for u in corpus.utterances) == {"voice01": 4, "voice02": 4}
    assert 2.6 < np.mean([u.num_samples for u in corpus.utterances]) / 16000 < 3.4
    for speaker in corpus.speakers:
        own = [u for u in corpus.utterances if u.speaker == speaker]
        assert {interval.label for u in own for interval in u.intervals} == set(SOUNDS)
    for utterance in corpus.utterances:
        for start, end, word in utterance.words:
            inside = [i.label for i in utterance.intervals if start <= i.start < end]
            assert tuple(inside) == WORDS[word]


def test_each_broad_class_has_two_phones_or_more():
    counts = Counter(describe(label, "arpabet").broad_class for label in SOUNDS)
    assert min(counts[name] for name in BROAD_CLASSES) >= 2


def test_the_seed_alone_decides(tmp_path, monkeypatch):
    fingerprints = []
    for cache, seed in (("a", 0), ("b", 0), ("b", 1)):
        monkeypatch.setenv("PHONECNN_CACHE", str(tmp_path / cache))
        fingerprints.append(synthetic_corpus(1, 1, seed).fingerprint)
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]
