import re
import shutil
import sys

import numpy as np
import pytest
import soundfile
import torch

from phonecnn import Results
from phonecnn.corpus.labels.textgrid import read_textgrid
from phonecnn.corpus.labels.textgrid_writing import textgrid_text
from phonecnn.corpus.level import levelled
from phonecnn.corpus.records import Interval
from phonecnn.corpus.synthetic import synthetic_corpus
from phonecnn.encoders.sequence import SequenceEncoder
from phonecnn.errors import UserError
from phonecnn.report.section_files import load_sections
from phonecnn.run.job.resume import require_continuable
from phonecnn.seeding import seeded
from phonecnn.store.run_folder import RunFolder
from tests.any_models import BRIEF, LAYERS_ONLY, OWN, Net, analyze, blank_figures, save_tiny  # noqa: F401
from tests.commands import ROOT, metrics, redraw, rows

EXPORTS = ["analyses.tokens.activations=true", "analyses.tokens.textgrids=true"]
pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """A user's corpus, with a tier and a speaker table of their own."""
    root = tmp_path_factory.mktemp("corpus")
    corpus = synthetic_corpus(6, 2)
    for each in corpus.utterances:
        (root / each.speaker).mkdir(exist_ok=True)
        path = shutil.copy(each.audio, root / each.speaker / each.audio.name)
        hiss = {"s": "hiss", "z": "hiss", "sh": "hiss", "aa": "open", "ae": "open", "ay": "open"}
        timbre = [
            Interval(x.start, x.end, hiss[x.label]) for x in each.intervals if x.label in hiss
        ]
        tiers = {"words": each.words, "phones": each.intervals, "timbre": timbre}
        path.with_suffix(".TextGrid").write_text(textgrid_text(tiers, each.num_samples))
    table = [f"{name},{'mf'[index % 2]}" for index, name in enumerate(corpus.speakers)]
    (root / "who.csv").write_text("\n".join(["speaker,sex", *table]))
    return root


@pytest.fixture(scope="module")
def own(root, tmp_path_factory):
    corpus = [f"data.root={root}", f"data.speakers={root / 'who.csv'}"]
    targets = "probes.targets=[voicing,timbre,sex]"
    more = ["analyses.layers.kl_min_tokens=12", targets]
    return analyze(tmp_path_factory.mktemp("own"), *OWN, *BRIEF, *EXPORTS, *more, corpus=corpus)


def test_a_finished_analysis_does_not_stand_for_a_corrected_speaker_column(own, root):
    folder, table = RunFolder(own), root / "who.csv"
    config, before = folder.read_config(), table.read_text()
    require_continuable(folder, config)
    try:
        table.write_text(before.replace("voice01,m", "voice01,f"))
        with pytest.raises(UserError, match=r"probes\.targets have changed"):
            require_continuable(folder, config)
    finally:
        table.write_text(before)


def test_the_report_opens_with_the_profile_and_has_every_part(own):
    sections = load_sections(own)
    names = [
        "profile",
        "targets",
        "layers",
        "recordings",
        "selectivity",
        "units",
        "dictionary",
        "ablation",
        "removal",
        "continua",
        "tokens",
        "corpus",
        "no-erasure",
        "no-lens",
        "no-steering",
    ]
    assert [section.name for section in sections] == names
    layers = rows(own / "tables" / "layers.csv")
    assert list(layers[0])[:4] == [
        "layer",
        "probe_accuracy",
        "untrained_accuracy",
        "shuffled_accuracy",
    ]
    assert [row["layer"] for row in layers] == ["conv", "block", "rnn"]
    first = {key: float(x or "nan") for key, x in layers[0].items() if key not in ("layer", "is")}
    assert first["shuffled_accuracy"] < 0.2 < first["probe_accuracy_low"] < first["probe_accuracy"]
    assert first["abx_across"] < 0.3 and first["kl_vowels_low"] > first["kl_floor"] > 0
    assert metrics(own)["layers/conv/probe_accuracy"] == first["probe_accuracy"]
    assert "× input on a spectrogram" in sections[5].notes[0]


def test_the_methods_say_how_each_target_was_probed_and_claim_no_training(own):
    methods = Results(own).methods
    assert "read the phone, voicing, timbre and sex from 3 layers" in methods
    assert "The probe of sex differs. Its probe is cross-validated" in methods
    assert "served to train" not in methods and "Bussmann" in methods and "Belrose" not in methods


def test_a_tier_and_a_speaker_column_are_probed(own):
    probes = {x["target"]: x for x in rows(own / "tables" / "probes.csv") if x["layer"] == "conv"}
    assert list(probes) == ["phone", "voicing", "timbre", "sex"]
    tokens = rows(own / "tables" / "tokens.csv")
    marked = sum(row["phone"] in ("s", "z", "sh", "aa", "ae", "ay") for row in tokens)
    assert (
        int(probes["timbre"]["tokens"]) == marked
        and float(probes["timbre"]["probe_accuracy"]) > 0.95
    )
    assert int(probes["sex"]["tokens"]) == len(tokens)


