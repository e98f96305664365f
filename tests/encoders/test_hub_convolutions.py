"""The layers outside a transformer: the front of the wav2vec2 family, and the codecs."""

import numpy as np
import pytest
import soundfile
import torch
import transformers
from scipy.signal import resample_poly
from torch import nn

import phonecnn
from phonecnn.corpus.audio import read_audio
from phonecnn.corpus.level import read_levelled
from phonecnn.corpus.pieces import cut_at_pauses
from phonecnn.encoders.base import weights_digest
from phonecnn.encoders.hub import open_hub_model
from phonecnn.encoders.sequence import Chunking
from phonecnn.errors import UserError
from phonecnn.layers.hooks import SKIP
from phonecnn.layers.measuring import noise
from tests.any_models import CODECS, WITH_FRONT, hear, save_tiny

FRONT = [f"conv{k}" for k in range(1, 8)]
SPANS = np.array([[2000, 5000]])


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folders = {}

    def folder(family):
        if family not in folders:
            folders[family] = save_tiny(family, tmp_path_factory.mktemp(family))
        return str(folders[family])

    return folder


def opened(folder, layers=None, **chunking):
    encoder = open_hub_model(str(folder), Chunking(**chunking))
    encoder.choose_layers(list(encoder.known) if layers == "all" else layers)
    return encoder


@pytest.mark.parametrize(
    ("family", "usual", "removable"),
    [
        ("wav2vec2", "0 1 2", "1 2"),
        ("encodec", "conv1 conv2 conv3 conv4 lstm latent", "res1 res2 res3 res4 lstm"),
        ("dac", "conv1 conv2 conv3 conv4 latent", " ".join(f"res{k}" for k in range(1, 13))),
        ("mimi", "0 1 2 latent", "1 2"),
    ],
)
def test_the_layers_that_nobody_has_to_name(tiny, family, usual, removable):
    encoder = opened(tiny(family))
    assert list(encoder.layers) == usual.split()
    assert list(encoder.removable) == removable.split()
    assert encoder.depths == sorted(set(encoder.depths)) and encoder.depths[-1] == 1


def test_the_front_comes_before_layer_0_and_moves_no_other_depth(tiny):
    encoder = opened(tiny("wav2vec2"), [1, "conv7", 0, "conv1"])
    assert list(encoder.layers) == ["conv1", "conv7", "0", "1"]
    assert encoder.depths == pytest.approx([-0.5, -0.5 / 7, 0, 0.5])
    assert "conv1, 0.625 ms every 0.312 ms; conv7, 25 ms every 20 ms." in encoder.notes[1]
    assert list(encoder.removable) == ["1"]
    assert not opened(tiny("wav2vec2"), ["conv7"]).removable


@torch.no_grad()
@pytest.mark.parametrize("family", WITH_FRONT)
def test_the_front_is_the_librarys_convolutions_in_turn(tiny, family):
    encoder, wave = opened(tiny(family), FRONT), noise(4000)[0]
    inputs = encoder.extractor(wave.numpy(), sampling_rate=16_000, return_tensors="pt")
    theirs = inputs["input_values"][:, None]
    for name, module in zip(FRONT, encoder.network.feature_extractor.conv_layers, strict=True):
        theirs, ours = module(theirs), encoder.frames(wave, encoder.layer(name))
        torch.testing.assert_close(ours, theirs[0].T, atol=1e-4, rtol=1e-4)


@torch.no_grad()
@pytest.mark.parametrize("family", CODECS)
def test_the_latent_is_what_the_librarys_quantiser_gets(tiny, family):
    encoder, model = opened(tiny(family)), transformers.AutoModel.from_pretrained(tiny(family))
    wave, rate, got = noise(30_001)[0], encoder.sample_rate, []
    assert rate == model.config.sampling_rate != 16_000
    method = "forward" if family == "dac" else "encode"
    quantise = getattr(model.quantizer, method)
    setattr(model.quantizer, method, lambda x, *more: got.append(x) or quantise(x, *more))
    inputs = encoder.extractor(wave.numpy(), sampling_rate=rate, return_tensors="pt")
    model.encode(inputs["input_values"])
    ours, theirs = encoder.frames(wave, encoder.layer("latent"), rate), got[0][0].T
    assert len(theirs) - len(ours) in (0, 1)  # A last frame may be centred beyond the end.
    torch.testing.assert_close(ours, theirs[: len(ours)], atol=1e-5 * ours.abs().max(), rtol=0)


