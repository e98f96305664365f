import sys

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from phonecnn.analyses.profile.comparing import Answers, compare
from phonecnn.data.tokens import TokenData, Tokens
from phonecnn.encoders.base import weights_digest
from phonecnn.encoders.hub import open_hub_model
from phonecnn.encoders.sequence import Chunking, SequenceEncoder
from phonecnn.errors import UserError
from phonecnn.layers.hooks import SKIP
from phonecnn.layers.measuring import noise
from phonecnn.subject.subject import Subject
from tests.any_models import TRANSFORMERS, batch_vectors, hear, save_tiny


@pytest.fixture(scope="module", params=TRANSFORMERS)
def folder(request, tmp_path_factory):
    return save_tiny(request.param, tmp_path_factory.mktemp(request.param))


@pytest.fixture(scope="module")
def wav2vec2(tmp_path_factory):
    return save_tiny("wav2vec2", tmp_path_factory.mktemp("base"))


def opened(folder, *weights, **chunking):
    return open_hub_model(str(folder), Chunking(**chunking), *weights)


@torch.no_grad()
@pytest.mark.parametrize("samples", [20_000, 20_490])  # The library masks a frame of the second.
def test_layers_are_the_librarys_hidden_states_on_its_own_input(folder, samples):
    encoder, wave = opened(folder), noise(samples)[0] + 0.1
    inputs = encoder.extractor(wave.numpy(), sampling_rate=16_000, return_tensors="pt")
    theirs = encoder.network(**inputs, output_hidden_states=True)
    ours = {name: encoder.frames(wave, layer) for name, layer in encoder.layers.items()}
    assert list(ours) == ["0", "1", "2"]
    wanted = [*theirs.hidden_states[:-1], theirs.last_hidden_state]
    for values, state in zip(ours.values(), wanted, strict=True):
        unmasked = samples // 320 + 1 if encoder.window else state.shape[1]
        assert len(values) in (
            (unmasked, unmasked - 1) if "attention_mask" in inputs else (unmasked,)
        )
        torch.testing.assert_close(values, state[0, : len(values)], atol=1e-3, rtol=1e-3)
    normed = folder.name.startswith(("stable", "whisper", "wav2vec2-conformer"))
    assert ("final layer norm" in encoder.notes[0]) == normed
    assert encoder.layers["2"].module.endswith("layer_norm") == normed


@torch.no_grad()
def test_a_click_is_found_in_the_frame_of_its_time(folder):
    encoder, quiet = opened(folder), torch.zeros(96_000)
    # Two equal clicks leave the normalisation alike, so the other frames do not change at all.
    if hasattr(encoder.network, "feature_extractor"):
        position = encoder.network.encoder.pos_conv_embed
        position.register_forward_hook(lambda module, inputs, output: 0 * output)
    timing = encoder.layers["0"].timing

    def heard(at):
        return encoder.frames(quiet.index_fill(0, torch.tensor(at), 0.9), encoder.layer(0))

    # Late and early in a frame's share of time, so that a shift of half a frame would show.
    for at in (round(timing.first + (20 + shift) * timing.hop) for shift in (-0.3, 0, 0.3)):
        change = (heard(at) - heard(at + 40 * round(timing.hop))).norm(dim=1)[:40]
        touched = np.flatnonzero(change > 0.01 * change.max())
        assert timing.select(np.array([[at - 5, at + 5]]), 75, "middle_third").tolist() == [
            [20, 21]
        ]
        assert 20 in touched and len(touched) <= 4
        assert abs(timing.centres(40)[touched].mean() - at) <= timing.hop / 2


def test_the_batch_size_changes_no_vector(folder):
    data = TokenData(synthetic_speakers=3, synthetic_utterances=1)
    data.setup()
    tokens = Tokens.of(data)
    one, three = (batch_vectors(opened(folder, batch_size=n), tokens, "2") for n in (1, 3))
    assert len(three) == (1 if folder.name.startswith("whisper") else 3)
    torch.testing.assert_close(torch.cat(one), torch.cat(three), atol=1e-4, rtol=1e-4)


