import numpy as np
import pytest
import soundfile

from phonecnn.corpus import audio
from phonecnn.corpus.audio import audio_info, read_audio, resample
from phonecnn.errors import UserError
from tests.corpus.trees import write_audio


def tone(hertz, rate):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(rate // 2) / rate)


@pytest.mark.parametrize(
    ("rate", "subtype"),
    [(8000, "PCM_16"), (16000, "PCM_32"), (22050, "FLOAT"), (44100, "PCM_24"), (48000, "DOUBLE")],
)
def test_any_rate_and_width_give_the_same_tone_in_phase(tmp_path, rate, subtype):
    both = np.stack([tone(1000, rate), tone(3000, rate)], axis=1)
    soundfile.write(tmp_path / "a.wav", both, rate, subtype=subtype)
    low, high = tone(1000, 16000), tone(3000, 16000)
    for channel, expected in ((0, low), (1, high), (None, (low + high) / 2)):
        wave = read_audio(tmp_path / "a.wav", channel=channel)
        assert wave.dtype == np.float32 and wave.shape == (8000,)
        np.testing.assert_allclose(wave[100:-100], expected[100:-100], atol=3e-4)


def test_resampling_does_not_alias():
    assert np.abs(resample(tone(9000, 48000), 48000)[100:-100]).max() < 1e-3


@pytest.mark.parametrize(
    ("name", "rate"),
    [("a.wav", 16000), ("a.wav", 11025), ("a.flac", 44100), ("a.ogg", 48000), ("a.mp3", 44100)],
)
def test_a_span_is_a_slice_of_the_whole(tmp_path, monkeypatch, name, rate):
    path = write_audio(tmp_path / name, seconds=2.0123, rate=rate)
    whole = resample(soundfile.read(path)[0], rate)
    assert audio_info(path).num_samples == len(whole)
    monkeypatch.setattr(audio, "_BLOCK", 7001)
    for start, end in ((0, None), (0, 1), (25_001, 28_202), (32_100, 40_000), (5, 5)):
        np.testing.assert_allclose(  # For MP3, `whole` comes from another decoder.
            read_audio(path, start=start, end=end),
            whole[start:end],
            atol=1e-5 if "mp3" in name else 1e-6,
        )


def test_a_span_decodes_only_its_surroundings(tmp_path):
    wave = np.zeros(44100)
    wave[[0, -1]] = np.nan
    soundfile.write(tmp_path / "a.wav", wave, 44100, subtype="FLOAT")
    assert not read_audio(tmp_path / "a.wav", start=1000, end=15000).any()
    with pytest.raises(UserError, match=r"a\.wav holds samples that are NaN"):
        read_audio(tmp_path / "a.wav")


def test_sphere_is_read_by_content_and_shorten_names_the_tool(tmp_path):
    sphere = write_audio(tmp_path / "SA1.WAV", seed=1, format="NIST")
    assert np.array_equal(read_audio(sphere), read_audio(write_audio(tmp_path / "b.wav", seed=1)))
    sphere.write_bytes(sphere.read_bytes().replace(b"-s3 pcm", b"-s26 pcm,embedded-shorten-v2.00"))
    with pytest.raises(UserError, match=r"SA1\.WAV.*sph2pipe"):
        read_audio(sphere)


@pytest.mark.parametrize("format", ["WAV", "FLAC", "NIST", "AIFF", "MP3"])
@pytest.mark.parametrize("share", [0, 0.001, 0.8])
def test_truncated_audio_is_named(tmp_path, format, share):
    path = write_audio(tmp_path / "cut.wav", seconds=1, format=format)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    for read in (audio_info, read_audio):
        with pytest.raises(UserError, match=r"cut\.wav"):
            read(path)


def test_an_mp3_that_lacks_a_fifth_of_its_second_is_refused_wherever_the_cut_falls(tmp_path):
    for seed in range(60):
        path = write_audio(tmp_path / f"{seed}.mp3", seconds=1, seed=seed)
        path.write_bytes(path.read_bytes()[: int(0.8 * path.stat().st_size)])
        with pytest.raises(UserError, match=r"\.mp3"):
            audio_info(path)


def test_a_wav_written_to_a_pipe_is_whole(tmp_path):
    path = write_audio(tmp_path / "a.wav")
    content = path.read_bytes()
    path.write_bytes(content[:40] + b"\xff" * 4 + content[44:])
    assert len(read_audio(path)) == 8000


def test_limits(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.zeros(6 * 3600 + 1), 1)
    with pytest.raises(UserError, match="limit of 6 hours"):
        audio_info(tmp_path / "long.wav")
    with pytest.raises(UserError, match="has 1 channel"):
        read_audio(write_audio(tmp_path / "a.wav"), channel=1)
    with pytest.raises(UserError, match=r"Cannot read .*absent\.wav"):
        read_audio(tmp_path / "absent.wav")
