import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import phonecnn
from phonecnn import UserError
from phonecnn.analyses.recordings.analysis import Recordings
from phonecnn.analyses.recordings.excerpts import _longest_stretch
from phonecnn.analyses.recordings.following import wideband_spectrogram
from phonecnn.corpus.records import Interval
from phonecnn.report.section_files import load_sections
from phonecnn.seeding import seeded
from tests.any_models import OWN, Net, analyze, blank_figures, save_recogniser  # noqa: F401
from tests.browser import NOTE_WHAT_PLAYS
from tests.commands import redraw, rows
from tests.transcribed import record, spoken

pytestmark = pytest.mark.usefixtures("blank_figures")
DATA = {"synthetic_speakers": 6, "synthetic_utterances": 2}
TEXT = "wise boot me calm"


@pytest.fixture(scope="module")
def subject():
    with seeded(0):
        return phonecnn.open(Net(width=24), layers=["conv", "rnn"], frame_rate=100, data=DATA)


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    return record(tmp_path_factory.mktemp("audio") / "Zoë <b>take 1.wav", TEXT, 40, None)


def timelines(folder):
    return next(x.timelines for x in load_sections(folder) if x.name == "recordings")


def test_a_layers_row_is_its_probe_on_the_frames_of_each_step(subject, mine):
    (found,) = Recordings(sentences=0, files=[mine]).compute(subject).followed
    frames, timing = subject.frames(mine, "conv"), subject.encoder.layer("conv").timing
    probe, centres = subject.probes.of_phones("conv"), timing.centres(len(frames))
    linear = probe.fitted[0]
    for (start, end), label in zip(*found.heard["conv"], strict=True):
        vector = frames[(centres >= start) & (centres < end)].mean(0)
        assert label == probe.target.classes[(vector @ linear.weights + linear.bias).argmax()]
    assert np.isnan(found.agrees["conv"]).all() and not found.excerpt.phones


