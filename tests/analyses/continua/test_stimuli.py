"""The user's own continua: their files, each layer's reading, and the shift between them."""

import csv
import shutil

import numpy as np
import pytest
import soundfile
import torch
from scipy import stats

import phonecnn
from calibration.claims.stimuli import made_heard
from phonecnn.analyses.continua.analysis import Continua
from phonecnn.analyses.continua.listening import vowel_path
from phonecnn.analyses.continua.report.stimuli import stimuli_section
from phonecnn.analyses.continua.shifts import find_biases, find_shifts
from phonecnn.analyses.continua.stimuli import read_continua
from phonecnn.corpus.audio import resample
from phonecnn.corpus.labels.textgrid_writing import textgrid_text
from phonecnn.corpus.level import levelled
from phonecnn.data.tokens import TokenData
from phonecnn.encoders.log_mel import log_mel_encoder
from phonecnn.errors import UserError
from phonecnn.report.redactions import public_config
from phonecnn.subject.subject import Subject
from tests.any_models import analyze, blank_figures, save_recogniser  # noqa: F401
from tests.commands import TINY, train

ENDS = ("ih", "eh")


def save(path, wave, *targets, rate=16_000):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, resample(wave.T, 16_000, rate).T, rate, "FLOAT")
    tiers = {"target": [(*span, "?") for span in targets]}
    path.with_suffix(".TextGrid").write_text(textgrid_text(tiers, len(wave)))


def save_noises(folder, names=("1", "2", "3")):
    """Each file's target starts at its place in `names`, in hundreds of samples."""
    wave = np.random.default_rng(0).normal(0, 0.1, 4000)
    for place, name in enumerate(names):
        save(folder / f"{name}.wav", wave, (100 * place, 2000))


@pytest.fixture(scope="module")
def vowels(tmp_path_factory):
    """Two stretches of one path from ih to eh. That of `late` starts two steps further on."""
    folder = tmp_path_factory.mktemp("stimuli")
    for voice, own in enumerate(vowel_path(ENDS, 11, voices=6).stimuli):
        for name, first in (("early", 0), ("late", 2)):
            for step, each in enumerate(own[first : first + 9], 5):
                save(folder / name / f"Secret{voice}" / f"{step}.wav", each.wave, each.phone)
    return folder


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    folder = tmp_path_factory.mktemp("few")
    for step, each in enumerate(vowel_path(ENDS, 3, voices=1).stimuli[0]):
        save(folder / "b_d" / "Secret" / f"{step}.wav", each.wave, each.phone)
    return folder


def rows(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "names",
    [
        ("1", "2", "10"),
        ("step_03", "Step_4", "step_10"),
        ("1.25", "1.5", "2"),
        ("step-1", "step-2", "step-3"),
        ("vot_-20", "vot_-5", "vot_10"),
        ("f1_2_44k", "f1_9_44k", "f1_10_44k"),
    ],
)
def test_steps_are_in_the_order_of_their_numbers(tmp_path, names):
    save_noises(tmp_path / "c" / "v", names)
    (continuum,) = read_continua(tmp_path, ENDS)
    assert [x.phone[0] for x in continuum.stimuli[0]] == [0, 100, 200]
    assert continuum.steps == [0, 1, 2]


def test_rates_channels_capitals_and_stray_files_change_nothing(tmp_path):
    voice, tone = tmp_path / "c" / "v", 0.3 * np.sin(np.arange(4000) / 5)
    save(voice / "1.wav", tone, (800, 1600))
    save(voice / "2.WAV", np.stack([tone, tone], 1), (800, 1600), rate=44_100)
    save(voice / "3.wav", tone, (800, 1600), rate=8000)
    for stray in (voice / "._1.wav", voice / "Thumbs.db", tmp_path / "notes.txt"):
        stray.write_text("stray")
    for each in read_continua(tmp_path, ENDS)[0].stimuli[0]:
        assert each.phone == (800, 1600)
        assert each.wave[200:3800] == pytest.approx(tone[200:3800], abs=1e-3)


