import shutil
from collections import Counter
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

import phonecnn
from phonecnn.corpus.labels.textgrid_writing import textgrid_text
from phonecnn.corpus.records import Interval
from phonecnn.corpus.synthetic import synthetic_corpus
from phonecnn.data.classes import Classes
from phonecnn.data.tokens import TokenData
from phonecnn.encoders.log_mel import LOG_MEL, log_mel_encoder
from phonecnn.errors import UserError
from phonecnn.report.section_files import load_sections
from phonecnn.subject.options import ProbeSettings
from phonecnn.subject.probing import probe_vectors, within_phones
from phonecnn.subject.subject import Subject
from phonecnn.subject.words import WordVectors
from tests.any_models import OWN, analyze, blank_figures, scores_of  # noqa: F401
from tests.commands import metrics, rows

SPEAKERS = 12


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Each speaker's second recording has its words in capitals. `f2` is the user's own tier."""
    root, corpus = tmp_path_factory.mktemp("corpus"), synthetic_corpus(SPEAKERS, 2)
    for index, each in enumerate(corpus.utterances):
        (root / each.speaker).mkdir(exist_ok=True)
        path = shutil.copy(each.audio, root / each.speaker / each.audio.name)
        words = [x._replace(label=f"{x.label.upper()},") if index % 2 else x for x in each.words]
        lengths = [
            Interval(x.start, x.end, f"{(x.end - x.start) / 16:.1f}") for x in each.intervals
        ]
        sizes = [x._replace(label=f"{ord(x.label[0]) / 7:.3f}") for x in each.intervals]
        tiers = {"sonority": sizes, "words": words, "phones": each.intervals, "f2": lengths}
        path.with_suffix(".TextGrid").write_text(textgrid_text(tiers, each.num_samples))
    table = [f"{x},{'mf'[k % 2]},{20 + 3 * k},town {k},yes" for k, x in enumerate(corpus.speakers)]
    (root / "who.csv").write_text("\n".join(["speaker,sex,age,town,adult", *table]))
    return root


@pytest.fixture(scope="module")
def subject(root):
    reading = {"speakers": str(root / "who.csv")}
    data = TokenData(root=str(root), **reading)
    data.setup()
    return Subject(log_mel_encoder(), data, reading=reading)


def asking(subject, *targets, folds=None):
    return replace(subject, probing=ProbeSettings(targets or None, folds))


def test_neighbours_and_words_are_those_of_the_table_of_tokens(subject):
    table, tokens = subject.tokens, subject.token_arrays
    scored = dict(zip(table.phone, table.scored_as, strict=True))
    for name in ("previous", "next"):
        target = subject.target(name)
        wanted = [scored.get(x) for x in table[name].where(tokens.is_speech)]
        assert [target.classes[x] if x >= 0 else None for x in target.label] == wanted
    target = subject.target("word")
    said = [(x.speaker, y.label.strip(",").lower()) for x in tokens.utterances for y in x.words]
    counts, speakers = Counter(x for _, x in said), Counter(x for _, x in set(said))
    assert target.classes == sorted(x for x in counts if counts[x] >= 5 and speakers[x] >= 3)
    assert target.applies.sum() == sum(counts[x] for x in target.classes) > 50
    for first in np.flatnonzero(target.applies):
        span = tokens.spans[first, 0], tokens.spans[target.ends[first] - 1, 1]
        (word,) = [x for x in tokens.utterances[tokens.utterance[first]].words if x[:2] == span]
        assert word.label.strip(",").lower() == target.classes[target.label[first]]


def test_a_words_vector_is_the_mean_of_all_its_frames(subject):
    target, tokens = subject.target("word"), subject.token_arrays
    first = np.flatnonzero(target.applies & (tokens.utterance == 0))
    whole = subject.activations(LOG_MEL, "whole")
    found = WordVectors(whole, target.ends, np.diff(tokens.spans)[:, 0])[first]
    frames = subject.frames(tokens.utterances[0].audio, LOG_MEL)
    times = subject.encoder.layer(LOG_MEL).timing.centres(len(frames))

    def mean(start, end):
        return frames[(start <= times) & (times < end)].mean(0)

    np.testing.assert_allclose(whole[first], [mean(*x) for x in tokens.spans[first]], atol=1e-4)
    wanted = [mean(tokens.spans[x, 0], tokens.spans[target.ends[x] - 1, 1]) for x in first]
    assert len(first) and np.abs(found - wanted).mean() < 0.05 * frames.std(0).mean()


def test_words_take_no_further_pass_and_either_pooling_is_cached_alone(subject, monkeypatch):
    encoder, passes = log_mel_encoder(), []
    encoder.costly, batches = True, encoder.batches
    monkeypatch.setattr(encoder, "batches", lambda *given: passes.append(1) or batches(*given))
    for targets in (["word"], ["phone"], ["word"]):
        fresh = replace(asking(subject, *targets), encoder=encoder, _stored={})
        scores_of(fresh, LOG_MEL)
    assert len(passes) == 1
    for pooling in ("middle_third", "whole"):
        assert np.array_equal(*(x.activations(LOG_MEL, pooling) for x in (fresh, subject)))


def test_the_speaker_is_probed_by_default_only_with_recordings_to_hold_out(subject, root):
    target = subject.targets[-1]
    assert [x.name for x in subject.targets] == ["phone", "manner", "place", "voicing", "speaker"]
    recording = subject.token_arrays.utterance
    scored, fitted = (set(recording[target.folds.group == number]) for number in (2, 0))
    assert len(scored) == len(fitted) == SPEAKERS and not scored & fitted
    assert scores_of(subject, LOG_MEL)["speaker"].value > 3 / SPEAKERS

    single = phonecnn.open(log_mel_encoder().network, root, **ONE_EACH)
    assert "speaker" not in [x.name for x in single.targets]
    with pytest.raises(UserError, match="two speakers with two recordings"):
        asking(single, "speaker").targets  # noqa: B018


ONE_EACH = {"layers": ["bands"], "frame_rate": 100, "data": {"max_utterances": SPEAKERS}}


def test_a_run_tells_apart_only_speakers_whom_it_was_not_fitted_to(tiny_run):
    subject = phonecnn.open(tiny_run)
    probed = subject.token_arrays.speaker[subject.target("speaker").applies]
    assert set(probed) <= set(subject.data.splits.test)


def test_a_speaker_column_counts_each_speaker_once_and_scores_them_all(subject):
    scores = scores_of(asking(subject, "sex", "age"), LOG_MEL)
    assert (scores["sex"].measure, scores["age"].measure) == ("accuracy", "r2")
    assert all(scores[x].by_speaker and scores[x].speakers == SPEAKERS for x in ("sex", "age"))


def test_a_column_that_a_layer_holds_is_read_with_few_speakers_and_its_shuffles_are_not(subject):
    asked = asking(subject, "SEX")
    target, random = asked.targets[1], np.random.default_rng(0)
    vectors = random.normal(size=(len(target.label), 8)) + 5 * np.eye(8)[0] * target.label[:, None]
    speaker = subject.token_arrays.speaker
    assert probe_vectors(asked, vectors, [target])[0].score(speaker).value > 0.98
    assert all(len(set(target.label[target.folds.group == k])) == 2 for k in range(5))
    for folds in (None, SPEAKERS):
        asked = asking(subject, "sex", folds=folds)
        asked = replace(asked, _stored={("", "test", "middle_third"): {LOG_MEL: vectors}})
        assert asked.probes.shuffled[LOG_MEL][1].value < 0.65


def test_a_number_that_the_phone_settles_is_not_probed_within_it(subject):
    assert list(within_phones(asking(subject, "sonority", "Duration"))) == ["Duration"]


def test_columns_that_describe_files_or_share_a_name_with_a_feature_are_not_misread(subject):
    rows = {x: {"duration": None, "mood": None, "height": "170"} for x in subject.corpus.speakers}
    finder = replace(subject.finder, corpus=replace(subject.corpus, speaker_columns=rows))
    assert "each vowel's duration" in finder.find("duration").about
    assert finder.find("height:number").numeric
    for name, message in (
        ("mood", "rows that differ for 12 speakers"),
        ("height", "height:number"),
    ):
        with pytest.raises(UserError, match=message):
            finder.find(name)


def test_a_closure_is_no_neighbour_of_its_release(subject):
    labels = ["aa", "cl", "t", "iy", "sil"]
    edges = np.arange(6) * 1000
    spans = np.stack([edges[:-1], edges[1:]], axis=1)
    intervals = tuple(Interval(*span, x) for span, x in zip(spans.tolist(), labels, strict=True))
    classes = Classes.found_in(labels, "arpabet", balanced=False)
    tokens = replace(
        subject.token_arrays,
        utterances=(replace(subject.corpus.utterances[0], intervals=intervals),),
        classes=classes,
        utterance=np.zeros(5, int),
        spans=spans,
        label=np.array([classes.labels.index(x) for x in labels]),
    )
    before, after = map(replace(subject.finder, tokens=tokens).find, ("previous", "next"))
    assert [before.classes[x] for x in before.label[[2, 3]]] == ["aa", "t"]
    assert [after.classes[x] for x in after.label[[0, 2, 3]]] == ["t", "iy", "sil"]
    assert before.label[[0, 1, 4]].tolist() == [-1] * 3


def test_the_users_own_tier_stands_in_place_of_a_measurement_of_its_name(subject):
    target = subject.target("f2")
    assert "the tier 'f2'" in target.about and target.logarithmic
    np.testing.assert_allclose(
        target.label, np.diff(subject.token_arrays.spans)[:, 0] / 16, atol=0.1
    )
    assert not subject.finder.is_users("duration")


@pytest.mark.parametrize(
    ("targets", "folds", "message"),
    [
        (["town"], None, "100% of the scored tokens have a class of 'town' that no fitting"),
        (["adult"], None, "'adult' has one value throughout"),
        (["age"], 1, r"one value for each speaker, and \d of those are scored"),
        (["age", "age:class"], None, "one name in two ways"),
        (["pitch"], None, "'pitch' is not one of phone, .*f0, .*age"),
    ],
)
def test_a_target_that_cannot_be_scored_is_refused(subject, targets, folds, message):
    with pytest.raises(UserError, match=message):
        asking(subject, *targets, folds=folds).targets  # noqa: B018


@pytest.mark.usefixtures("blank_figures")
def test_every_target_reaches_the_findings_the_tables_and_a_sweeps_comparison(root, tmp_path):
    names = ["speaker", "word", "next", "duration", "sex", "age"]
    corpus = [f"data.root={root}", f"data.speakers={root / 'who.csv'}"]
    asked = ["ask=[layers]", f"probes.targets=[{','.join(names)}]", "+source.width=4,8"]
    analyze(tmp_path, *OWN, *asked, multirun=True, corpus=corpus)
    job = next(tmp_path.glob("*/tables/probes.csv")).parents[1]
    section = load_sections(job)[1]
    assert [x.split(",")[0] for x in section.findings] == [f"For {name}" for name in names]
    assert "microphone" in section.findings[0] and "phone labels alone" in section.findings[1]

    table = {(row["target"], row["layer"]): row for row in rows(job / "tables" / "probes.csv")}
    duration = table["duration", "conv"]
    for name in ("probe_r2", "untrained_r2", "logmel_r2", "within_phone_r2"):
        low, value, high = (float(duration[f"{name}{x}"]) for x in ("_low", "", "_high"))
        assert low < value < high <= 1
    assert not duration["probe_accuracy"] and not table["age", "conv"]["within_phone_r2"]
    best = max(float(row["probe_r2"]) for key, row in table.items() if key[0] == "duration")
    assert metrics(job)["probe/duration/best_r2"] == best

    overview = section.figures[0].data
    assert list(overview["targets"]) == [
        "phone",
        *names[:4],
        "duration within the phone",
        *names[4:],
    ]
    probe, *controls = (
        float(table["next", "rnn"][f"{x}_accuracy"])
        for x in ("probe", "untrained", "shuffled", "phones")
    )
    assert overview["scaled"][3, 2] == pytest.approx((probe - max(controls)) / (1 - max(controls)))

    compared = rows(tmp_path / "tables" / "models_targets.csv")
    assert {row["target"] for row in compared} == {*names, "duration within the phone"}
    found = [float(x["probe_r2"]) for x in compared if x["target"] == "duration"]
    assert min(abs(x - float(duration["probe_r2"])) for x in found) < 1e-6
    assert sum(x.startswith("For ") for x in load_sections(tmp_path)[0].findings) == 7


def test_a_callers_autocast_changes_no_score(subject):
    with torch.autocast("cpu"):
        inside = scores_of(subject, LOG_MEL)["phone"]
    np.testing.assert_array_equal(inside.sums, scores_of(subject, LOG_MEL)["phone"].sums)


def test_vectors_that_are_not_finite_are_refused(subject):
    vectors = subject.log_mel.copy()
    vectors[3, 1] = np.inf
    with pytest.raises(UserError, match="not finite"):
        probe_vectors(subject, vectors, subject.targets[:1])


def test_a_subject_can_be_copied_with_its_activations(subject):
    vectors = subject.activations(LOG_MEL)
    np.testing.assert_array_equal(deepcopy(subject).activations(LOG_MEL), vectors)
