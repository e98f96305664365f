import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import f1_score, precision_recall_curve, precision_score, recall_score

from calibration.made_frames import MadeSpeech, fitter_of, noisy_features
from calibration.made_subjects import MadeEncoder, made_subject
from phonecnn.analyses.dictionary.detection import feature_detectors, unit_detectors
from phonecnn.analyses.dictionary.divisions import divisions
from phonecnn.analyses.dictionary.listening import Tape
from phonecnn.analyses.dictionary.naming import Coded
from phonecnn.analyses.dictionary.parts import frame_parts
from phonecnn.corpus.level import read_levelled
from phonecnn.data.tokens import TokenData, Tokens
from phonecnn.subject.stored_frames import StoredFrames

PHONES = np.arange(7)


@pytest.fixture(scope="module")
def speech():
    return MadeSpeech.drawn(np.random.default_rng(0))


def best_f1(truth, columns):
    curves = (precision_recall_curve(truth, column) for column in columns.T)
    return max((2 * p * r / (p + r).clip(1e-9)).max() for p, r, _ in curves)


def test_a_phones_best_column_and_its_score_are_scikit_learns(speech):
    random, phone, own = np.random.default_rng(1), speech.tokens.phone[speech.token], speech.fitting
    signal = np.eye(8)[phone] * np.linspace(1.5, 4, 8)
    values = (signal + random.normal(size=signal.shape)).clip(0) ** 2 * np.geomspace(1e-3, 1e3, 8)
    fitted, held_out = speech.coded(values)
    best = feature_detectors(fitted.codes, phone[own], PHONES)
    found = best.score(held_out.codes[:, best.column].toarray(), speech.tokens, held_out.token)
    assert best.column.tolist() == PHONES.tolist()
    for k in PHONES:
        assert best.f1[k] == pytest.approx(best_f1(phone[own] == k, values[own]), abs=0.01)
        assert found.by_phone[k] == pytest.approx(
            f1_score(phone[~own] == k, values[~own, k] > best.threshold[k])
        )
    assert found.estimate.value == pytest.approx(found.by_phone.mean())

    units = 7 + values * np.array([1, -1] * 4)
    with fitter_of(units) as fitter:
        best, read = unit_detectors(fitter.frames, np.flatnonzero(own), phone[own], PHONES)
        of_units = best.score(read(np.flatnonzero(~own)), speech.tokens, held_out.token)
    assert best.column.tolist() == [0, 9, 2, 11, 4, 13, 6]
    np.testing.assert_allclose(of_units.by_phone, found.by_phone, atol=0.02)


def test_a_names_scores_are_those_of_the_held_out_speakers(speech):
    meanings = speech.meanings()
    values = noisy_features(np.random.default_rng(2), np.column_stack(list(meanings.values())))
    values[~speech.fitting] *= np.random.default_rng(3).random(values[~speech.fitting].shape) < 0.7
    for name, (meant, truth), column in zip(
        speech.names(values), meanings.items(), values.T, strict=True
    ):
        assert name.named and name.label.name == meant
        if name.label.kind == "speaker":
            assert name.recall > 0.7 and 0.5 < name.precision < 0.9
            continue
        truth, fires = truth[~speech.fitting], column[~speech.fitting] > name.threshold
        assert name.precision == pytest.approx(precision_score(truth, fires))
        assert name.recall == pytest.approx(recall_score(truth, fires)) and name.recall < 0.65
        assert name.tokens == len(set(speech.token[~speech.fitting][fires]))
        phone = speech.tokens.phone[speech.token][~speech.fitting]
        if name.label.kind == "pitch":
            phone = np.char.add(
                speech.tokens.speaker[speech.token][~speech.fitting], phone.astype(str)
            )
        shares = {k: truth[phone == k].mean() for k in set(phone)}
        by_phones = np.mean([shares[k] for k in phone[fires]])
        assert name.chance == pytest.approx(
            truth.mean() if name.label.of_phones else by_phones, abs=1e-5
        )


def test_a_feature_whose_weak_activations_mean_nothing_says_so(speech):
    random = np.random.default_rng(4)
    weak = (random.random(len(speech.token)) < 0.45) * random.random(len(speech.token))
    strong = np.where(speech.is_phone("p"), 2 + random.random(len(weak)), weak)
    name, unused = speech.names(np.column_stack([strong, 0 * weak]))
    assert (name.named, name.label.name, name.top, unused) == (True, "p", 0.25, None)
    assert name.precision > 0.9 and name.precision_of_all == pytest.approx(0.24, abs=0.03)


def test_a_phone_divides_into_its_planted_allophones(speech):
    meanings, phone = speech.meanings(), speech.tokens.classes.scored.index("uw")
    before_b = meanings["uw before b"]
    values = np.column_stack(
        [meanings["k"], before_b, speech.is_phone("uw") & (speech.place > 2 / 3)]
    )
    found = divisions(speech.labels, speech.names(values), speech.coded(values)[1])[phone]
    rates = dict(zip(found.conditions, found.rates.T.tolist(), strict=True))
    share = before_b[~speech.fitting].sum() / speech.is_phone("uw")[~speech.fitting].sum()
    assert found.features == [1, 2] and found.covered == pytest.approx(share + (1 - share) / 3)
    assert rates["before b"] == pytest.approx([1, 1 / 3]) and rates["at its start"][1] == 0
    assert rates["at its end"] == pytest.approx([share, 1])


def test_too_many_frames_are_thinned_alike_at_every_place_of_a_word_list(speech):
    token = np.arange(len(speech.tokens)).repeat(130)
    subject = made_subject(MadeEncoder(["0"]), speech.tokens, seed=0)
    parts = frame_parts(subject, StoredFrames(None, token, None))
    assert len(parts.fitting) > 300_000 and not subject.judged[token[parts.choosing]].any()
    for chosen, most in ((parts.choosing, 200_000), (parts.held_out, 100_000)):
        np.testing.assert_allclose(np.bincount(token[chosen] % 4), most / 4, rtol=0.2)


def test_examples_and_spectrograms_are_of_the_frames_in_which_a_feature_fires():
    (data := TokenData(synthetic_speakers=6, synthetic_utterances=2)).setup()
    tokens = Tokens.of(data)
    tape = Tape.of(tokens, seconds=999)
    for token in (0, 7, len(tokens) - 1):
        said = read_levelled(
            tokens.utterances[tokens.utterance[token]], "relative", *tokens.spans[token]
        )
        np.testing.assert_allclose(tape.samples[slice(*tape.spans[token])], said, atol=1e-6)

    label, every = np.array(tokens.classes.scored)[tokens.phone], np.arange(len(tokens))
    values = np.column_stack([label == "s", np.isin(label, ["aa", "uw", "iy", "ow"]), label == ""])
    codes = sparse.csr_array(values * np.random.default_rng(0).lognormal(size=values.shape))
    hiss, vowel, unheard = tape.portraits(Coded(codes, every, np.full(len(every), 0.5)), tokens)
    assert unheard is None and hiss.tokens == values[:, 0].sum()
    lead = hiss.spectrogram - vowel.spectrogram
    assert lead[-1].argmax() in range(7, 18) and lead[-1, 12] > 0 > lead[2, 12]
    assert all(values[x.token, 1] and x.peak == codes[x.token, 1] for x in vowel.examples)
    assert vowel.examples[0].peak == codes[:, [1]].max() and vowel.examples[-1].strength == "weak"
    assert len({tokens.speaker[x.token] for x in vowel.examples}) >= 4