NOISE = np.random.default_rng(1).normal(0, 0.1, 4000)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda v: (v / "2.TextGrid").unlink(), "2.wav has no TextGrid"),
        (lambda v: (v / "2.wav").unlink(), "no audio for .*2.TextGrid"),
        (lambda v: save(v / "2.wav", NOISE), "has 0 labelled intervals"),
        (lambda v: save(v / "2.wav", NOISE, (0, 900), (900, 2000)), "has 2 labelled intervals"),
        (lambda v: save(v / "2.wav", NOISE, (5000, 9000)), "outside the audio"),
        (lambda v: save(v / "2.wav", 0 * NOISE, (0, 900)), "is silent"),
        (lambda v: save_noises(v, ["02"]), "order of the steps"),
        (lambda v: save_noises(v, ["original"]), "order of the steps"),
        (lambda v: save_noises(v.parent / "w", "124"), "v has the steps 1 2 3, and w has 1 2 4"),
        (lambda v: save_noises(v.parent / "w", "12"), "needs three"),
        (lambda v: save_noises(v.parent), "not two folders below"),
        (lambda v: shutil.rmtree(v), "holds no audio"),
    ],
)
def test_stimuli_that_could_mislead_are_refused(tmp_path, spoil, message):
    save_noises(tmp_path / "c" / "v")
    spoil(tmp_path / "c" / "v")
    with pytest.raises(UserError, match=message):
        read_continua(tmp_path, ENDS)


@pytest.mark.parametrize(
    "options", [{"stimuli": "x"}, {"ends": ENDS}, {"symbols": ["L", "R"]}], ids=str
)
def test_the_stimuli_and_their_ends_go_together(options):
    with pytest.raises(UserError, match="need both"):
        Continua(**options)


def test_the_crossover_is_the_first_passing_and_counts_only_if_it_is_the_only_one():
    margins = [[-3, -1, 3, 4], [-1, 1, -1, 1], [1, -1, -1, 1], [-2, 1, 1, -1], [-1, 0, 0, 2]]
    heard = made_heard("c", np.array(margins, dtype=float))
    assert heard.crossovers == [1.25, 0.5, None, None, 2]
    assert heard.crossings == {"0": 1.25, "4": 2} and heard.boundary is None


def test_ends_that_are_heard_as_a_third_sound_count_for_no_boundary():
    heard = made_heard("c", np.array([[-3.0, -1, 3], [-1, 1, 3]]), third=2)
    (table,) = (x for x in stimuli_section([heard], heard.reader).tables if x.name == "boundaries")
    found = [(x["crossover"], x["as_meant"], x["counts"]) for x in table.rows]
    assert found == [(1.25, True, False), (0.5, False, False)]


def test_a_context_that_leaves_no_boundary_still_has_its_bias():
    first = made_heard("a", np.arange(10) - np.array([[1.5], [3.5], [8.5]]))
    heard = [first, made_heard("b", -np.ones((2, 10)))]
    (bias,) = find_biases(heard)
    assert not find_shifts(heard) and (bias.voices, bias.share.value) == (2, pytest.approx(-0.7))


def test_a_shift_is_a_paired_t_interval_over_the_voices_that_both_have():
    before, after = np.array([2, 3, 4, 5, 6, 7, 3.5]), np.array([3.1, 3.7, 5.2, 5.8, 7.3, 7.9])
    first, second = (
        made_heard(name, np.arange(10) - x[:, None]) for name, x in (("a", before), ("b", after))
    )
    (shift,) = find_shifts([first, second])
    expected = stats.ttest_rel(after, before[:6]).confidence_interval()
    assert shift.voices == 6 and shift.shifts and shift.steps[1:] == pytest.approx(expected)
    (finding,) = stimuli_section([first, second], first.reader).findings[2:]
    assert "More of b is heard as l by the probe at layer 0." in finding


@pytest.mark.parametrize(
    ("voices", "steps", "by", "note"),
    [(1, 10, 2, "is not tested"), (6, 9, 2, "other numbers"), (6, 10, 0.01, "No shift is shown")],
)
def test_a_shift_that_cannot_be_judged_gets_a_note(voices, steps, by, note):
    first = made_heard("a", np.tile(np.arange(10) - 3.5, (voices, 1)))
    second = made_heard("b", np.tile(np.arange(steps) - 3.5 - by, (voices, 1)))
    section = stimuli_section([first, second], first.reader)
    assert len(section.findings) == 2 and note in section.notes[1]


def test_a_probe_finds_a_shift_that_was_made_in_the_audio(vowels):
    data = TokenData(synthetic_speakers=8, synthetic_utterances=4)
    data.setup()
    subject, analysis = Subject(log_mel_encoder(), data), Continua(stimuli=vowels, ends=ENDS)
    (section,) = analysis.sections(analysis.compute(subject))
    assert section.metrics["continua/early/shift_to/late"] == pytest.approx(-2)
    assert "More of late is heard as eh" in section.findings[-1]
    backwards = Continua(stimuli=vowels, ends=ENDS[::-1]).compute(subject)
    assert {at for x in backwards.heard for at in x.crossovers} == {None}
    with pytest.raises(UserError, match=r"analyses\.continua\.ends is 'IH'"):
        Continua(stimuli=vowels, ends=["IH", "eh"]).check(subject)


