"""No model's input depends on a recording's gain or offset, or else the speech is refused."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

import phonecnn
from phonecnn.corpus.audio import read_audio
from phonecnn.corpus.synthetic import synthetic_corpus
from phonecnn.data.clips import ClipData, stored_clip
from phonecnn.data.context import ContextData
from phonecnn.data.frames import FrameData
from phonecnn.data.segments import SegmentData
from phonecnn.data.tokens import TokenData, Tokens
from phonecnn.encoders.log_mel import LOG_MEL, log_mel_encoder
from phonecnn.errors import UserError
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from tests.any_models import batch_vectors
from tests.corpus.sounds import save, sentence
from tests.corpus.trees import phn, write

PEOPLE = ("ann", "bob", "cat", "dan")
SPLIT = {"test_speakers": ["dan"], "val_speakers": []}
CHANGES = {
    "peak": lambda wave: wave / np.abs(wave).max(),
    "offset": lambda wave: wave + 0.1,
    "quiet": lambda wave: wave / 10**1.5,
    "inverted": lambda wave: np.stack([wave, -wave], axis=1),
}


def corpus(root, change=np.copy, who=("dan",)):
    for seed, name in enumerate(PEOPLE):
        wave, rows = sentence(seed, 20)
        save(root / name / f"{seed}.wav", change(wave) if name in who else wave)
        write(root / name / f"{seed}.phn", phn(rows))
    return root


def prepared(kind, root, **options):
    data = kind(root=str(root), **SPLIT, **options)
    data.setup()
    return data


def held_out(data):
    return data.items["test"].read(np.arange(len(data.items["test"]))).float()


def absolute(root):
    return prepared(SegmentData, root, features=replace(FeatureSettings(), level="absolute"))


@pytest.mark.parametrize("kind", [SegmentData, ContextData, FrameData])
def test_phone_items_are_the_same(tmp_path, kind):
    clean = held_out(prepared(kind, corpus(tmp_path / "clean")))
    for name, change in CHANGES.items():
        changed = held_out(prepared(kind, corpus(tmp_path / name, change)))
        torch.testing.assert_close(changed, clean, atol=5e-3, rtol=0)


def with_bleep(wave):
    return np.append(wave, 0.9 * np.sin(np.arange(4800) * np.pi / 8)).astype(np.float32)


def test_a_bleep_outside_the_labels_changes_nothing(tmp_path, tiny_run):
    clean = held_out(prepared(SegmentData, corpus(tmp_path / "clean")))
    bleeped = held_out(prepared(SegmentData, corpus(tmp_path / "bleep", with_bleep)))
    torch.testing.assert_close(bleeped, clean, atol=0.05, rtol=0)

    model, utterance = phonecnn.load(tiny_run), synthetic_corpus(6, 2).utterances[0]
    wave = read_audio(utterance.audio)[: utterance.num_samples // 320 * 320] / 10
    times = [np.divide(each[:2], 16000) for each in utterance.intervals[:-1]]
    labels = model.label_intervals(wave, times, 16000)
    assert model.label_intervals(with_bleep(wave), times, 16000) == labels


def test_clips_their_silence_and_the_added_noise_are_the_same(tmp_path):
    def folder(root, change):
        names = [f"{word}/{who}_nohash_0" for word in ("yes", "no") for who in PEOPLE]
        for seed, name in enumerate(names):
            save(root / f"{name}.wav", change(sentence(seed, 6 + seed)[0]))
        save(root / "_background_noise_" / "fan.wav", change(sentence(99)[0]))
        return prepared(ClipData, root, silence_share=1)

    clean = folder(tmp_path / "clean", np.copy)
    assert "_silence_" in clean.classes.labels
    for name, change in CHANGES.items():
        changed = folder(tmp_path / name, change)
        assert (held_out(changed) - held_out(clean)).abs().max() <= 1
        assert (changed.augmentation.noise - clean.augmentation.noise).abs().max() <= 1


def test_a_clip_of_digital_silence_is_like_the_faintest_hiss():
    hiss = np.random.default_rng(0).normal(0, 1e-6, 16000).astype(np.float32)
    rows = [stored_clip(wave, "relative")[0] for wave in (np.zeros_like(hiss), hiss)]
    assert rows[0].std() == pytest.approx(rows[1].std(), rel=0.02)


def test_a_model_that_hears_waveforms_gives_the_same_vectors(tmp_path):
    def vectors(root):
        tokens, encoder = Tokens.of(prepared(TokenData, root)), log_mel_encoder()
        encoder.piece = 16_000
        return torch.cat(batch_vectors(encoder, tokens, LOG_MEL))

    clean = vectors(corpus(tmp_path / "clean"))
    for name, change in CHANGES.items():
        torch.testing.assert_close(
            vectors(corpus(tmp_path / name, change)), clean, atol=5e-3, rtol=0
        )


def test_a_loaded_model_gives_the_same_answers(tiny_run, tmp_path):
    model, utterance = phonecnn.load(tiny_run), synthetic_corpus(6, 2).utterances[0]
    wave, times = (
        read_audio(utterance.audio),
        [np.divide(x[:2], 16000) for x in utterance.intervals],
    )
    for change in CHANGES.values():
        path = save(tmp_path / "whole.wav", change(wave))
        assert model.label_intervals(path, times) == model.label_intervals(wave, times, 16000)
        segment = model.probabilities(save(tmp_path / "part.wav", change(wave[8000:9000])))
        assert segment == pytest.approx(model.probabilities(wave[8000:9000], 16000), abs=1e-4)


def test_a_segment_that_is_cut_out_gets_back_its_level(tiny_run):
    front_end = phonecnn.load(tiny_run).front_end
    tested = json.loads((tiny_run / "splits.json").read_text())["test"]
    utterance = next(u for u in synthetic_corpus(6, 2).utterances if u.speaker in tested)
    wave = front_end.levelled(read_audio(utterance.audio))
    cut = [wave[start:end] for start, end, _ in utterance.intervals]
    true = np.log([each.std() for each in cut])
    guessed = np.log([front_end.levelled_segment(each / 50 + 0.1).std() for each in cut])
    assert np.mean((guessed - true) ** 2) < true.var() / 2
    assert not front_end.levelled_segment(np.zeros(800, dtype=np.float32)).any()


def test_an_absolute_level_leaves_the_samples_as_they_are(tmp_path):
    data = absolute(corpus(tmp_path, lambda wave: 2 * wave))
    wave = read_audio(tmp_path / "dan" / "3.wav")
    assert torch.equal(held_out(data), data.front_end.segments(wave, data.items["test"].spans))


@pytest.mark.parametrize(("name", "fault"), [("quiet", "30 dB quieter"), ("offset", "DC offset")])
def test_an_absolute_level_refuses_speech_at_another(tmp_path, name, fault):
    with pytest.raises(UserError, match=f"The test speech.*{fault}.*features.level=relative"):
        absolute(corpus(tmp_path / "mixed", CHANGES[name]))

    trained, other = (
        absolute(corpus(tmp_path / folder, change, PEOPLE))
        for folder, change in (("clean", np.copy), ("other", CHANGES[name]))
    )
    saved = FrontEnd.restore(trained.front_end.describe())
    with pytest.raises(UserError, match=fault):
        other.setup_for(saved, trained.classes)
    with pytest.raises(UserError, match=f"The recording.*{fault}"):
        saved.require_level(CHANGES[name](sentence(3, 20)[0]))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["timit-sample", "librispeech-mfa", "mini-librispeech"])
def test_an_absolute_level_takes_any_ordinary_held_out_speakers(real_speech, name):
    from phonecnn.corpus.reading import read_corpus
    from phonecnn.data.speaker_levels import speaker_levels
    from phonecnn.features.training_level import TrainingLevel

    levels, rng = (
        [*speaker_levels(read_corpus(real_speech / name)).values()],
        np.random.default_rng(0),
    )
    for _ in range(200):
        drawn = [levels[index] for index in rng.permutation(len(levels))]
        held = rng.integers(1, len(levels) // 3 + 1)
        known = TrainingLevel.of(drawn[held:])
        known.require_alike(drawn[:held], "the test speech")
        with pytest.raises(UserError, match="quieter"):
            known.require_alike([x._replace(rms=x.rms / 10**1.5) for x in drawn[:held]], "it")
