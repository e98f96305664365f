import os
import shutil

import huggingface_hub.constants
import pytest
import torch
import transformers
import yaml
from safetensors.torch import load_file, save_file

import phonecnn
from phonecnn.encoders.base import weights_digest
from phonecnn.encoders.hub import open_hub_model
from phonecnn.encoders.hub_loading import Release
from phonecnn.encoders.sequence import Chunking
from phonecnn.errors import UserError
from tests.any_models import analyze, blank_figures, save_tiny  # noqa: F401

OLD, NEW = "a" * 40, "b" * 40
ADAPTER = "encoder.layers.0.adapter_layer.linear_1.weight"


def save_mms(folder, seed=0):
    """Save a tiny recogniser with the files that MMS has for two languages."""
    save_tiny("stable", folder, seed, adapter_attn_dim=4)
    model = transformers.AutoModelForCTC.from_pretrained(folder)
    model.save_pretrained(folder)
    for language, letters in (("fra", 7), ("deu", 9)):
        state = {k: torch.randn_like(x) for k, x in model.state_dict().items() if "adapter" in k}
        state |= {"lm_head.weight": torch.randn(letters, 16), "lm_head.bias": torch.zeros(letters)}
        save_file(state, folder / f"adapter.{language}.safetensors")
    return folder


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The hub's cache of "lab/mms", in which the tag "v1" is an older commit than "main"."""
    root = tmp_path_factory.mktemp("hub") / "models--lab--mms"
    (root / "refs").mkdir(parents=True)
    for seed, (name, commit) in enumerate((("v1", OLD), ("main", NEW))):
        save_mms(root / "snapshots" / commit, seed)
        (root / "refs" / name).write_text(commit)
    return root


@pytest.fixture
def snapshots(repository, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    return repository / "snapshots"


def opened(name, *weights, **release):
    return open_hub_model(str(name), Chunking(), *weights, release=Release(**release))


@pytest.mark.parametrize(("revision", "commit"), [(None, NEW), ("v1", OLD), (OLD, OLD)])
def test_the_weights_and_the_adapter_are_those_of_the_revision(snapshots, revision, commit):
    plain = opened("lab/mms", revision=revision)
    assert weights_digest(plain.network) == weights_digest(opened(snapshots / commit).network)
    assert plain.commit == commit and commit in plain.notes[-1]
    assert "language= chooses others" in plain.notes[-2]
    french = opened("lab/mms", revision=revision, language="fra")
    stored = load_file(snapshots / commit / "adapter.fra.safetensors")
    for key, values in french.network.state_dict().items():
        assert torch.equal(values, stored.get(f"wav2vec2.{key}", plain.network.state_dict()[key]))
    assert not torch.equal(
        french.network.state_dict()[ADAPTER], plain.network.state_dict()[ADAPTER]
    )
    assert french.describe()["language"] == "fra" and "language" not in plain.describe()
    assert "DISABLE_SAFETENSORS_CONVERSION" not in os.environ


@pytest.mark.usefixtures("snapshots", "blank_figures")
def test_both_are_in_the_report_and_the_provenance_and_guard_the_folder(tmp_path):
    (tmp_path / "mms.yaml").write_text("{source: 'hf:lab/mms', revision: v1, language: fra}")
    options = [f"source={tmp_path / 'mms.yaml'}", "ask=[layers]", "layers=[conv7,2]"]
    folder = analyze(tmp_path / "out", *options, "report.shareable=true")
    page = (folder / "report.html").read_text()
    assert "What lab/mms@v1 in fra learned" in page and OLD in page
    assert yaml.safe_load((folder / "config.yaml").read_text())["provenance"]["commit"] == OLD
    (tmp_path / "mms.yaml").write_text("{source: 'hf:lab/mms', revision: v1, language: deu}")
    with pytest.raises(UserError, match="The model has changed"):
        analyze(folder, *options, "report.shareable=true")


def test_what_does_not_apply_is_refused(snapshots, tmp_path):
    for name, weights, release, message in [
        (snapshots / OLD, (), {"revision": "v1"}, "is a folder"),
        ("lab/mms", (), {"revision": "v2"}, "does not load at the revision v2"),
        ("lab/mms", (), {"language": "xyz"}, r"no adapter\.xyz\.safetensors"),
        ("lab/mms", (), {"language": float("nan")}, "quote one that looks like a number"),
        ("lab/mms", ("tuned.pt",), {"language": "fra"}, "Give one of the two"),
        (save_tiny("hubert", tmp_path), (), {"language": "fra"}, "has none"),
    ]:
        with pytest.raises(UserError, match=message):
            opened(name, *weights, **release)
    for source in (torch.nn.Linear(1, 1), tmp_path):
        for option in ("language", "revision"):
            with pytest.raises(UserError, match=f"{option} is only for a source that starts with"):
                phonecnn.open(source, **{option: "fra"})


@pytest.mark.parametrize(
    ("family", "prefix"), [("parakeet_ctc", "encoder"), ("dac", "encoder"), ("mimi", "")]
)
def test_only_the_encoders_tensors_must_be_in_the_files(tmp_path, family, prefix):
    path = save_tiny(family, tmp_path / "model") / "model.safetensors"
    whole, digest = shutil.copy(path, tmp_path), weights_digest(opened(path.parent).network)
    state = {k: x for k, x in load_file(whole).items() if k.startswith(("encoder", "downsample"))}
    save_file(state, path, {"format": "pt"})
    assert weights_digest(opened(path.parent).network) == digest
    del state[next(key for key in state if key.endswith("weight"))]
    save_file(state, path, {"format": "pt"})
    with pytest.raises(UserError, match="lacks 1 of the encoder's tensors"):
        opened(path.parent)
    assert weights_digest(opened(path.parent, whole, prefix).network) == digest


@pytest.mark.parametrize("family", ["parakeet_encoder", "parakeet_rnnt", "parakeet_tdt"])
def test_parakeets_encoder_is_found_under_any_head(tmp_path, family):
    if family not in transformers.CONFIG_MAPPING:
        pytest.skip("This version of transformers lacks that head.")
    encoder = opened(save_tiny(family, tmp_path))
    assert encoder.frames(torch.randn(12_800), encoder.layer(2)).shape == (10, 16)


@pytest.mark.parametrize("wrapper", ["", "codec."])
def test_mimis_state_dict_loads_whatever_transformers_calls_its_parts(tmp_path, wrapper):
    tuned, file = save_tiny("mimi", tmp_path / "tuned", seed=1), tmp_path / "tuned.pt"
    torch.save(transformers.AutoModel.from_pretrained(tuned).state_dict(prefix=wrapper), file)
    source, digest = save_tiny("mimi", tmp_path / "source"), weights_digest(opened(tuned).network)
    assert weights_digest(opened(source, file, wrapper).network) == digest
    with pytest.raises(UserError, match="Give weights_prefix=") as refusal:
        opened(source, file, "wrong")
    advised = str(refusal.value).rpartition("=")[2].replace("null", "")
    assert weights_digest(opened(source, file, advised).network) == digest
