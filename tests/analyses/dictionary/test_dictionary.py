"""The whole analysis, through the command and through Python."""

import io
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import phonecnn
from phonecnn import Dictionary, UserError
from phonecnn.analyses.dictionary.analysis import SparseDictionary
from phonecnn.analyses.dictionary.effects import output_changes
from phonecnn.analyses.dictionary.labels import Label, Surroundings
from phonecnn.analyses.dictionary.layer_frames import LayerFrames
from phonecnn.analyses.workplace import Workplace
from phonecnn.encoders.sequence import SequenceEncoder
from phonecnn.models.dictionary.model import Recipe
from phonecnn.report.section_files import load_sections
from phonecnn.report.sharing import shareable
from phonecnn.subject.stored_frames import stored_frames
from tests.any_models import analyze, blank_figures, save_recogniser  # noqa: F401
from tests.browser import NOTE_WHAT_PLAYS
from tests.commands import TINY, assert_same_weights, metrics, redraw, rows, train

DATA = {"synthetic_speakers": 6, "synthetic_utterances": 2}
OPTIONS = {"steps": 30, "size": 32, "lr": 0.03, "layers": [0, 1], "switch_off": 2, "cards": 40}


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    hub = save_recogniser("wavlm", folder, blank=5.3, initializer_range=0.5)
    return phonecnn.open(f"hf:{hub}", data=DATA)


