import numpy as np
import pytest
from scipy.stats import t
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.preprocessing import StandardScaler

from phonecnn.stats.accuracy import score
from phonecnn.stats.folds import by_recording, cross_validated, held_out, tuned_on_all
from phonecnn.stats.probes import PENALTIES, fit_probes
from phonecnn.stats.scoring import Scored
from phonecnn.stats.target import Target, shuffled
from phonecnn.subject.options import METHODS


@pytest.fixture
def planted():
    """A number far from zero that the phone partly settles. The last phone is only in the test."""
    random = np.random.default_rng(0)
    speaker, phone = np.array(list("abcdefgh"))[np.arange(800) % 8], random.integers(4, size=800)
    phone[:40:8] = 4
    vectors = random.normal(size=(800, 40))
    values = 1e5 + 3 * (phone % 4) + 2 * vectors[:, :5].sum(1) + 2 * random.normal(size=800)
    values[random.random(800) < 0.2] = np.nan
    vectors = (vectors + np.eye(40)[phone + 10]) * np.geomspace(0.01, 100, 40) + 50
    return vectors.astype("f"), Target("x", [], values), phone, speaker


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("within", [False, True])
def test_a_number_is_fitted_as_by_scikit_learns_ridge(planted, method, within):
    vectors, target, phone, speaker = planted
    split = np.select([speaker == "a", speaker == "b"], ["test", "val"], "train")
    classes = Target("phone", list("vwxyz"), np.where(target.applies, phone, -1))
    asked = [classes, target.within(phone, "x") if within else target]
    _, probe = fit_probes(vectors, asked, held_out(speaker, split), method)

    def library(fit, scored, penalty):
        fit, scored, y = fit & target.applies, scored & target.applies, target.label
        if within:
            own = [fit & (phone == k) if (fit & (phone == k)).any() else fit for k in phone]
            y = y - [y[each].mean() for each in own]
        x = StandardScaler().fit(vectors[fit].astype(float)).transform(vectors.astype(float))
        guess = Ridge(alpha=penalty * fit.sum()).fit(x[fit], y[fit]).predict(x[scored])
        return y[scored], guess.clip(y[fit].min(), y[fit].max())

    tuned = [r2_score(*library(split == "train", split == "val", x)) for x in PENALTIES]
    assert probe.penalties == {2: PENALTIES[np.argmax(tuned)]}
    truth, guess = library(split != "test", split == "test", probe.penalties[2])
    np.testing.assert_allclose(probe.guess[probe.used], guess, atol=2e-3, rtol=0)
    assert probe.score(speaker).value == pytest.approx(r2_score(truth, guess), abs=1e-4)
    assert probe.score(speaker).value > 0.3


def test_the_penalty_of_a_number_is_that_which_does_best_over_all_fitting_speakers(planted):
    vectors, target, _, speaker = planted
    usual = held_out(speaker, np.where(speaker == "a", "test", "train"))
    folds, y = tuned_on_all(usual, speaker), target.label
    assert (folds.scored == usual.scored).all() and set(folds.group) == set(range(6))
    assert all(len(set(folds.group[speaker == name])) == 1 for name in speaker)

    def error(penalty, group):
        fit, tuning = (target.applies & x for x in (~folds.scored & ~group, group))
        x = StandardScaler().fit(vectors[fit].astype(float)).transform(vectors.astype(float))
        guess = Ridge(alpha=penalty * fit.sum()).fit(x[fit], y[fit]).predict(x[tuning])
        return ((guess.clip(y[fit].min(), y[fit].max()) - y[tuning]) ** 2).sum()

    errors = [sum(error(x, folds.group == k) for k in range(5)) for x in PENALTIES]
    (probe,) = fit_probes(vectors, [target], folds)
    assert probe.penalties == {5: PENALTIES[np.argmin(errors)]}
    assert -probe.tuned == pytest.approx(min(errors) / (target.applies & ~folds.scored).sum(), 1e-4)
    crossed = cross_validated(speaker, 4)
    assert tuned_on_all(crossed, speaker) is crossed