@torch.no_grad()
def test_tokens_activations_and_textgrids_agree_with_the_corpus(own, root):
    tokens, vectors = rows(own / "tables" / "tokens.csv"), np.load(own / "activations" / "conv.npy")
    assert len(tokens) == len(vectors)
    right = np.mean([row["prediction"] == row["scored_as"] for row in tokens])
    assert right in [
        pytest.approx(x) for key, x in metrics(own).items() if key.startswith("layers/")
    ]
    last = [row for row in tokens if row["file"] == "voice06/voice06_002.wav"]
    words, phones, said = read_textgrid(own / "textgrids" / "voice06" / "voice06_002.TextGrid")
    assert [(x.start, x.label) for x in said.spans] == [
        (float(x["start"]), x["prediction"]) for x in last
    ]
    assert [last[1][key] for key in ("previous", "phone", "next")] == [
        x.label for x in phones.spans[:3]
    ]
    assert last[1]["word"] == words.spans[1].label and last[1]["speaker"] == "voice06"

    with seeded(0, "own module"):
        network = Net()
    frames = []
    network.conv.register_forward_hook(lambda module, inputs, output: frames.append(output[0].T))
    wave, _ = soundfile.read(root / last[0]["file"], dtype="float32")
    network(torch.tensor(levelled(wave, "relative"))[None])
    start, end = float(last[-2]["start"]), float(last[-2]["end"])
    times = np.arange(len(frames[0])) / 100
    middle = (times >= start + (end - start) / 3) & (times < end - (end - start) / 3)
    np.testing.assert_allclose(vectors[-2], frames[0][middle].mean(0), atol=1e-5)


def test_a_shareable_report_has_no_speaker_file_word_or_recording(own, root, tmp_path):
    redraw(own, "report.shareable=true", f"output_dir={tmp_path}")
    texts = "".join(
        path.read_text() for path in (*tmp_path.glob("tables/*"), tmp_path / "report.html")
    )
    assert (
        "voice0" not in texts
        and str(root) not in texts
        and "voice0" in (own / "report.html").read_text()
    )
    assert not (tmp_path / "tables" / "tokens.csv").exists()
    assert {path.name for path in tmp_path.glob("audio/*")} == {
        "continuum-vot.wav",
        "continuum-vowels.wav",
    }


def test_a_sweep_compares_models_and_a_second_analysis_runs_none(tmp_path, monkeypatch):
    hub, described = save_tiny("hubert", tmp_path / "hub", blocks=3), tmp_path / "mine.yaml"
    torch.save(Net().state_dict(), tmp_path / "net.pt")
    described.write_text(
        "source: {_target_: tests.any_models.Net}\nlayers: [conv, rnn]\n"
        "frame_rate: 100\nweights: net.pt"
    )
    command = [f"source=hf:{hub},{described}", *LAYERS_ONLY]
    sweep = analyze(tmp_path / "sweep", *command, multirun=True)
    compared = rows(sweep / "tables" / "models.csv")
    assert [(row["layer"], row["reference_layer"]) for row in compared[4:]] == [
        ("conv", "0"),
        ("rnn", "3"),
    ]
    accuracy = [float(row["probe_accuracy"]) for row in compared]
    assert float(compared[4]["difference"]) == pytest.approx(accuracy[4] - accuracy[0])
    assert (
        float(compared[4]["difference_low"]) > 0
        and len(rows(sweep / "tables" / "models_cka.csv")) == 8
    )
    assert load_sections(sweep)[0].name == "models"

    batches = SequenceEncoder.batches
    monkeypatch.setattr(
        SequenceEncoder, "batches", lambda x, *rest: None if x.costly else batches(x, *rest)
    )
    again = analyze(tmp_path / "again", f"source=hf:{hub}", *LAYERS_ONLY)
    assert metrics(again)["layers/0/probe_accuracy"] == accuracy[0]

    analyze(again, f"source=hf:{hub}", *LAYERS_ONLY)
    with pytest.raises(UserError, match="different config"):
        analyze(again, f"source=hf:{hub}", *LAYERS_ONLY, "pooling=centre")
    save_tiny("hubert", hub, seed=1, blocks=3)
    with pytest.raises(UserError, match="The model has changed"):
        analyze(again, f"source=hf:{hub}", *LAYERS_ONLY)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ([], "Name the model"),
        (["source=facebook/wav2vec2-base"], "starts with hf:"),
        ([*OWN, "layers=[lstm]"], "The layers are: conv, block"),
        ([*OWN, "frame_rate=50"], "frame_rate is 50"),
        ([*OWN, "data.synthetic_speakers=2", "data.synthetic_utterances=1"], "too few items"),
        ([*OWN, "probes.targets=[tone]"], "(?s)'tone' is not one of phone, .*'words', 'phones'"),
        ([*OWN, "report.shareable=true", *EXPORTS], "give the corpus away"),
        ([*OWN, "probes.method=svm"], "Choose one of: lda, logistic, ridge"),
        ([*OWN, "analyses.continua.vowels=[iy,s]"], "Choose one of: iy"),
    ],
)
def test_mistakes_get_a_clear_error_and_no_metrics(tmp_path, overrides, message):
    with pytest.raises(UserError, match=message):
        analyze(tmp_path, *overrides)
    assert not (tmp_path / "metrics.json").exists()


@pytest.mark.slow
def test_the_manuals_examples_run(root, tmp_path, monkeypatch):
    def blocks(page):
        text = (ROOT / "docs" / page).read_text("utf-8").replace("/corpora/mine", str(root))
        text = text.replace("openai/whisper-tiny", str(tmp_path / "hub"))
        return re.findall(r"```python\n(.*?)```", text, re.DOTALL)

    save_tiny("whisper", tmp_path / "hub")
    (module,) = blocks("any-model.md")
    (tmp_path / "my_model.py").write_text(module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("WANDB_MODE", "disabled")
    try:
        exec("\n".join(blocks("python.md")), names := {})
    finally:
        sys.modules.pop("my_model", None)
    result = names["result"]
    assert len(names["vectors"]) == names["vowels"].sum() > 0 and result.report.exists()
    assert result.layers["rnn"]["probe_accuracy"] == result.metrics["layers/rnn/probe_accuracy"]
    mine = tmp_path / "outputs" / "mine"
    assert not any(section.error for section in load_sections(mine))
    assert [row["layer"] for row in rows(mine / "tables" / "layers.csv")] == ["net.conv", "net.rnn"]
