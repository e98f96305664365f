from itertools import permutations, product

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from phonecnn.analysis.layerwise.abx import abx, draw_cells
from phonecnn.analysis.layerwise.cka import cka
from phonecnn.analysis.layerwise.comparing import Answers, compare
from phonecnn.analysis.layerwise.probes import PENALTIES, fit_probes, shuffled
from phonecnn.analysis.layerwise.speaker_folds import cross_validated, held_out
from phonecnn.data.targets import Target
from phonecnn.layers.timing import Timing


def slow_abx(vectors, phone, speaker, across):
    def angle(i, j):
        cosine = vectors[i] @ vectors[j] / np.linalg.norm(vectors[i]) / np.linalg.norm(vectors[j])
        return round(float(np.arccos(min(cosine, 1))), 6)

    def tokens(p, s):
        return [i for i in range(len(phone)) if phone[i] == p and speaker[i] == s]

    by_pair = []
    for first, second in permutations(set(phone), 2):
        by_speakers = []
        for s, t in product(set(speaker), repeat=2):
            triples = product(tokens(first, s), tokens(second, s), tokens(first, t))
            errors = [
                0.5 if angle(x, a) == angle(x, b) else float(angle(x, b) < angle(x, a))
                for a, b, x in triples
                if x != a
            ]
            if errors and (s != t) == across:
                by_speakers.append(np.mean(errors))
        if by_speakers:
            by_pair.append(np.mean(by_speakers))
    return np.mean(by_pair)


def test_abx_matches_a_loop_with_ties_and_uneven_cells():
    random = np.random.default_rng(0)
    phone, speaker = random.integers(3, size=36), random.choice(list("abcde"), 36)
    vectors = (
        random.normal(size=(12, 3))[random.integers(12, size=36)] + np.eye(3)[phone % 2]
    ).astype("f")
    found = abx(vectors, draw_cells(phone, speaker, np.ones(36, bool), 8, 5, seed=0))
    vectors = vectors.astype(float)
    assert found.within.value == pytest.approx(slow_abx(vectors, phone, speaker, False))
    assert found.across.value == pytest.approx(slow_abx(vectors, phone, speaker, True))
    assert found.across.low < found.across.value < found.across.high


def test_abx_is_chance_for_a_constant_layer_and_absent_without_triples():
    phone, speaker = np.arange(8) % 2, np.array(["a"] * 8)
    found = abx(np.ones((8, 3)), draw_cells(phone, speaker, np.ones(8, bool), 4, 5, seed=0))
    assert found.within == (0.5, None, None) and found.across is None


def slow_hsic(x, y):
    """The U-statistic of Song et al. (2012), over every four distinct samples."""
    k, m = x @ x.T, y @ y.T
    terms = [
        k[i, j] * (m[i, j] + m[q, r] - 2 * m[i, q]) for i, j, q, r in permutations(range(len(x)), 4)
    ]
    return np.mean(terms)


def test_cka_matches_a_loop_and_has_no_bias():
    random = np.random.default_rng(0)
    x = random.normal(size=(9, 4)) + 3
    y = x @ random.normal(size=(4, 6)) + random.normal(size=(9, 6))
    wanted = slow_hsic(x, y) / np.sqrt(slow_hsic(x, x) * slow_hsic(y, y))
    assert cka([x, y]) == pytest.approx(np.array([[1, wanted], [wanted, 1]]))
    unrelated = cka(random.normal(size=(20, 32, 50)), random.normal(size=(20, 32, 50)))
    assert abs(unrelated.mean()) < 0.01


@pytest.fixture
def planted():
    random = np.random.default_rng(1)
    label, speaker = random.integers(4, size=600), np.array(list("abcdef"))[np.arange(600) % 6]
    vectors = random.normal(size=(4, 30))[label] * 0.4 + random.normal(size=(600, 30))
    vectors = vectors * np.geomspace(0.01, 100, 30) + 50
    vectors[:, 3] = 7
    return vectors.astype("f"), Target("phone", list("wxyz"), label), speaker


def test_a_probe_is_scikit_learns_ridge_with_the_penalty_that_tunes_best(planted):
    vectors, target, speaker = planted
    split = np.select([speaker == "a", speaker == "b"], ["test", "val"], "train")
    partial = Target("some", list("xy"), np.where(target.label < 2, target.label, -1))
    found = fit_probes(vectors, [target, partial], held_out(speaker, split))
    for each, probe in zip((target, partial), found, strict=True):

        def scores(fit, penalty, label=each.label):
            fit = fit & (label >= 0)
            x = StandardScaler().fit(vectors[fit].astype(float)).transform(vectors.astype(float))
            one_hot = np.eye(label.max() + 1)[label[fit]]
            return Ridge(alpha=penalty * fit.sum()).fit(x[fit], one_hot).predict(x)

        hits = [
            (scores(split == "train", x).argmax(1) == each.label)[split == "val"].sum()
            for x in PENALTIES
        ]
        assert probe.penalties == {2: PENALTIES[np.argmax(hits)]}
        wanted = scores(split != "test", probe.penalties[2])
        np.testing.assert_allclose(probe.fitted[2](vectors), wanted, atol=1e-4)
        scored = (split == "test") & (each.label >= 0)
        assert (probe.guess == np.where(scored, wanted.argmax(1), -1)).all()


def test_a_speakers_probe_owes_nothing_to_that_speakers_fold(planted):
    vectors, target, speaker = planted
    folds = cross_validated(speaker, 3)
    own = folds.group == 0
    altered = Target("phone", target.classes, np.where(own, (target.label + 1) % 4, target.label))
    (first,), (second,) = (
        fit_probes(x, [y], folds)
        for x, y in ((vectors, target), (vectors + 0.01 * own[:, None], altered))
    )
    assert folds.scored.all() and first.penalties[0] == second.penalties[0]
    np.testing.assert_allclose(first.fitted[0](vectors), second.fitted[0](vectors), atol=1e-3)


def test_shuffled_labels_score_at_chance(planted):
    vectors, target, speaker = planted
    folds = cross_validated(speaker, 3)
    real, control = fit_probes(vectors, [target, shuffled(target, folds, 0)], folds)
    assert (real.guess == target.label).mean() > 0.7
    assert (control.guess == target.label).mean() < 0.4


def test_a_phone_takes_its_middle_third_or_the_nearest_frame():
    timing, spans = Timing(200, 320), np.array([[0, 3000], [1000, 1100], [0, 50], [9000, 9900]])
    assert timing.select(spans, 10, "middle_third").tolist() == [[3, 6], [3, 4], [0, 1], [9, 10]]
    assert timing.select(spans, 10, "centre")[0].tolist() == [4, 5]


def test_models_are_compared_on_shared_tokens_and_pairing_cancels_the_speakers():
    keys, speaker = np.arange(600), np.arange(600) // 100
    right = keys % 100 < 20 + 10 * speaker
    better = keys % 100 < 25 + 10 * speaker

    def answers(order, *layers):
        names, rows = [str(k) for k in range(len(layers))], np.array(layers)[:, order]
        return Answers("m", "m", [], names, "", keys[order], speaker[order], rows, keys, [])

    found = compare([answers(keys, keys < 0, right), answers(keys[499::-1], right, right, better)])
    first, second = found.models
    assert (found.tokens, found.speakers, second.partner) == (500, 5, [0, 0, 1])
    assert first.accuracy[1].value == pytest.approx(0.4) and first.accuracy[1].high > 0.48
    assert second.difference[2] == pytest.approx((0.05, 0.05, 0.05)) == second.lead
    assert compare([answers(keys[:5], right), answers(keys[5:], right)]) is None