def test_a_unit_that_wakes_for_one_new_token_does_not_ruin_r2(planted):
    vectors, target, _, speaker = planted
    folds = held_out(speaker, np.where(speaker < "c", "test", "train"))
    asleep = np.zeros(len(vectors), "f")
    asleep[[np.flatnonzero(target.applies & x)[0] for x in (~folds.scored, folds.scored)]] = 1e-4, 1
    before, after = (
        fit_probes(x, [target], folds)[0].score(speaker).value
        for x in (vectors, np.column_stack([vectors, asleep]))
    )
    assert before > 0.5 and after > before - 0.1


def test_a_speakers_own_numbers_reach_neither_their_probe_nor_their_phones_means(planted):
    vectors, target, phone, speaker = planted
    folds, own = cross_validated(speaker, 4), speaker == "c"
    moved = Target("x", [], target.label + 7 * own * phone)
    before, after = (fit_probes(vectors, [x.within(phone, "x")], folds)[0] for x in (target, moved))
    own &= target.applies
    np.testing.assert_allclose(after.guess[own], before.guess[own], atol=1e-3)
    np.testing.assert_allclose((after.truth - before.truth)[own], 7 * phone[own], atol=1e-6)


def test_r2_and_its_intervals_are_those_of_a_slow_jackknife():
    random, speaker = np.random.default_rng(1), np.arange(600) % 6
    truth = 500 + random.normal(size=6)[speaker] + random.normal(size=600)
    guesses = truth + random.normal(size=(2, 600)) * [[0.5], [0.9]]
    good, poor = (Scored.of((x - truth) ** 2, speaker, truth) for x in guesses)
    kept = [speaker != k for k in range(-1, 6)]
    slow = np.array([[r2_score(truth[own], x[own]) for own in kept] for x in guesses])

    def interval(figures):
        half = t.ppf(0.975, 5) * np.sqrt(5 * figures[1:].var())
        return figures[0] + np.array([0, -half, half])

    assert good.estimate == pytest.approx(1 - np.exp(interval(np.log(1 - slow[0])))[[0, 2, 1]])
    assert good.minus(poor) == pytest.approx(interval(slow[0] - slow[1]))
    assert Scored.from_plain(good.plain()).estimate == good.estimate


def test_an_accuracy_counts_speakers_where_each_has_one_class():
    speaker = np.arange(6000) % 6
    wrong = np.arange(6000) < 60
    by_token, by_speaker = (Scored.of(wrong, speaker, by_speaker=x) for x in (False, True))
    assert by_token.estimate == pytest.approx(score(0 * speaker, wrong * 1, speaker, 2).natural)
    assert by_token.estimate.low > 0.98 and by_speaker.value == 0.99
    assert 0.55 < by_speaker.estimate.low < 0.61  # Wilson's interval for 6 of 6 starts at 61%.


def test_a_speaker_column_is_shuffled_by_speakers_and_a_number_within_its_phone(planted):
    _, target, phone, speaker = planted
    folds = cross_validated(speaker, 2)
    label = np.unique(speaker, return_inverse=True)[1]
    alone = cross_validated(speaker, 8)
    dealt = shuffled(Target("x", list("abcdefgh"), label, owner=speaker), alone, 0).label
    assert len(set(zip(label, dealt, strict=True))) == len(set(dealt)) == 8
    assert (dealt != label).any()
    dealt = shuffled(target.within(phone, "x"), folds, 0).label
    assert np.array_equal(np.isnan(dealt), ~target.applies) and (dealt != target.label).mean() > 0.9
    for own in (target.applies & (phone == k) for k in range(5)):
        assert sorted(dealt[own]) == sorted(target.label[own])


def test_each_speaker_has_a_recording_to_fit_and_another_to_score():
    counts = {"a": 1, "b": 2, "c": 3, "d": 8}
    speaker = np.repeat(list(counts), list(counts.values())).repeat(3)
    recording = np.arange(14).repeat(3)
    folds = by_recording(speaker, recording, usable=np.arange(42) % 3 > 0)
    assert (folds.group[::3] == -1).all() and (folds.group[1::3] == folds.group[2::3]).all()
    groups = {name: sorted(folds.group[speaker == name][1::3]) for name in counts}
    assert groups == {"a": [-1], "b": [0, 2], "c": [0, 1, 2], "d": [0, 0, 0, 0, 1, 1, 2, 2]}
    assert "3 speakers" in folds.method
