"""Published models on real speech, and each family through the whole command."""

import pytest

from phonecnn.report.section_files import load_sections
from tests.any_models import BRIEF, CODECS, LAYERS_ONLY, analyze, blank_figures, save_tiny  # noqa: F401
from tests.commands import rows

pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.mark.slow
def test_wav2vec2_and_whisper_know_phones_that_they_do_not_know_untrained(real_speech, tmp_path):
    corpus = [f"data.root={real_speech / 'mini-librispeech'}", "data.max_utterances=5"]
    sources = "source=hf:facebook/wav2vec2-base-960h,hf:openai/whisper-tiny"
    sweep = analyze(tmp_path, sources, "layers=[0,3,4]", *LAYERS_ONLY, corpus=corpus, multirun=True)
    jobs = sorted(sweep.glob("00*"))
    for job in jobs:
        last = rows(job / "tables" / "layers.csv")[-1]
        assert float(last["probe_accuracy"]) > float(last["untrained_accuracy"]) + 0.2
    warned = [any("LibriSpeech" in text for text in load_sections(x)[0].findings) for x in jobs]
    assert warned == [True, False]
    assert len(rows(sweep / "tables" / "models_cka.csv")) == 9


@pytest.mark.slow
@pytest.mark.parametrize("family", ["wav2vec2-conformer", "wav2vec2-bert", "parakeet_ctc", *CODECS])
def test_every_analysis_runs_on_a_family(family, tmp_path):
    source = f"source=hf:{save_tiny(family, tmp_path / 'model')}"
    layers = ["layers=[conv3,conv7,0,2]"] * (family == "wav2vec2-conformer")
    sections = load_sections(analyze(tmp_path / "out", source, *layers, *BRIEF))
    assert not [each.error for each in sections if each.error]
    assert {"layers", "ablation", "removal", "continua"} <= {each.name for each in sections}
    assert rows(tmp_path / "out" / "tables" / "removal.csv")