@pytest.mark.parametrize("family", ["wav2vec2", "stable"])
def test_the_output_is_each_symbols_highest_probability_in_the_target(tmp_path, few, family):
    import transformers

    folder = save_recogniser(family, tmp_path)
    corpus = {"synthetic_speakers": 6, "synthetic_utterances": 2}
    subject = phonecnn.open(f"hf:{folder}", data=corpus)
    result = Continua(stimuli=few, ends=["b", "p"]).compute(subject)
    heard = {x.reader: x for x in result.heard}
    assert result.judge == ("2", "output")
    model = transformers.AutoModelForCTC.from_pretrained(folder).eval()
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
    b, p = transformers.AutoTokenizer.from_pretrained(folder).convert_tokens_to_ids(["B", "P"])
    for step, each in enumerate(result.heard[0].continuum.stimuli[0]):
        given = extractor(
            levelled(each.wave, "relative"), sampling_rate=16_000, return_tensors="pt"
        )
        with torch.no_grad():
            found = model(**given, output_hidden_states=True)
            norm = model.wav2vec2.encoder.layer_norm if family == "stable" else torch.nn.Identity()
            logits = {"2": found.logits, "1": model.lm_head(norm(found.hidden_states[1]))}
        for layer, own in logits.items():
            centres = 320 * np.arange(own.shape[1]) + 200
            inside = own[0, (each.phone[0] <= centres) & (centres < each.phone[1])].softmax(1)
            expected = float(inside[:, p].max() - inside[:, b].max())
            assert heard[layer, "output"].margin[0, step] == pytest.approx(expected, abs=1e-4)

    unmatched = Continua(stimuli=few, ends=ENDS).compute(subject)
    assert {x.reader.kind for x in unmatched.heard} == {"probe"}
    assert "no two symbols for ih and eh" in unmatched.notes[0]
    with pytest.raises(UserError, match="symbols is 'Q'"):
        Continua(stimuli=few, ends=ENDS, symbols=["I", "Q"]).check(subject)


@pytest.mark.usefixtures("blank_figures")
def test_the_command_keeps_names_private_and_notices_changed_stimuli(tmp_path, few, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(few, "Hidden")
    asked = [f"source=hf:{save_recogniser('wav2vec2', tmp_path / 'model')}", "ask=[continua]"]
    asked += [f"analyses.continua.{x}" for x in ("stimuli=Hidden", "ends=[ih,eh]", "symbols=[I,E]")]
    out = analyze(tmp_path / "out", *asked)
    table = rows(out, "boundaries")
    assert list(table[0])[:5] == ["continuum", "voice", "layer", "reader", "crossover"]
    assert {(x["voice"], x["layer"], x["reader"]) for x in table} >= {
        ("Secret", layer, reader) for layer in "012" for reader in ("probe", "output")
    }
    assert (out / "audio" / "continuum-1.wav").exists()

    analyze(out, *asked, "report.shareable=true")
    assert not list(out.glob("audio/*"))
    for path in (out / "report.html", out / "metrics.json", *out.glob("tables/*")):
        assert "Secret" not in (text := path.read_text("utf-8")) and "Hidden" not in text
    assert "Hidden" not in str(public_config({"analyses": {"continua": {"stimuli": "Hidden"}}}))

    save(tmp_path / "Hidden" / "b_d" / "Secret" / "1.wav", NOISE, (800, 1600))
    with pytest.raises(UserError, match="stimuli of the continua have changed"):
        analyze(out, *asked)


@pytest.mark.usefixtures("blank_figures")
def test_a_classifier_is_read_by_its_own_classes(tmp_path, few):
    run = train(tmp_path / "run", *TINY, "trainer.max_epochs=1")
    asked = [f"source={run}", "ask=[continua]", "layers=[dense_relu1]"]
    asked += [f"analyses.continua.stimuli={few}", "analyses.continua.ends=[ih,eh]"]
    table = rows(analyze(tmp_path / "out", *asked, corpus=[]), "boundaries")
    readers = [(x["layer"], x["reader"]) for x in table]
    assert readers == [("dense_relu1", "probe"), ("(logits)", "output")]
