from itertools import permutations, product

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import sem, t
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from phonecnn.analyses.profile.abx import abx, draw_cells
from phonecnn.analyses.profile.comparing import Answers, compare
from phonecnn.analyses.profile.kl import pairwise_kl
from phonecnn.errors import UserError
from phonecnn.layers.timing import Timing
from phonecnn.stats.cka import cka
from phonecnn.stats.folds import cross_validated, held_out
from phonecnn.stats.intervals import SHARE, leaving_one_out
from phonecnn.stats.probes import PENALTIES, fit_probes
from phonecnn.stats.ranking import rank
from phonecnn.stats.target import Target, shuffled
from phonecnn.subject.options import METHODS


def slow_abx(vectors, phone, speaker, across):
    def angle(i, j):
        cosine = vectors[i] @ vectors[j] / np.linalg.norm(vectors[i]) / np.linalg.norm(vectors[j])
        return round(float(np.arccos(min(cosine, 1))), 6)

    def tokens(p, s):
        return [i for i in range(len(phone)) if phone[i] == p and speaker[i] == s]

    by_pair = []
    for first, second in permutations(set(phone), 2):
        by_speakers = []
        for s, u in product(set(speaker), repeat=2):
            triples = product(tokens(first, s), tokens(second, s), tokens(first, u))
            errors = [
                0.5 if angle(x, a) == angle(x, b) else float(angle(x, b) < angle(x, a))
                for a, b, x in triples
                if x != a
            ]
            if errors and (s != u) == across:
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


class Shrunk:
    def __init__(self, penalty):
        self.penalty = penalty

    def fit(self, x):
        self.covariance_ = np.cov(x.T, bias=True) + self.penalty * np.eye(x.shape[1])


def library_scores(method, penalty, x, label, fit):
    if method == "ridge":
        one_hot = np.eye(label.max() + 1)[label[fit]]
        return Ridge(alpha=penalty * fit.sum()).fit(x[fit], one_hot).predict(x)
    model = LinearDiscriminantAnalysis("lsqr", covariance_estimator=Shrunk(penalty))
    if method == "logistic":
        model = LogisticRegression(C=1 / penalty / fit.sum(), tol=1e-8, max_iter=1000)
    return model.fit(x[fit], label[fit]).predict_proba(x)


@pytest.mark.parametrize("method", METHODS)
def test_a_probe_is_scikit_learns_with_the_penalty_that_tunes_best(planted, method):
    vectors, target, speaker = planted
    split = np.select([speaker == "a", speaker == "b"], ["test", "val"], "train")
    partial = Target("some", list("xyz"), np.where(target.label < 3, target.label, -1))
    found = fit_probes(vectors, [target, partial], held_out(speaker, split), method)
    for each, probe in zip((target, partial), found, strict=True):

        def scores(fit, penalty, label=each.label):
            fit = fit & (label >= 0)
            x = StandardScaler().fit(vectors[fit].astype(float)).transform(vectors.astype(float))
            return library_scores(method, penalty, x, label, fit)

        hits = [
            (scores(split == "train", x).argmax(1) == each.label)[split == "val"].sum()
            for x in PENALTIES
        ]
        assert probe.penalties == {2: PENALTIES[np.argmax(hits)]}
        wanted, own = scores(split != "test", probe.penalties[2]), probe.fitted[2](vectors)
        own = own if method == "ridge" else softmax(own, axis=1)
        np.testing.assert_allclose(own, wanted, atol=3e-3 if method == "logistic" else 1e-4)
        scored = (split == "test") & (each.label >= 0)
        assert (probe.guess == np.where(scored, wanted.argmax(1), -1)).all()


