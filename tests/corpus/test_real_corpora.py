import shutil
from collections import Counter

import pytest
from praatio import textgrid as praatio

from phonecnn.corpus.audio import read_audio
from phonecnn.corpus.labels.htk import read_htk
from phonecnn.corpus.labels.textgrid import read_textgrid
from phonecnn.corpus.labels.tier_choice import choose_tracks
from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.trees import left_out

pytestmark = pytest.mark.slow


@pytest.fixture
def formats(real_speech):
    return real_speech / "label-formats"


def labels(corpus):
    return Counter(i.label for utterance in corpus.utterances for i in utterance.intervals)


def alone(folder, audio, label_file):
    shutil.copy(audio, folder / "a.wav")
    shutil.copy(label_file, folder / f"a{label_file.suffix}")
    return read_corpus(folder)


def test_timit_sample(real_speech):
    assert len(read_corpus(real_speech / "timit-sample").utterances) == 128
    corpus = read_corpus(real_speech / "timit-sample", keep_sa=True)
    assert (len(corpus.speakers), len(corpus.utterances), len(labels(corpus))) == (16, 160, 48)
    assert labels(corpus).total() + left_out(corpus)["glottal stops (q)"] == 6185
    for utterance in corpus.utterances:
        lines = map(str.split, utterance.audio.with_suffix(".phn").read_text().splitlines())
        expected = [(int(start), int(end)) for start, end, label in lines if label != "q"]
        assert [interval[:2] for interval in utterance.intervals] == expected
        assert len(read_audio(utterance.audio)) == utterance.num_samples and utterance.words


def test_librispeech_mfa(real_speech):
    corpus = read_corpus(real_speech / "librispeech-mfa")
    assert corpus.speakers == ["4088", "4406", "5652", "8226"] and len(corpus.utterances) == 34
    counts = labels(corpus)
    assert (counts.pop("sil"), counts.total(), len(counts)) == (33 + 167 + 34, 4528, 39)
    assert left_out(corpus) == {"unknown speech (spn)": 2}
    apart = read_corpus(corpus.root / "audio", labels=corpus.root / "alignment")
    assert apart.fingerprint == corpus.fingerprint


def test_mini_librispeech(real_speech):
    corpus = read_corpus(real_speech / "mini-librispeech")
    counts = labels(corpus)
    assert (len(corpus.speakers), len(corpus.utterances), corpus.left_out) == (22, 353, ())
    assert (counts.pop("sil"), counts.total(), counts["zh"], counts["oy"]) == (1932, 41049, 15, 32)
    hours = sum(utterance.num_samples for utterance in corpus.utterances) / 16000 / 3600
    assert round(hours, 2) == 1.18


def test_every_textgrid_agrees_with_praatio(real_speech):
    paths = sorted(real_speech.rglob("*.TextGrid"))
    assert len(paths) >= 398
    for path in paths:
        grid = praatio.openTextgrid(str(path), True, "silence", duplicateNamesMode="rename")
        theirs = [list(map(tuple, t.entries)) for t in grid.tiers if t.tierType == "IntervalTier"]
        assert [tier.spans for tier in read_textgrid(path)] == theirs, path


@pytest.mark.parametrize("name", ["bobby_phones", "bobby_phones_elan"])
def test_bobby(formats, tmp_path, name):
    corpus = alone(tmp_path, formats / "praatio/bobby.wav", formats / f"praatio/{name}.TextGrid")
    intervals = corpus.utterances[0].intervals
    assert " ".join(i.label for i in intervals) == "sil b aa b iy r ih pt dh ah l eh jh er sil"
    assert intervals[2] == (1350, 3726, "aa")


@pytest.mark.parametrize("name", ["mary", "mary_longfile", "mary_with_negative_zero"])
def test_mary(formats, tmp_path, name):
    corpus = alone(tmp_path, formats / "praatio/mary.wav", formats / f"praatio/{name}.TextGrid")
    (utterance,) = corpus.utterances
    assert corpus.phone_set == "ipa" and utterance.intervals[2] == (6164, 7851, "ə")
    assert "".join(i.label for i in utterance.intervals[1:-1]) == "məriroldθəbœrl"
    assert [word.label for word in utterance.words] == ["mary", "rolled", "the", "barrel"]


@pytest.mark.parametrize("name", ["all_tiers_have_the_same_name", "bobby_words_with_newlines"])
def test_textgrids_without_phones(formats, tmp_path, name):
    with pytest.raises(UserError, match=r"data\.tier"):
        alone(tmp_path, formats / "praatio/mary.wav", formats / f"praatio/{name}.TextGrid")


def test_crowsetta(formats):
    paths = list(formats.glob("crowsetta/*.TextGrid"))
    tracks = [choose_tracks(path, read_textgrid(path)) for path in paths]
    assert tracks == [tracks[0]] * 4 and tracks[0][0].tier == "phonemes"


def test_htk(formats, tmp_path):
    by_phone, by_state = (
        alone(tmp_path, formats / "htk/arctic_a0009.wav", formats / f"htk/arctic_a0009_{kind}.lab")
        for kind in ("phone", "state")
    )
    intervals = by_phone.utterances[0].intervals
    assert intervals == by_state.utterances[0].intervals and len(intervals) == 40
    assert intervals[:3] == ((0, 2080, "sil"), (2080, 3280, "hh"), (3280, 4320, "iy"))
    assert read_htk(formats / "htk/p225_001.lab")[2] == pytest.approx((0.285, 0.36, "p"))


def test_festival(formats):
    (utterance,) = read_corpus(formats / "festival").utterances
    lines = next(formats.glob("festival/*/lab/*.lab")).read_text().splitlines()[1:]
    ends = [min(round(float(line.split()[0]) * 16000), utterance.num_samples) for line in lines]
    assert [interval.end for interval in utterance.intervals] == ends
    assert utterance.speaker == "cmu_us_bdl_arctic" and utterance.intervals[0].label == "sil"


def test_lhotse(formats, tmp_path):
    assert read_audio(formats / "lhotse/stereo.sph", channel=1).shape == (16000,)
    for path in formats.glob("lhotse/*.ctm"):
        with pytest.raises(UserError, match="word-level CTM"):
            alone(tmp_path, formats / "lhotse/stereo.sph", path)