@pytest.fixture(scope="module")
def run(subject, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dictionary")
    options = {"analyses": {"dictionary": OPTIONS}, "logger": "csv", "report": {"dpi": 20}}
    phonecnn.analyze(subject, ask=["dictionary"], output_dir=folder, **options)
    return folder


def test_stored_frames_are_those_of_each_token_and_come_from_the_cache(subject, monkeypatch):
    tokens = subject.token_arrays
    with stored_frames(subject, ["1"]):
        pass
    with stored_frames(subject, ["0", "1", "2"]) as stored:
        for layer, frames in stored.items():
            values = frames.rows.take(np.arange(len(frames.token))).numpy()
            means = [values[frames.token == token].mean(0) for token in range(len(tokens))]
            np.testing.assert_allclose(means, subject.activations(layer, "whole"), atol=1e-4)
    longest = np.diff(tokens.spans)[:, 0].argmax()
    (start, end), centres = tokens.spans[longest], 200 + 320 * np.arange(999)
    inside = centres[(centres >= start) & (centres < end)]
    np.testing.assert_allclose(
        frames.place[frames.token == longest], (inside - start) / (end - start), atol=1e-6
    )
    monkeypatch.delattr(SequenceEncoder, "batches")
    with stored_frames(subject, ["2"]) as again:
        assert np.array_equal(again["2"].token, frames.token)


def test_the_tables_figures_follow_from_the_saved_file_and_the_held_out_audio(subject, run):
    tokens, row = subject.token_arrays, rows(run / "tables" / "dictionary.csv")[1]
    dictionary = Dictionary.load(run / "dictionaries" / "1.safetensors")
    frames, codes = [], []
    for utterance, own in tokens.by_utterance(np.flatnonzero(subject.judged)):
        whole = subject.frames(utterance.audio, 1)
        ranges = subject.encoder.layer(1).timing.select(tokens.spans[own], len(whole), "whole")
        chosen = np.concatenate([np.arange(*each) for each in ranges])
        frames.append(whole[chosen])
        codes.append(dictionary.activations(subject, utterance.audio)[chosen])
    peaks = dictionary.activations(subject, utterance.audio, tokens.spans[own] / 16_000)
    np.testing.assert_array_equal(peaks[0], codes[-1][: ranges[0, 1] - ranges[0, 0]].max(0))
    frames, codes = np.concatenate(frames), np.concatenate(codes)
    error = dictionary.decode(codes).numpy() - frames
    assert float(row["explained_variance"]) == pytest.approx(
        1 - (error**2).mean(0).sum() / frames.var(0).sum(), abs=1e-3
    )
    assert float(row["l0"]) == pytest.approx((codes > 0).sum(1).mean(), abs=0.01)
    assert float(row["silent"]) == (codes.max(0) == 0).mean() >= float(row["dead"])
    assert metrics(run)["test/dictionary/1/feature_f1"] == float(row["feature_f1"])
    assert (
        row["untrained_f1"] not in ("", row["feature_f1"])
        and 0 < float(row["spliced_changed"]) <= 1
    )
    assert len(rows(run / "tables" / "dictionary_features.csv")) == 2 * 32
    assert len(rows(run / "tables" / "dictionary_switched_off.csv")) == 2 * 2
    with pytest.raises(UserError, match="other weights"):
        dictionary.activations(subject.untrained(), utterance.audio)
    with pytest.raises(UserError, match="level=absolute"):
        replace(dictionary, level="absolute").activations(subject, utterance.audio)
    roles = rows(run / "tables" / "dictionary_speakers.csv")
    assert {x["speaker"] for x in roles if x["role"] == "held out"} == set(
        tokens.speaker[subject.judged]
    )


def test_validation_speakers_bring_the_active_features_back_to_k(subject):
    subject = replace(subject, probing=replace(subject.probing, folds=1))
    with stored_frames(subject, ["1"]) as stored:
        layer = LayerFrames(subject, "1", stored["1"], Surroundings(), Workplace())
        recipe, frames = Recipe(16, 32, k=3, steps=30, lr=0.03, seed=0), layer.parts.validation
        fitted = layer.fitter.fit(recipe)
        for factor in (0.5, 2):
            drifted = replace(fitted, threshold=factor * fitted.threshold)
            vars(layer)["fitter"] = SimpleNamespace(fit=lambda *_, found=drifted: found)
            active = layer.coded(layer.fit(recipe), frames).codes.nnz / len(frames)
            assert active == pytest.approx(3, abs=0.01) if factor < 1 else active < 2.5


def test_the_fit_is_logged_and_leaves_no_checkpoint(run):
    (log,) = run.glob("logs/**/metrics.csv")
    logged = [x for x in rows(log) if x["dictionary/1/second_seed/train_explained_variance"]]
    assert [x["step"] for x in logged] == ["30"] and not list(run.glob(".dictionary*"))


def test_an_edit_is_judged_by_what_the_model_then_writes(subject, run):
    dictionary = Dictionary.load(run / "dictionaries" / "1.safetensors")
    edits = {"none": dictionary.without([]), "all": lambda frames: 0 * frames}
    found = output_changes(subject.passages(9, subject.judged), subject.encoder.layer(1), edits)
    assert found["none"].share.value == 0 and not found["none"].rewritten
    assert found["all"].share.value > 0.5 and found["all"].rewritten


def test_an_excerpt_plays_its_token_and_a_shareable_report_has_none(subject, run, tmp_path):
    (section,) = (each for each in load_sections(run) if each.name == "dictionary")
    tape, _ = soundfile.read(io.BytesIO(section.tape.tobytes()))
    example = section.cards[0].examples[1]
    _, name, seconds = example.source.split(", ")
    (utterance,) = (each for each in subject.corpus.utterances if each.id == name)
    heard = tape[round(example.excerpt.start * 16_000) : round(example.excerpt.end * 16_000)]
    start = max(round((float(seconds[:-2]) - 0.13) * 16_000), 0)
    said = subject.waveform(utterance.audio)[start : start + len(heard) + 320]
    lag = np.correlate(said, heard, "valid").argmax()
    assert np.corrcoef(said[lag : lag + len(heard)], heard)[0, 1] > 0.9

    redraw(run, "report.shareable=true", f"output_dir={tmp_path}")
    shared = "".join(x.read_text() for x in (*tmp_path.glob("tables/*"), tmp_path / "report.html"))
    for private in ("voice0", 'class="tape"', "data-excerpt=", "→"):
        assert private not in shared and private in (run / "report.html").read_text()


def test_a_shareable_section_has_no_voice_or_word_among_its_names(subject):
    analysis = SparseDictionary(**OPTIONS | {"layers": [0], "generations": 1, "switch_off": 0})
    result = analysis.compute(subject)
    names = result.layers["0"].found.names
    secrets = [Label("the voice of Ann (2)", "speaker"), Label("the word “ann”", "word")]
    for place, label in zip((k for k, x in enumerate(names) if x), secrets, strict=False):
        names[place] = names[place]._replace(label=label, named=True, precision=1.0, recall=1.0)
    sections = analysis.sections(result)
    for secret in ("Ann (2)", "“ann”"):
        assert secret in repr(sections[0].cards) and secret not in repr(shareable(sections))


def test_a_classifiers_features_are_read_in_intervals(tiny_run, tmp_path):
    subject = phonecnn.open(tiny_run)
    analysis = SparseDictionary(
        layers=subject.layers[:1], steps=3, generations=1, cards=0, switch_off=0
    )
    (study,) = analysis.compute(subject).layers.values()
    tokens, dictionary = subject.token_arrays, study.dictionary
    utterance, own = tokens.by_utterance()[0]
    peaks = dictionary.activations(subject, utterance.audio, tokens.spans[own] / 16_000)
    with stored_frames(subject, [dictionary.layer]) as stored:
        (frames,) = stored.values()
        wanted = [
            dictionary.encode(frames.rows.take(np.flatnonzero(frames.token == x))).amax(0)
            for x in own
        ]
    assert peaks.any() and np.isclose(peaks, np.stack(wanted), atol=0.02).mean() > 0.999
    with pytest.raises(UserError, match="Give intervals"):
        dictionary.activations(subject, utterance.audio)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 64, "k": 32}, "not sparse"),
        ({"size": 100_000}, "limit is 65,536"),
        ({"steps": 0}, "steps is 0"),
        ({"phones": "t"}, "is a list"),
        ({"phones": ["qq"]}, "Choose one of"),
        ({"layers": [7]}, "no layer '7'"),
    ],
)
def test_a_wrong_option_is_refused_before_the_model_runs(subject, options, message):
    with pytest.raises(UserError, match=message):
        SparseDictionary(**options).check(subject)


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
def test_a_sweep_of_sizes_compares_them(subject, tmp_path):
    options = [
        f"analyses.dictionary.{x}"
        for x in ("size=16,64", "steps=60", "lr=0.03", "cards=0", "generations=1")
    ]
    sweep = analyze(
        tmp_path,
        f"source={subject.options['source']}",
        "ask=[dictionary]",
        *options,
        "layers=[1]",
        multirun=True,
    )
    compared = rows(sweep / "tables" / "comparison.csv")
    small, large = (
        float(x["mean"]) for x in compared if x["metric"] == "test/dictionary/1/explained_variance"
    )
    assert small < large


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
def test_a_fit_inside_a_training_leaves_that_training_alone(tiny_run, tmp_path):
    block = "+callbacks.dictionary"
    options = [f"{block}._target_=phonecnn.callbacks.analyze.Analyze", f"{block}.every_n_epochs=1"]
    options.append(f"{block}.analysis._target_={SparseDictionary.__module__}.SparseDictionary")
    options += [
        f"{block}.analysis.{x}" for x in ("steps=3", "cards=0", "switch_off=0", "generations=1")
    ]
    run = train(tmp_path, *TINY, "callbacks=none", *options)
    assert_same_weights(run, tiny_run)
    curves = rows(run / "tables" / "learning_curves.csv")
    assert all(any(x and "feature_f1" in key for key, x in row.items()) for row in curves)
    assert len(list(run.glob("dictionaries/*.safetensors"))) == 1


@pytest.mark.slow
def test_cards_are_searched_and_play_their_stretch_of_the_tape(run, browser_page):
    page, cards = browser_page, browser_page.locator(".card:visible")
    page.add_init_script(NOTE_WHAT_PLAYS)
    page.goto((run / "report.html").as_uri())
    title = page.locator(".card h3").last.text_content()
    page.fill("input[type=search]", title.upper())
    assert title in cards.locator("h3").all_inner_texts() and cards.count() <= 2
    button = cards.locator(".play").first
    button.click()
    page.wait_for_function("window.played")
    start, end = map(float, button.get_attribute("data-excerpt").split())
    offset, length, peak = page.evaluate("window.played")
    assert (offset, length) == pytest.approx((start, end - start)) and peak > 0.001
    page.fill("input[type=search]", "nothing like it")
    assert cards.count() == 0