@torch.no_grad()
def test_mimis_numbered_layers_are_the_librarys_hidden_states(tiny):
    encoder, wave = opened(tiny("mimi")), noise(24_000)[0]
    entering = encoder.network.encoder(wave[None, None]).mT
    model, theirs = transformers.AutoModel.from_pretrained(tiny("mimi")), [entering]
    for name, block in model.named_modules():
        if "encoder_transformer.layers." in name and name.rpartition(".")[2].isdigit():
            block.register_forward_hook(lambda _, __, output: theirs.append(output[0]))
    model.encode(wave[None, None])
    for name, state in zip("012", theirs, strict=True):
        ours = encoder.frames(wave, encoder.layer(name), 24_000)
        torch.testing.assert_close(ours, state.reshape(25, 16), atol=1e-4, rtol=1e-4)


@torch.no_grad()
@pytest.mark.parametrize(
    ("family", "changes"),
    [
        ("stable", {}),
        ("encodec", {}),
        ("encodec", {"use_causal_conv": False}),
        ("dac", {}),
        ("dac", {"downsampling_ratios": [2, 4, 5, 8]}),
        ("mimi", {}),
    ],
)
def test_a_click_reaches_just_the_frames_whose_field_holds_it(tmp_path, family, changes):
    """A NaN spreads to all that hears it, however small the weights are."""
    encoder = opened(save_tiny(family, tmp_path, **changes))
    encoder.extractor.do_normalize, rate = False, encoder.sample_rate
    for module in encoder.network.modules():  # These hear further than any convolution.
        if isinstance(module, nn.LSTM):
            module.register_forward_hook(lambda _, inputs, output: (inputs[0], None))
        elif hasattr(module, "q_proj"):
            module.register_forward_hook(
                lambda _, __, output: (output[0].nan_to_num(), *output[1:])
            )
    layers = [x for x in encoder.known.values() if family == "mimi" or not x.name.isdigit()]
    for at in (12_000, 12_345, 13_439):
        click = torch.zeros(24_000).index_fill(0, torch.tensor(at), torch.nan)
        found = encoder.run(encoder.inputs([click], rate), layers)
        for layer in layers:
            frames, field = layer.frames(found[layer.name])[0], encoder.fields[layer.name]
            touched = np.flatnonzero(frames.isnan().any(1))
            starts = field.start + field.stride * np.arange(len(frames))
            assert (
                touched.tolist()
                == np.flatnonzero((starts <= at) & (at < starts + field.size)).tolist()
            )
            assert frames.shape[1] == layer.units
            times = layer.timing.centres(len(frames))[touched] * rate / 16_000
            heard_at = times[0] if encoder.layout.causal else times.mean()
            assert abs(heard_at - (at + 0.5)) <= field.stride / 2 + 1e-6


@pytest.mark.parametrize("family", CODECS)
def test_a_codecs_untrained_twin_is_drawn_afresh_and_timed_by_its_whole_field(tiny, family):
    encoder = opened(tiny(family))
    twin, field = encoder.untrained(1), encoder.fields["latent"]
    assert weights_digest(twin.network) == weights_digest(encoder.untrained(1).network)
    for ours, theirs in zip(encoder.network.parameters(), twin.network.parameters(), strict=True):
        assert len(ours.unique()) == 1 or not torch.equal(ours, theirs)
    centre = (field.start + field.size / 2) * 16_000 / encoder.sample_rate
    assert twin.layers["latent"].timing.first == pytest.approx(centre)
    assert (twin.layers == encoder.layers) == (family == "dac")
    batch = twin.batch_of(noise(8000)[0].numpy(), SPANS)
    torch.testing.assert_close(twin.vectors(batch, encoder.usual), twin.vectors(batch, twin.usual))


@pytest.mark.parametrize("family", ["wav2vec2", *CODECS])
def test_edits_and_skips_are_the_same_with_stored_stages(tiny, family):
    encoder, wave, outputs = opened(tiny(family), "all"), noise(8000)[0].numpy(), {}
    intact, order = hear(encoder, wave, SPANS, outputs=outputs), list(encoder.layers)
    skipped = list(encoder.removable)[1]
    for edits in ({"conv2": torch.Tensor.neg_}, {skipped: SKIP}):
        plain = hear(encoder, wave, SPANS, edits=edits)
        torch.testing.assert_close(hear(encoder, wave, SPANS, edits=edits, outputs=outputs), plain)
        assert not torch.equal(plain[order[-1]], intact[order[-1]])
    assert torch.equal(plain[skipped], intact[order[order.index(skipped) - 1]])
    torch.testing.assert_close(hear(encoder, wave, SPANS, outputs=outputs), intact)


