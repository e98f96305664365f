import numpy as np
import pytest

from phonecnn.corpus.audio import read_audio
from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.sounds import compress, save
from tests.corpus.trees import textgrid, write

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def burst(rate, seed):
    return np.pad(np.random.default_rng(seed).uniform(-0.5, 0.5, rate // 5), rate // 2)


def onset(wave, rate):
    return np.argmax(np.abs(wave) > 0.2) / rate


def label(path, start, end):
    rows = [(0, start, ""), (start, start + 0.2, "s"), (start + 0.2, end, "")]
    write(path.with_suffix(".TextGrid"), textgrid([("phones", rows)], end=end))


def label_in_praat(path, digits=17):
    sound = pytest.importorskip("parselmouth").Sound(str(path))
    start = float(onset(sound.values[0], sound.sampling_frequency))
    label(path, start, round(sound.duration, digits))


def require_on_the_burst(root):
    for each in read_corpus(root).utterances:
        (start,) = (interval.start for interval in each.intervals if interval.label == "s")
        assert start / 16000 == pytest.approx(onset(read_audio(each.audio), 16000), abs=0.003)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("rate", [16000, 44100])
def test_labels_from_praat_are_moved_onto_the_sound(tmp_path, rate, header):
    for digits, who in ((17, "ann"), (4, "bob")):
        path = compress(tmp_path / who / "1.mp3", burst(rate, digits), rate, header)
        label_in_praat(path, digits)
    require_on_the_burst(tmp_path)


def test_labels_on_the_decoded_audio_stay(tmp_path):
    for seed, who in enumerate(("ann", "bob")):
        label(compress(tmp_path / who / "1.mp3", burst(44100, seed), 44100), 0.5, 1.2)
    require_on_the_burst(tmp_path)


def test_a_delay_that_is_not_known_is_refused(tmp_path):
    for seed, who in enumerate(("ann", "bob")):
        label(compress(tmp_path / who / "1.mp3", burst(44100, seed), 44100), 0.515, 1.215)
    with pytest.raises(UserError, match="made on an MP3"):
        read_corpus(tmp_path)


def test_labels_from_praat_do_not_pass_for_another_decoders_wav(tmp_path):
    for seed, who in enumerate(("ann", "bob")):
        label_in_praat(path := compress(tmp_path / who / "1.mp3", burst(48000, seed), 48000))
        save(path.with_suffix(".wav"), burst(48000, seed), 48000)
    with pytest.raises(UserError, match="made on an MP3"):
        read_corpus(tmp_path)