def test_unlabelled_audio_is_heard_right_and_at_the_right_time(subject, mine):
    (found,) = Recordings(sentences=0, files=[mine]).compute(subject).followed
    steps, labels = found.heard["log-mel"]

    def agreement(shift):
        truth = np.full(steps[-1, 1] + 16000, "", object)
        for start, end, label in spoken(TEXT, 40).intervals:
            truth[start + shift : end + shift] = label
        return np.mean(truth[steps.sum(1) // 2] == labels)

    assert agreement(0) > 0.5 and agreement(0) > agreement(1600) + 0.2


def test_a_speaker_is_heard_by_a_probe_that_was_not_fitted_to_them(subject):
    followed = Recordings(sentences=6).compute(subject).followed
    speakers = [subject.token_arrays.speaker[each.excerpt.token] for each in followed]
    assert len(set(speakers)) == 6
    probe, first = subject.probes.of_phones("conv"), followed[0]
    group = subject.folds.group[first.excerpt.token]
    own = probe.fitted[group]
    try:
        probe.fitted[group] = replace(own, weights=0 * own.weights)
        (again,) = Recordings(sentences=1).compute(subject).followed
    finally:
        probe.fitted[group] = own
    assert len(set(again.heard["conv"].labels)) == 1 < len(set(first.heard["conv"].labels))


def test_unlabelled_audio_between_two_turns_stays_out(subject):
    turns = (Interval(0, 8000, "s"), Interval(40000, 56000, "aa"), Interval(56000, 64000, "t"))
    utterance = replace(subject.corpus.utterances[0], intervals=turns, words=(), num_samples=99000)
    assert _longest_stretch(utterance, 96000) == (38400, 65600)
    assert _longest_stretch(utterance, 20000) == (38400, 56000)


def test_the_spectrogram_has_a_tone_in_its_place():
    time = np.arange(16000) / 16000
    levels = wideband_spectrogram(np.float32(np.sin(2 * np.pi * 2000 * time) * (time > 0.5)))
    assert levels[:, -20].argmax() == round(2000 / 8000 * (len(levels) - 1))
    assert np.flatnonzero(levels.max(0) > 200)[0] / levels.shape[1] == pytest.approx(0.5, abs=0.01)


def test_the_lens_spells_what_the_model_transcribes(mine, tmp_path):
    model = save_recogniser("wavlm", tmp_path, blank=1.0, initializer_range=0.5)
    subject = phonecnn.open(f"hf:{model}", data=DATA)
    analysis = Recordings(sentences=0, files=[mine])
    ((timeline,),) = (x.timelines for x in analysis.sections(analysis.compute(subject)))
    written = {x.name: "".join(span[2] for span in x.spans) for x in timeline.tiers if x.sparse}
    for layer in "012":
        text = phonecnn.transcribe(subject, mine, layer)
        assert written[f"layer {layer}"] == text.replace(" ", "") != ""


def test_a_classifier_gives_the_labels_that_it_gives_those_phones(tiny_run):
    (found,) = Recordings(sentences=1).compute(phonecnn.open(tiny_run)).followed
    steps, labels = found.heard["output"]
    model, intervals = phonecnn.load(tiny_run), (steps / 16000).tolist()
    assert labels == model.label_intervals(found.excerpt.heard, intervals, sample_rate=16000)
    assert {*map(tuple, steps.tolist())} <= {each[:2] for each in found.excerpt.phones}


def test_a_classifier_slides_a_window_and_a_dictionary_adds_its_features(tiny_run, mine, tmp_path):
    analyses = {"dictionary": {"steps": 5, "cards": 0, "switch_off": 0, "generations": 1}}
    analyses["recordings"] = {"files": [mine], "sentences": 1}
    phonecnn.analyze(tiny_run, ask=[], analyses=analyses, logger=None, output_dir=tmp_path)
    for timeline in timelines(tmp_path):
        groups = [tier.group for tier in timeline.tiers]
        assert "its own output" in [tier.name for tier in timeline.tiers]
        assert 0 < sum("strongest features" in group for group in groups) <= 8


@pytest.fixture(scope="module")
def folder(mine, tmp_path_factory):
    copy = shutil.copy(mine, tmp_path_factory.mktemp("copy"))
    options = "ask=[recordings]", f"analyses.recordings.files=[{copy}]"
    return analyze(tmp_path_factory.mktemp("followed"), *OWN, *options), options, copy


def test_the_page_has_every_recording_and_a_shareable_one_has_none(folder, tmp_path):
    page = (folder[0] / "report.html").read_text("utf-8")
    assert page.count('class="timeline"') == 4 and "Zoë &lt;b&gt;take 1.wav" in page
    assert {"words", "phones", "layer rnn"} < {
        x["tier"] for x in rows(folder[0] / "tables/recordings.csv")
    }
    redraw(folder[0], "report.shareable=true", f"output_dir={tmp_path}")
    shared = "".join(
        x.read_text("utf-8") for x in (*tmp_path.glob("tables/*"), tmp_path / "report.html")
    )
    assert not re.search(r'Zoë|voice0|class="(timeline|tape)"|image/jpeg|Press Play', shared)
    assert (tmp_path / "tables/recordings_agreement.csv").exists()


def test_a_finished_folder_does_not_stand_for_another_recording(folder):
    output, options, copy = folder
    record(Path(copy), "dove robe", 41, None)
    with pytest.raises(UserError, match="files of the recordings have"):
        analyze(output, *OWN, *options)


def test_a_files_gain_changes_nothing(subject, mine, tmp_path):
    soundfile.write(tmp_path / "loud.wav", 32768 * soundfile.read(mine)[0], 16000, "FLOAT")
    usual, loud = Recordings(sentences=0, files=[mine, tmp_path / "loud.wav"]).compute(subject)[0]
    assert usual.heard["conv"].labels == loud.heard["conv"].labels


def test_a_long_file_is_cut_and_says_so(subject, tmp_path):
    soundfile.write(tmp_path / "long.wav", np.tile(spoken(TEXT).wave, 40)[: 40 * 8000], 8000)
    (found,) = Recordings(sentences=0, files=tmp_path / "long.wav").compute(subject).followed
    assert found.excerpt.title == "long.wav, the first 30 of 40 s"
    assert found.heard["rnn"].steps[-1, 1] == 30 * 16000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"files": ["nowhere.wav"]}, "not a file"),
        ({"files": [__file__]}, "test_recordings.py"),
        ({"sentences": 0}, "nothing to follow"),
        ({"sentences": 30}, "a page holds 120"),
    ],
)
def test_bad_options_are_refused_before_a_model_is_opened(options, message):
    with pytest.raises(UserError, match=message):
        Recordings(**options)


@pytest.mark.slow
def test_a_recording_plays_with_a_cursor_and_a_click_plays_one_phone(folder, browser_page):
    page = browser_page
    page.add_init_script(NOTE_WHAT_PLAYS)

    def played():
        page.wait_for_function("window.played")
        return page.evaluate("[window.played, window.played = null][0]")

    page.goto((folder[0] / "report.html").as_uri())
    saved, timeline = timelines(folder[0])[1], page.locator(".timeline").nth(1)
    timeline.locator("summary").click()
    timeline.locator(".whole").click()
    assert played()[:2] == pytest.approx([saved.start, saved.seconds])
    page.wait_for_function("parseFloat(document.querySelectorAll('.cursor')[1].style.left) > 5")
    timeline.get_by_text("Stop").click()
    timeline.locator(".cursor").wait_for(state="hidden")

    spans = next(tier.spans for tier in saved.tiers if tier.name == "phones")
    timeline.locator("[aria-label=phones] button").nth(2).click()
    for start, end, label, _ in spans[2:4]:
        offset, length, peak = played()
        assert (offset, length) == pytest.approx((saved.start + start, end - start), abs=1e-3)
        assert peak > 0.001 and f"phones: {label}," in timeline.locator("output").inner_text()
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