def test_only_ridge_masks_a_class_that_lies_between_two_others():
    label, speaker = np.arange(900) % 3, np.repeat(list("abc"), 300)
    vectors = (label + np.random.default_rng(0).normal(0, 0.1, 900))[:, None].astype("f")
    target, folds = Target("phone", list("xyz"), label), cross_validated(speaker, 3)
    recall = {
        method: (fit_probes(vectors, [target], folds, method)[0].guess[label == 1] == 1).mean()
        for method in METHODS
    }
    assert recall["ridge"] < 0.3 and min(recall["lda"], recall["logistic"]) > 0.99


@pytest.mark.parametrize("method", METHODS)
def test_a_class_that_only_the_scored_speaker_has_is_never_the_answer(planted, method):
    vectors, target, speaker = planted
    label = np.where((target.label == 1) & (speaker != "a"), -1, target.label)
    folds = held_out(speaker, np.where(speaker == "a", "test", "train"))
    (probe,) = fit_probes(vectors, [Target("phone", target.classes, label)], folds, method)
    known = (speaker == "a") & (label != 1)
    assert 1 not in probe.guess and (probe.guess == label)[known].mean() > 0.7


def test_kl_is_that_of_the_planted_gaussians_whatever_the_speakers_add():
    random = np.random.default_rng(0)
    means, mixing = np.array([[0, 0, 0], [0, 0, 0], [3, 0, 0]]), random.normal(size=(3, 3))
    phone, speaker = random.integers(3, size=9000), random.integers(9, size=9000)
    codes, weights = (means[phone] + random.normal(size=(9000, 3))) @ mixing, leaving_one_out(9)
    found = pairwise_kl(codes, phone, speaker, weights)
    assert found[0] == pytest.approx(4.5 * np.array([[0, 0, 1], [0, 0, 1], [1, 1, 0]]), abs=0.2)
    without = pairwise_kl(
        codes[speaker < 8], phone[speaker < 8], speaker[speaker < 8], weights[:1, :8]
    )
    assert found[-1] == pytest.approx(without[0])
    # Each speaker has a code of their own for each phone, and they share none.
    private = 3 * random.normal(size=(9, 3, 3))
    codes = (private - private.mean(0))[speaker, phone] + random.normal(size=(9000, 3))
    assert pairwise_kl(codes, phone, speaker, weights)[0].max() <= 0


def test_a_layer_is_tied_with_the_best_unless_the_speakers_agree_that_it_is_worse():
    speakers = np.array([0.5, 0.6, 0.7, 0.8, 0.9, 0.7])
    wobble = np.array([1, -1, 1, -1, 1, -1])
    layers = np.array([speakers, speakers - 0.01 + 0.001 * wobble, speakers - 0.02 + 0.05 * wobble])
    weights = leaving_one_out(6)
    figures = layers @ weights.T / weights.sum(1)
    speaker = np.arange(60_000) % 6
    found = rank(figures, SHARE, speaker)
    assert (found.best, found.tied) == (0, [0, 2])
    wanted = t.interval(1 - 0.05 / 3, 5, 0.7, sem(speakers))
    assert found.top == pytest.approx((0.7, *wanted))
    assert rank(1 - figures, SHARE, speaker, lowest=True).tied == [0, 2]
    assert rank(figures[:, :5], SHARE, speaker % 4).tied is None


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
    assert first.scores[1].value == pytest.approx(0.4) and first.scores[1].high > 0.48
    for found in (second.difference[2], second.lead):
        assert found.value == pytest.approx(0.05) and 0.035 < found.low <= found.high < 0.065
    assert compare([answers(keys[:5], right), answers(keys[5:], right)]) is None


@pytest.mark.parametrize("kept", [0, 2, 300])
def test_a_jobs_answers_that_are_cut_short_are_named(tmp_path, kept):
    keys, file = np.arange(9), Answers.file(tmp_path)
    Answers("m", "m", [], ["0"], "", keys, keys, keys[None] > 3, keys, [keys]).write(tmp_path)
    assert Answers.read(tmp_path).right.sum() == 5
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(UserError, match=r"probes\.npz"):
        Answers.read(tmp_path)
