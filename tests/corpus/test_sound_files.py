import av
import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from phonecnn.corpus.audio import audio_info, read_audio, resample
from phonecnn.errors import UserError
from tests.corpus.sounds import compress, save, sentence


@pytest.mark.parametrize("name", ["a.mp3", "a.m4a"])
def test_compressed_audio_keeps_its_length_and_its_times(tmp_path, name):
    wave, _ = sentence(0, 20)
    path = compress(tmp_path / name, wave)
    heard = read_audio(path)
    assert len(heard) == audio_info(path).num_samples == len(wave)
    assert correlate(heard, wave).argmax() == len(wave) - 1
    assert np.corrcoef(heard, wave)[0, 1] > 0.7


@pytest.mark.parametrize("variable", [False, True])
def test_an_mp3_without_a_header_is_whole(tmp_path, variable):
    """Its first frames are loud, so a length that is guessed from them is far too short."""
    wave = np.concatenate([np.random.default_rng(0).normal(0, 0.2, 22050), np.zeros(110_250)])
    path = compress(tmp_path / "a.mp3", wave, 44100, header=False, variable=variable)
    assert 3.0 <= len(read_audio(path)) / 16000 < 3.06


def test_the_spans_of_an_mp3_share_one_decoding_until_it_changes(tmp_path, monkeypatch):
    path, opened, real = compress(tmp_path / "a.mp3", sentence(0, 20)[0]), [], av.open
    monkeypatch.setattr(av, "open", lambda *a, **k: opened.append(a[1]) or real(*a, **k))
    spans = [read_audio(path, start=at, end=at + 1000) for at in range(0, 20_000, 1000)]
    np.testing.assert_array_equal(np.concatenate(spans), read_audio(path, end=20_000))
    assert opened == ["r"]
    assert len(read_audio(compress(path, np.zeros(4000)))) == 4000


def test_snippets_of_several_mp3s_in_turn_decode_each_once(tmp_path, monkeypatch):
    paths = [compress(tmp_path / f"{n}.mp3", sentence(n, 5)[0]) for n in range(5)]
    opened, real = [], av.open
    monkeypatch.setattr(av, "open", lambda *a, **k: opened.append(a[1]) or real(*a, **k))
    for path in paths * 3:
        read_audio(path, end=100)
    assert len(opened) == 5


def test_a_tag_after_an_mp3_does_no_harm(tmp_path):
    path = compress(tmp_path / "a.mp3", sentence(0, 20)[0])
    whole = read_audio(path)
    path.write_bytes(path.read_bytes() + b"TAG" + b"title".ljust(125))
    np.testing.assert_array_equal(read_audio(path), whole)


def test_an_mp3_that_lost_frames_inside_is_refused(tmp_path):
    path = compress(tmp_path / "a.mp3", sentence(0, 40)[0], header=False)
    content = path.read_bytes()
    path.write_bytes(content[:4000] + bytes(2000) + content[6000:])
    with pytest.raises(UserError, match=r"a\.mp3 is damaged"):
        read_audio(path)


def test_a_playlist_under_an_audio_name_is_not_followed(tmp_path):
    compress(tmp_path / "other.mp3", sentence(0, 20)[0])
    (tmp_path / "a.mp3").write_text("ffconcat version 1.0\nfile other.mp3\n")
    with pytest.raises(UserError, match=r"a\.mp3 is damaged"):
        read_audio(tmp_path / "a.mp3")


@pytest.mark.parametrize("rate", [2_000_000, 2_000_003, 383_999, 7])
def test_an_absurd_rate_is_refused(tmp_path, rate):
    soundfile.write(tmp_path / "a.wav", np.zeros(100), rate)
    with pytest.raises(UserError, match=rf"a\.wav has a sample rate of {rate:,} Hz"):
        audio_info(tmp_path / "a.wav")
    with pytest.raises(UserError, match="sample rate"):
        resample(np.zeros(100), rate)


@pytest.mark.parametrize(("gains", "mixed"), [((1, -1), 1), ((-0.5, 1), 0.75), ((1, 0), 0.5)])
def test_opposed_channels_do_not_cancel(tmp_path, gains, mixed):
    wave, _ = sentence(0, 20)
    path = save(tmp_path / "a.wav", wave[:, None] * gains)
    np.testing.assert_allclose(read_audio(path), mixed * wave, atol=1e-7)
    np.testing.assert_array_equal(read_audio(path, start=9, end=99), read_audio(path)[9:99])
