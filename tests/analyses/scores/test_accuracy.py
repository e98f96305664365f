import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from phonecnn.analyses.scores.classification import classify
from phonecnn.analyses.scores.report.scores import scores_section
from phonecnn.data.classes import Classes
from phonecnn.stats.accuracy import confusion, score
from phonecnn.stats.intervals import DIFFERENCE_OF_SHARES, SHARE, SpeakerJackknife
from phonecnn.stats.seeds import mean_over_seeds


def guesses(speakers):
    """Give items of 4 of 5 classes, from speakers who differ much in how easy they are."""
    rng = np.random.default_rng(0)
    speaker, truth = rng.integers(speakers, size=3000), rng.integers(4, size=3000)
    right = rng.random(3000) < np.linspace(0.1, 0.9, speakers)[speaker]
    return truth, np.where(right, truth, rng.integers(5, size=3000)), speaker


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_scores_match_scikit_learn():
    truth, guess, speaker = guesses(8)
    ours = score(truth, guess, speaker, 5)
    assert ours.natural.value == pytest.approx(metrics.accuracy_score(truth, guess))
    assert ours.balanced.value == pytest.approx(metrics.balanced_accuracy_score(truth, guess))
    recall = metrics.recall_score(truth, guess, labels=range(4), average=None)
    assert [each.value for each in ours.recall[:4]] == pytest.approx(recall)
    assert ours.recall[4] is None
    assert (confusion(truth, guess, 5) == metrics.confusion_matrix(truth, guess)).all()


def test_with_equal_speakers_the_interval_is_students_on_their_accuracies():
    speaker, truth = np.repeat(np.arange(7), 50), np.zeros(350, dtype=int)
    wrong = np.random.default_rng(0).random(350) < np.linspace(0.2, 0.8, 7)[speaker]
    theirs = stats.ttest_1samp(1 - wrong.reshape(7, 50).mean(1), 0).confidence_interval()
    assert score(truth, wrong.astype(int), speaker, 2).natural[1:] == pytest.approx(theirs)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_the_interval_of_balanced_accuracy_matches_a_loop_that_drops_each_speaker():
    truth, guess, speaker = guesses(6)
    kept = (speaker != dropped for dropped in range(6))
    figures = np.array([metrics.balanced_accuracy_score(truth[x], guess[x]) for x in kept])
    error = np.sqrt(5 / 6 * np.sum((figures - figures.mean()) ** 2))
    ours = score(truth, guess, speaker, 5).balanced
    assert ours[1:] == pytest.approx(stats.t.interval(0.95, 5, ours.value, error))


def test_speakers_who_are_all_right_get_wilsons_interval_and_not_certainty():
    truth = np.zeros(10, dtype=int)
    ours = score(truth, truth, np.arange(10) // 2, 1)
    theirs = stats.binomtest(10, 10).proportion_ci(method="wilson")
    for found in (ours.natural, ours.balanced, ours.recall[0]):
        assert found[1:] == pytest.approx(theirs)


def test_a_difference_in_which_no_item_changed_is_not_certain():
    found = SpeakerJackknife(np.arange(40) % 5).mean(np.zeros(40), within=DIFFERENCE_OF_SHARES)
    limit = stats.binomtest(0, 40).proportion_ci(method="wilson").high
    assert found == pytest.approx((0, -limit, limit))


def test_an_interval_stays_inside_the_range_of_a_share():
    speaker = np.repeat(np.arange(5), 100)
    found = score(np.zeros(500, dtype=int), (speaker == 0).astype(int), speaker, 2).natural
    assert (found.value, found.high) == (0.8, 1)
    assert mean_over_seeds([0.5, 0.9], SHARE) == pytest.approx((0.7, 0, 1))


def test_fewer_than_five_speakers_give_no_interval():
    assert score(*guesses(4), 5).natural.low is None
    assert score(*guesses(5), 5).natural.low is not None


def test_folding_the_prior_subsets_and_the_draw_give_planted_answers():
    classes = Classes.found_in(["aa", "ao"] + ["s"] * 8, "arpabet", balanced=True)
    # Item 0 is `ao` taken for `aa`. Item 1 is right only if the strongest output is chosen before
    # the fold. Item 2 is wrong until the prior is added.
    logits = np.array([[9, 0, 0], [1, 1, 1.2], [1, 0, 0.5], [0, 0, 9]])
    result = classify(
        logits, np.array([1, 2, 2, 2]), np.array(list("abba")), classes, {"core": ["a"]}, 3
    )
    assert result.labels == ["aa", "s"]
    assert {name: each.value for name, each in result.scores.items()} == pytest.approx(
        {
            "accuracy": 3 / 4,
            "balanced_accuracy": (1 + 2 / 3) / 2,
            "prior_corrected_accuracy": 1,
            "core_accuracy": 1,
            "core_balanced_accuracy": 1,
            "draw_accuracy": 5 / 6,
        }
    )
    assert result.majority == 3 / 4


def test_unbalanced_training_gets_no_second_prior():
    assert not Classes.found_in("aab", "other", balanced=False).log_prior.any()


@pytest.mark.parametrize("balanced", [False, True])
def test_the_report_speaks_of_an_added_prior_only_if_one_was_added(balanced):
    classes = Classes.found_in("aab", "other", balanced)
    section = scores_section(classify(np.eye(2), np.arange(2), np.zeros(2), classes), "test")
    assert ("with the class prior" in section.findings[1]) == balanced
    assert ("added" in section.tables[0].rows[2]["meaning"]) == balanced


def test_the_interval_over_seeds_matches_scipy():
    values = [0.3, 0.35, 0.42]
    theirs = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_over_seeds(values)[1:] == pytest.approx(theirs)
    assert mean_over_seeds([0.3]) == (0.3, None, None)