def test_by_default_equally_long_clips_share_a_batch_of_30_seconds(folder, monkeypatch):
    waves = [noise(16000 * seconds)[0].numpy() / k for k, seconds in enumerate([12, 12, 12, 1], 1)]
    pieces = [(wave, np.array([[2000, 5000]])) for wave in waves]
    monkeypatch.setattr(SequenceEncoder, "_pieces", lambda *_: iter(pieces))
    one, usual = (batch_vectors(opened(folder, batch_size=n), waves, "1") for n in (1, None))
    assert list(map(len, usual)) == ([1] * 4 if folder.name.startswith("whisper") else [2, 1, 1])
    torch.testing.assert_close(torch.cat(one), torch.cat(usual), atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_a_skipped_block_equals_one_that_adds_nothing_with_or_without_replay(folder):
    encoder, wave, spans = opened(folder), noise(8000)[0].numpy(), np.array([[2000, 5000]])
    outputs, runs = {}, []
    intact = hear(encoder, wave, spans, outputs=outputs)
    plain = hear(encoder, wave, spans, edits={"1": SKIP})
    first = next(encoder.network.get_submodule(encoder.removable["1"].module).children())
    with first.register_forward_hook(lambda *_: runs.append(1)):
        replayed = hear(encoder, wave, spans, edits={"1": SKIP}, outputs=outputs)
    assert not runs
    torch.testing.assert_close(plain, replayed)
    torch.testing.assert_close(plain["1"], intact["0"])
    assert not torch.allclose(plain["2"], intact["2"], atol=1e-3)
    torch.testing.assert_close(hear(encoder, wave, spans), intact)


@pytest.mark.parametrize("layer", ["0", "1", "2"])
def test_an_edit_is_the_same_with_stored_stages_and_spoils_none_of_them(folder, layer):
    encoder, wave, spans = opened(folder), noise(8000)[0].numpy(), np.array([[2000, 5000]])
    edits, outputs, intact = {layer: torch.Tensor.neg_}, {}, hear(encoder, wave, spans)
    plain = hear(encoder, wave, spans, edits=edits)
    torch.testing.assert_close(plain[layer], -intact[layer])
    for _ in range(2):
        torch.testing.assert_close(hear(encoder, wave, spans, edits=edits, outputs=outputs), plain)
        torch.testing.assert_close(hear(encoder, wave, spans, outputs=outputs), intact)


def test_the_untrained_twin_has_other_weights_and_the_same_ones_each_time(folder):
    encoder = opened(folder)
    digests = [
        weights_digest(x.network) for x in (encoder, encoder.untrained(0), encoder.untrained(0))
    ]
    assert digests[0] != digests[1] == digests[2]


@pytest.mark.parametrize("suffix", [".ckpt", ".safetensors"])
def test_fine_tuned_weights_load_with_their_prefix(wav2vec2, tmp_path, suffix):
    tuned, path = opened(wav2vec2).untrained(1).network, tmp_path / f"tuned{suffix}"
    state = {f"model.w2v.{key}": values for key, values in tuned.state_dict().items()}
    state["model.w2v.lm_head.weight"] = torch.zeros(3)
    save_file(state, path) if suffix == ".safetensors" else torch.save({"state_dict": state}, path)
    assert weights_digest(opened(wav2vec2, path, "model.w2v").network) == weights_digest(tuned)
    with pytest.raises(UserError, match=r"lacks \d+ of the model's.*weights_prefix=model\.w2v\."):
        opened(wav2vec2, path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.pop("encoder.layer_norm.bias"), "lacks 1 .* encoder.layer_norm.bias"),
        (lambda state: state.update({"encoder.lora_A": torch.zeros(1)}), "no place for"),
        (lambda state: state.update({"encoder.layer_norm.bias": torch.zeros(1)}), "does not fit"),
    ],
)
def test_weights_that_do_not_fit_are_an_error(wav2vec2, tmp_path, change, message):
    state = opened(wav2vec2).network.state_dict()
    change(state)
    torch.save(state, tmp_path / "tuned.pt")
    with pytest.raises(UserError, match=message):
        opened(wav2vec2, tmp_path / "tuned.pt")


def test_a_folder_whose_keys_have_a_wrappers_prefix_is_not_left_random(tmp_path):
    path = save_tiny("hubert", tmp_path) / "model.safetensors"
    save_file({f"mine.{k}": v.clone() for k, v in load_file(path).items()}, path, {"format": "pt"})
    with pytest.raises(UserError, match=r"lacks \d+ of the encoder's tensors"):
        opened(tmp_path)
    assert opened(tmp_path, path, "mine").layers


def test_an_unknown_layer_lists_the_real_ones(wav2vec2):
    with pytest.raises(
        UserError, match=r"no layer '7'\. The layers are: conv1, .*conv7, 0, 1, 2\."
    ):
        opened(wav2vec2).choose_layers([0, 7])


def test_chosen_layers_keep_their_depth_in_the_whole_network(wav2vec2, tmp_path):
    data = TokenData(synthetic_speakers=4, synthetic_utterances=2)
    data.setup()
    for name, layers in (("all", None), ("some", [1, 2])):
        encoder, folder = opened(wav2vec2), tmp_path / name
        encoder.choose_layers(layers)
        Answers.of(Subject(encoder, data, cache=False), 10, []).write(folder)
    _, some = compare([Answers.read(tmp_path / name) for name in ("all", "some")]).models
    assert some.partner == [1, 2]
    assert [each.value for each in some.difference] == [0, 0]


def test_a_missing_extra_says_how_to_install_it(wav2vec2, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(UserError, match="pip install transformers"):
        opened(wav2vec2)


def test_other_families_and_remote_code_are_refused(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(UserError, match="is a bert model"):
        opened(tmp_path)
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "config.json").write_text(
        '{"model_type": "x", "auto_map": {"AutoConfig": "mine.C"}}'
    )
    with pytest.raises(UserError, match="never run"):
        opened(tmp_path)
    assert not (tmp_path / "ran").exists()
