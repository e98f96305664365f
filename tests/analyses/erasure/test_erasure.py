import numpy as np
import pytest
import torch

from calibration.claims.uses import two_concepts
from phonecnn.analyses.erasure.analysis import ConceptErasure
from phonecnn.errors import UserError
from phonecnn.stats.erasure import Erasers
from phonecnn.subject.concepts import find_concept


def test_of_two_concepts_that_can_be_read_only_the_used_one_is_found_to_be():
    phone, tone = ConceptErasure(["phone", "tone"]).compute(two_concepts(0)).erased
    assert phone.readable and tone.readable and phone.used and not tone.used
    assert (phone.rank, tone.rank) == (7, 3)
    for each in (phone, tone):
        assert each.read.value > 0.85 and each.read_after.value < each.chance.value + 0.1
    assert phone.effect.changed.value > 0.7 and phone.effect.surprise.low > 1
    assert phone.control.changed.value < 0.2  # It takes 7 random directions of only 24.
    assert abs(tone.effect.surprise.value) < 0.02
    assert sum(phone.effect.confusions.values()) == round(
        phone.effect.changed.value * phone.effect.changed.tokens
    )


def test_a_contrast_is_erased_within_its_pair_as_by_hand():
    subject = two_concepts(0)
    (found,) = ConceptErasure([["p-b"]]).compute(subject).erased
    tokens, inputs, output = subject.token_arrays, subject.encoder.inputs, subject.encoder.network
    p, b = (tokens.classes.scored.index(x) for x in "pb")
    fit, own = tokens.split == "train", np.isin(tokens.phone, [p, b])
    concept = own * ((tokens.phone == p) - (tokens.phone[fit & own] == p).mean())
    eraser = Erasers(inputs[fit].numpy()).fit(concept[fit])
    with torch.no_grad():
        before, after = (output(x).log_softmax(1) for x in (inputs[~fit], eraser(inputs[~fit])))
    best = before.argmax(1)
    assert found.rank == 1
    assert found.effect.changed.value == pytest.approx((best != after.argmax(1)).numpy().mean())
    fall = (before - after)[range(len(best)), best].mean().item()
    assert found.effect.surprise.value == pytest.approx(fall, abs=1e-5)
    for logs, margin in ((before, found.intact_margin), (after, found.effect.margin)):
        lead = (logs[:, p] - logs[:, b]) * (1.0 * (best == p) - 1.0 * (best == b))
        assert margin.value == pytest.approx(
            lead[(best == p) | (best == b)].mean().item(), abs=1e-5
        )
    assert {*found.effect.confusions.most_common(1)[0][0]} == {"p", "b"}


def test_erasing_onward_takes_away_what_a_later_layer_restores():
    """The second layer holds the phone as a square, which the first eraser cannot see."""
    subject = two_concepts(0)
    encoder, tokens = subject.encoder, subject.token_arrays
    signs = torch.from_numpy(np.random.default_rng(0).choice([-1.0, 1.0], (len(tokens), 8)))
    spare = torch.from_numpy(np.random.default_rng(1).normal(size=(len(tokens), 120)))
    encoder.inputs = torch.hstack([signs * (3 * torch.eye(8)[tokens.label] + 0.1), spare]).float()
    encoder.network[1].forward = torch.square
    encoder.network[2].forward = lambda x: x[:, :8]
    once, onward = (
        ConceptErasure(["phone"], ["0"], onward=x).compute(subject).erased[0] for x in (False, True)
    )
    assert once.effect.changed.value < 0.1 and not once.used
    assert onward.effect.changed.value > 0.7 and onward.used


def test_a_concept_of_speakers_gets_no_verdict_and_a_ruinous_control_no_result():
    subject = two_concepts(0)
    speaker = subject.token_arrays.speaker
    subject.corpus.speaker_columns.update({x: {"sex": "mf"[int(x) % 2]} for x in speaker})
    concept, chosen = find_concept(subject, "sex"), np.flatnonzero(~subject.judged)
    taken = concept.shuffle(subject.token_arrays, chosen, 0)[chosen]
    assert (
        len(set(zip(speaker[chosen], speaker[taken], strict=True))) == len({*speaker[taken]}) == 5
    )
    analysis = ConceptErasure(["sex", "phone"])
    assert "is not tested" in analysis.sections(analysis.compute(subject))[0].findings[0]

    subject = two_concepts(0)  # Seven directions of eight leave nothing, whichever they are.
    subject.encoder.inputs = subject.encoder.network(subject.encoder.inputs).detach()
    subject.encoder.network[2] = torch.nn.Identity()
    (section,) = analysis.sections(ConceptErasure(["phone"]).compute(subject))
    assert not section.findings and not section.metrics and "No valid result" in section.notes[1]


def test_the_voicing_pairs_are_those_that_the_corpus_has():
    assert find_concept(two_concepts(0), "voicing_pairs").pairs == [("k", "g"), ("p", "b")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"concepts": [["p-x"]]}, "holds 'p-x'.*The classes are b, g"),
        ({"concepts": "phone"}, "is a list"),
        ({"layers": ["7"]}, "There is no layer '7'"),
        ({"seconds": 0}, "seconds"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(options, message):
    with pytest.raises(UserError, match=message):
        ConceptErasure(**options).check(two_concepts(0))
