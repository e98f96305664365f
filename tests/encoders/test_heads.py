import numpy as np
import pytest
import torch

from phonecnn.corpus.audio import read_audio
from phonecnn.corpus.synthesis.speaking import speak
from phonecnn.corpus.synthesis.voices import make_voice
from phonecnn.encoders.heads import ClassHead, Written
from phonecnn.encoders.hub import open_hub_model
from phonecnn.encoders.sequence import Chunking
from phonecnn.layers.layer import Layer
from tests.any_models import save_recogniser, save_tiny

transformers = pytest.importorskip("transformers")
WAVE = speak(["s", "t", "aa", "p", "sil", "iy", "z", "m", "uw"], make_voice(0)).wave


@pytest.fixture(autouse=True)
def without_gradients():
    with torch.no_grad():
        yield


def last_values(encoder, wave):
    inputs = encoder.inputs([torch.from_numpy(wave)])
    return inputs, encoder.run(inputs, [encoder.head.layer])[encoder.head.layer.name]


@pytest.mark.parametrize("family", ["wav2vec2", "stable", "wavlm", "wav2vec2-bert"])
def test_a_ctc_head_writes_and_weighs_as_transformers_does(family, tmp_path):
    folder = save_recogniser(family, tmp_path, initializer_range=0.5)
    encoder = open_hub_model(str(folder), Chunking())
    inputs, values = last_values(encoder, WAVE)
    (written,) = encoder.head.write([values])
    model = transformers.AutoModelForCTC.from_pretrained(folder, ctc_loss_reduction="sum").eval()
    found = model(inputs, labels=torch.tensor([written.ids]))
    text = transformers.AutoTokenizer.from_pretrained(folder).decode(found.logits[0].argmax(1))
    assert written.symbols and written.text == " ".join(text.split())
    assert encoder.head.log_likelihood(values, written) == pytest.approx(-float(found.loss), 1e-4)

    # The lens of a layer is the output of the model that ends there.
    model.base_model.encoder.layers = model.base_model.encoder.layers[:1]
    early = encoder.as_last("1", encoder.run(inputs, ["1"])["1"])
    wanted = model(inputs).logits[0].log_softmax(1)
    torch.testing.assert_close(encoder.head.scores(early), wanted, atol=1e-4, rtol=0)


def test_a_model_without_a_usable_head_says_why(tmp_path):
    plain, ctc = save_tiny("wav2vec2", tmp_path / "a"), save_recogniser("wav2vec2", tmp_path / "b")
    assert "no CTC head" in open_hub_model(str(plain), Chunking()).head
    assert "untrained" in open_hub_model(str(ctc), Chunking()).untrained(0).head
    other = open_hub_model(str(ctc), Chunking(), str(plain / "model.safetensors"))
    assert "encoder alone" in other.head
    (ctc / "vocab.json").unlink()
    assert "no vocabulary" in open_hub_model(str(ctc), Chunking()).head


def test_a_classifiers_labels_are_folded_as_they_are_scored():
    head = ClassHead(Layer("out", ""), ["b", "a", "b"])
    logits = torch.tensor([[0.3, 0.4, 0.3], [0.1, 0.2, 0.7]]).log()
    assert head.write([logits]) == [Written(["a", "b"], [0, 1])]
    assert head.log_likelihood(logits, Written([], [1, 1])) == pytest.approx(np.log(0.3 * 0.7))


@pytest.mark.slow
def test_the_last_layer_gives_the_published_recognisers_own_text(real_speech):
    wave = read_audio(sorted((real_speech / "mini-librispeech").rglob("*.flac"))[0])[:80_000]
    for name in ("facebook/wav2vec2-base-960h", "openai/whisper-tiny"):
        encoder = open_hub_model(name, Chunking())
        inputs, values = last_values(encoder, wave)
        (written,) = encoder.head.write([values])
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        if "whisper" in name:
            model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(name)
            text = tokenizer.decode(model.generate(inputs)[0], skip_special_tokens=True)
            given = torch.tensor([[*written.prompt, *written.ids, tokenizer.eos_token_id]])
            logs = model(inputs, decoder_input_ids=given[:, :-1]).logits.log_softmax(2)
            wanted = logs.gather(2, given[:, 1:, None])[0, len(written.prompt) - 1 :].sum().item()
            assert encoder.head.log_likelihood(values, written) == pytest.approx(wanted, abs=1e-3)
        else:
            model = transformers.AutoModelForCTC.from_pretrained(name)
            text = tokenizer.decode(model(inputs).logits[0].argmax(1))
        assert len(text.split()) > 5 and written.text == text.strip()
        variants = encoder.head.write([0 * values, values], written)
        assert variants[0].text != variants[1].text == written.text
