"""The analyses that a recogniser's own text judges, on a tiny model and on published ones."""

from dataclasses import replace

import jiwer
import numpy as np
import pytest
import torch

import phonecnn
from phonecnn.analyses.causes.transcripts import kept_symbols
from phonecnn.analyses.lens.analysis import Lens
from phonecnn.subject.spelling import spelling_of
from tests.any_models import blank_figures, save_recogniser, save_tiny  # noqa: F401

pytest.importorskip("transformers")
pytestmark = pytest.mark.usefixtures("blank_figures")
DATA = {"synthetic_speakers": 10, "synthetic_utterances": 1}


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    folder = save_recogniser(
        "wavlm", tmp_path_factory.mktemp("ctc"), blank=5.3, initializer_range=0.5
    )
    return phonecnn.open(f"hf:{folder}", data=DATA)


def test_an_edit_runs_only_the_later_blocks_and_gives_what_a_whole_pass_gives(subject):
    passages, network, runs = subject.passages(180), subject.encoder.network, []
    passage = next(iter(passages))
    parts = {"conv": network.feature_extractor.conv_layers[0]}
    parts |= {k + 1: block.feed_forward for k, block in enumerate(network.encoder.layers)}
    hooks = [x.register_forward_hook(lambda *_, k=k: runs.append(k)) for k, x in parts.items()]
    edits = {"1": lambda frames: frames.flip(2)}
    stored = passage.read(passages.head.layer, edits)
    assert runs == [2]
    with torch.no_grad():
        whole = subject.encoder.run(passage.batch.inputs, ["2"], edits)["2"]
    assert torch.equal(stored, whole) and not torch.equal(stored, passage.read(passages.head.layer))
    for hook in hooks:
        hook.remove()
    others = subject.passages(180, ~subject.judged)
    speaker = subject.token_arrays.speaker
    assert len({*speaker[passages.chosen]}) == 5 and not {*speaker[passages.chosen]} & {
        *speaker[others.chosen]
    }


def test_an_edit_leaves_the_frames_of_padding_alone(subject):
    passage = next(iter(subject.passages(180)))
    short = replace(passage, batch=replace(passage.batch, samples=np.array([3200])))
    found = short.read(subject.encoder.layer(1), {"1": torch.zeros_like})[0].abs().sum(1)
    assert (found[:10] == 0).all() and (found[10:] > 0).all() and len(found) > 50


def test_the_lens_errors_are_jiwers_and_the_last_layer_has_none(subject):
    found = Lens(examples=5).compute(subject)
    assert len(found.examples) == 5 and [x.value for x in found.errors["2"]] == [0, 0]
    final, early = (
        [
            x[layer].replace("</s>", "1").replace("<s>", "2").replace("<unk>", "3")
            for x in found.examples
        ]
        for layer in "20"
    )
    assert 0 < found.errors["0"][0].value == pytest.approx(jiwer.cer(final, early))
    assert found.errors["0"][1].value == pytest.approx(jiwer.wer(final, early))


def test_the_edits_are_public(subject):
    audio = subject.corpus.utterances[0].audio
    text = phonecnn.transcribe(subject, audio)
    assert text == phonecnn.transcribe(subject, audio, 2) != phonecnn.transcribe(subject, audio, 0)
    erased = subject.edited({"1": phonecnn.eraser(subject, 1, "manner")})
    assert phonecnn.transcribe(erased, audio) != text
    assert phonecnn.direction(subject, 1, "s", "z").norm() > 0.1
    without = subject.edited({"1": phonecnn.eraser(subject, 1, ["s-z"])})
    assert phonecnn.direction(without, 1, "s", "z").norm() < 1e-3


def test_a_token_keeps_its_symbol_unless_the_text_changes(subject):
    chosen, kept = kept_symbols(subject.passages(100), [{}, {"2": torch.zeros_like}], "")
    assert subject.judged[chosen].all() and subject.token_arrays.is_speech[chosen].all()
    assert len(chosen) > 30 and kept[0].all() and kept[1].mean() < 0.2


def test_every_analysis_reports_and_a_shareable_report_has_no_text(subject, tmp_path):
    analyses = {"ablation": {"draws": 1, "tokens_per_class": 5}, "erasure": {"onward": True}}
    result = phonecnn.analyze(
        subject,
        ask=["lens", "erasure", "steering", "removal", "ablation"],
        analyses=analyses,
        report={"shareable": True},
        output_dir=tmp_path,
    )
    assert list(result.table("lens").columns[:3]) == ["layer", "cer", "wer"]
    erasure = result.table("erasure")
    assert list(erasure.columns[:4]) == ["layer", "concept", "changed", "control_changed"]
    assert "phone" in set(erasure.concept) and erasure.changed.between(0, 1).all()
    assert not (tmp_path / "tables" / "lens_examples.csv").exists()
    assert "What each layer writes" not in result.report.read_text()
    assert any("symbols the model still writes" in finding for finding in result.findings)
    assert "judge is the model's own text" in result.report.read_text().replace("&#39;", "'")


def test_a_model_without_an_output_gets_a_plain_line(tmp_path):
    source = f"hf:{save_tiny('wav2vec2', tmp_path / 'model')}"
    asked = ["lens", "erasure", "steering"]
    result = phonecnn.analyze(source, data=DATA, ask=asked, output_dir=tmp_path / "out")
    assert result.report.read_text().count("Not run. The model has no CTC head") == 3


@pytest.mark.slow
def test_wav2vec2s_letters_are_linked_to_phones_and_follow_a_push(real_speech, tmp_path):
    data = {"max_utterances": 10}
    subject = phonecnn.open(
        "hf:facebook/wav2vec2-base-960h", real_speech / "mini-librispeech", data=data
    )
    passages = subject.passages(180)
    spelling = spelling_of(passages)
    assert [spelling.phone(letter) for letter in "BDFKMPSTV"] == list("bdfkmpstv")
    phone, right = np.array(subject.token_arrays.classes.scored)[subject.token_arrays.phone], []
    for passage, intact, places in zip(passages, passages.intact, spelling.places, strict=True):
        own = zip(phone[passage.tokens], places, strict=True)
        right += [intact.symbols[k].lower() == x for x, k in own if x in ("b", "d", "m", "p", "l")]
    assert np.mean(right) > 0.95
    analyses = {"steering": {"layers": [11], "strengths": [2]}}
    result = phonecnn.analyze(subject, ask=["steering"], analyses=analyses, output_dir=tmp_path)
    pooled = result.table("steering").iloc[0]
    assert "s" not in set(result.table("steering")["from"])  # English writes z as s.
    assert pooled["from"] == "all" and pooled.flipped > 0.3 and pooled.control_flipped < 0.05