@pytest.fixture(scope="module")
def hissing(tmp_path_factory):
    """Files at 48 kHz with a low hum throughout, and a tone of 10 kHz in each "s"."""
    root, time = tmp_path_factory.mktemp("hissing"), np.arange(3 * 48_000) / 48_000
    for speaker in range(4):
        folder = root / f"speaker{speaker}"
        folder.mkdir()
        hum = 0.1 * np.sin(2 * np.pi * (200 + 7 * speaker) * time)
        tone = np.sin(2 * np.pi * 10_000 * time) * np.sin(4 * np.pi * time).clip(0) ** 2
        soundfile.write(folder / "a.wav", hum + 0.3 * tone, 48_000, subtype="FLOAT")
        lines = [f"{k * 12_000} {(k + 1) * 12_000} {'m' if k % 2 else 's'}" for k in range(12)]
        (folder / "a.phn").write_text("\n".join(lines))
    return root


def test_a_codec_hears_what_a_file_has_above_8_khz(tiny, hissing):
    subject = phonecnn.open(f"hf:{tiny('encodec')}", hissing, features={"level": "absolute"})
    encoder, tokens = subject.encoder, subject.token_arrays
    file = tokens.utterances[0].audio
    own, layer = soundfile.read(file, dtype="float32")[0], encoder.layer("conv3")
    with torch.no_grad():
        wide = encoder.frames(torch.from_numpy(resample_poly(own, 1, 2)), layer, 24_000).numpy()
        narrow = encoder.frames(torch.from_numpy(read_audio(file)), layer).numpy()
    for frames in (subject.frames(file, "conv3"), subject.frames(own, "conv3", 48_000)):
        assert np.abs(frames - wide).mean() < 0.1 * np.abs(narrow - wide).mean()
    frames, first = subject.frames(file, "conv3"), tokens.utterance == 0
    ranges = layer.timing.select(tokens.spans[first], len(frames), "middle_third")
    pooled = [frames[start:end].mean(0) for start, end in ranges]
    np.testing.assert_allclose(subject.activations("conv3")[first], pooled, atol=1e-5)
    assert "at 24 kHz, resampled from the file's own rate" in " ".join(encoder.notes)


@pytest.mark.parametrize(("family", "layer"), [("dac", "conv3"), ("mimi", "conv3")])
def test_pieces_and_batches_keep_their_times_at_another_rate(tiny, hissing, family, layer):
    source, common = f"hf:{tiny(family)}", {"layers": [layer], "cache": False}
    whole = phonecnn.open(source, hissing, **common)
    together = phonecnn.open(source, hissing, data={"batch_size": 3}, **common)
    cut = phonecnn.open(source, hissing, piece_seconds=1, **common)
    vectors, file = whole.activations(layer), whole.token_arrays.utterances[0].audio
    np.testing.assert_allclose(together.activations(layer), vectors, atol=1e-4 * vectors.std())
    utterance, encoder = whole.token_arrays.utterances[0], whole.encoder
    spans, rate = whole.token_arrays.spans[:12], encoder.sample_rate
    audio, pooled = read_levelled(utterance, "relative", rate=rate), []
    for start, end, until in cut_at_pauses(utterance, 16_000):
        piece = torch.from_numpy(audio[round(start * rate / 16_000) : round(end * rate / 16_000)])
        heard = encoder.frames(piece, encoder.layer(layer), rate).detach().numpy()
        own = spans[len(pooled) :][spans[len(pooled) :, 0] < until] - start
        ranges = encoder.layer(layer).timing.select(own, len(heard), "middle_third")
        pooled += [heard[first:last].mean(0) for first, last in ranges]
    np.testing.assert_allclose(cut.activations(layer)[:12], pooled, atol=1e-3 * vectors.std())
    frames, joined = whole.frames(file, layer), cut.frames(file, layer)
    np.testing.assert_allclose(joined, frames, atol=1e-3 * frames.std())
    samples = soundfile.read(file, dtype="float32")[0]
    np.testing.assert_allclose(
        whole.frames(samples, layer, 48_000), frames, atol=1e-3 * frames.std()
    )


def test_exported_frames_are_heard_at_the_codecs_rate_too(tiny, hissing, tmp_path):
    subject = phonecnn.open(f"hf:{tiny('encodec')}", hissing, layers=["latent"])
    phonecnn.analyze(subject, ask=["frames"], output_dir=tmp_path, logger="none")
    written = [torch.load(x) for x in sorted((tmp_path / "frames" / "latent").glob("*.pt"))]
    assert len(written) == 4 and written[0].shape == (3 * 75, 16)
    np.testing.assert_allclose(written[0], subject.frames("speaker0/a.wav", "latent"), atol=1e-6)


def test_the_encodec_for_music_is_refused(tmp_path):
    with pytest.raises(UserError, match="takes stereo"):
        opened(save_tiny("encodec", tmp_path, audio_channels=2))
