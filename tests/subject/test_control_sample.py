"""On a large corpus the untrained copy hears a sample, and is set beside a probe of the same."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import phonecnn
from phonecnn.analyses.profile.probing import probe_profile
from phonecnn.analyses.selectivity.analysis import UnitSelectivity
from phonecnn.encoders.sequence import SequenceEncoder
from phonecnn.layers.untrained import untrained_copy
from phonecnn.stats.target import Target
from phonecnn.subject.control_sample import control_sample, is_fair_sample
from phonecnn.subject.probing import probe_layer
from tests.any_models import Net, blank_figures  # noqa: F401
from tests.commands import rows

MOST = 1200
TARGETS = ["voicing", "speaker", "word", "duration"]


@pytest.fixture(scope="module")
def subject():
    """Its network is its own control, so that it has learned nothing."""
    data = {"synthetic_speakers": 12, "synthetic_utterances": 10}
    probes = {"control_tokens": MOST, "targets": TARGETS}
    options = {"layers": ["conv"], "frame_rate": 100, "cache": False}
    return phonecnn.open(untrained_copy(Net(), 0), data=data, probes=probes, **options)


@pytest.mark.parametrize("scoring", ["everyone", "a third"])
def test_the_sample_is_whole_recordings_of_every_speaker(subject, scoring):
    tokens = subject.token_arrays
    scored = np.isin(tokens.speaker, np.unique(tokens.speaker)[:: 3 if scoring == "a third" else 1])
    most, longest = len(tokens) // 2, np.bincount(tokens.utterance).max()
    chosen = control_sample(tokens, scored, most, seed=0)
    kept = np.unique(tokens.utterance[chosen])
    assert (chosen == np.flatnonzero(np.isin(tokens.utterance, kept))).all()
    assert most <= len(chosen) < most + 2 * longest and scored[chosen].sum() >= most // 2
    for side in (scored, ~scored)[: 1 + (not scored.all())]:
        own = np.unique(tokens.utterance[chosen][side[chosen]])
        counts = Counter(tokens.utterances[x].speaker for x in own)
        assert set(counts) == set(tokens.speaker[side])
        assert max(counts.values()) - min(counts.values()) <= 1
    assert not np.array_equal(chosen, control_sample(tokens, scored, most, seed=1))
    assert len(control_sample(tokens, scored, len(tokens), seed=0)) == len(tokens)


def test_the_smallest_sample_still_fits_tunes_and_scores_each_voice(subject):
    chosen = control_sample(subject.token_arrays, subject.folds.scored, 100, seed=0)
    part = subject.target("speaker").at(chosen)
    cells = set(zip(part.label[part.applies], part.folds.group[part.applies], strict=True))
    assert len(cells) == 12 * 3


def test_a_word_that_loses_a_token_is_left_out():
    words = Target(
        "word", list("abc"), np.array([0, -1, 1, -1, 2, -1]), ends=np.array([2, 2, 4, 4, 6, 6])
    )
    part = words.at(np.array([0, 1, 2, 4, 5]))
    assert part.label.tolist() == [0, -1, -1, 2, -1] and part.ends[part.applies].tolist() == [2, 5]


def test_fewer_tokens_for_the_control_do_not_pass_for_learning(subject):
    found = probe_profile(subject)
    assert [each.name for each in found] == ["phone", *TARGETS]
    for (probed,) in (x.layers for each in found for x in (each, each.within) if x):
        whole, untrained = probed.scores["probe"], probed.scores["untrained"]
        assert probed.matched.tokens == untrained.tokens < 0.6 * whole.tokens
        assert probed.gain.value == pytest.approx(0, abs=1e-6) and probed.scaled < 1e-6
    # Set beside the probe of all tokens, the same network would seem to have learned.
    assert max(x.best.scores["probe"].value - x.best.matched.value for x in found) > 0.02


def test_the_matched_score_is_that_of_a_probe_that_has_no_other_labels(subject):
    inside = np.isin(np.arange(len(subject.token_arrays)), subject.control_rows)
    phones = replace(subject.targets[0], label=np.where(inside, subject.targets[0].label, -1))
    (wanted,) = probe_layer(subject, "conv", [phones])
    found = probe_profile(subject)[0].best.matched
    np.testing.assert_array_equal(found.sums, wanted.score(subject.token_arrays.speaker).sums)


def test_a_target_that_the_sample_misses_gets_a_control_on_all_tokens(subject):
    outside = ~np.isin(np.arange(len(subject.token_arrays)), subject.control_rows)
    rare = replace(subject.targets[0], name="rare")
    rare = replace(rare, label=np.where(outside, rare.label, -1))
    assert not is_fair_sample(subject.control_rows, rare)
    asked = replace(subject)
    asked.targets = [subject.targets[0], rare]
    for each in probe_profile(asked):
        assert "matched" not in each.best.scores
        assert each.best.scores["untrained"].tokens == each.best.scores["probe"].tokens


def test_units_are_tested_on_the_same_tokens_trained_and_untrained(subject, monkeypatch):
    monkeypatch.setattr("phonecnn.analyses.selectivity.analysis.draws_needed", lambda units: 1)
    for most in (500, 2 * MOST):
        found = UnitSelectivity(cards=0, max_tokens=most).compute(subject)
        assert found.tokens == most
        np.testing.assert_allclose(found.trained["conv"].raw.auc, found.untrained["conv"].raw.auc)


@pytest.mark.usefixtures("blank_figures")
def test_the_control_hears_only_the_sample_and_the_report_says_so(subject, tmp_path, monkeypatch):
    heard, batches = [], SequenceEncoder.batches

    def noting(encoder, tokens, chosen):
        heard.extend([len(chosen)] * (encoder.drawn is not None))
        return batches(encoder, tokens, chosen)

    monkeypatch.setattr(SequenceEncoder, "batches", noting)
    fresh = replace(subject, _stored={})
    phonecnn.analyze(fresh, ask="layers", logger="none", output_dir=tmp_path)
    assert heard == [len(subject.control_rows)]
    (row,) = rows(tmp_path / "tables" / "layers.csv")
    assert row["matched_accuracy"] == row["untrained_accuracy"] != row["probe_accuracy"]
    assert int(row["untrained_tokens"]) == len(subject.control_rows) < int(row["tokens"])
    matched = f"{float(row['matched_accuracy']):.1%}"
    said = f"On a sample of the tokens the layer gives {matched}, and an untrained copy {matched}."
    assert said in (tmp_path / "report.html").read_text()


def test_a_part_of_the_tokens_leaves_the_whole_as_it_is(subject):
    fresh, some = replace(subject, _stored={}), np.arange(0, len(subject.token_arrays), 2)
    np.testing.assert_array_equal(fresh.on(some).log_mel, fresh.log_mel[some])
