import shutil
import subprocess
import sys

import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus import trees
from tests.corpus.trees import EXPECTED, PHONES, left_out, write, write_audio, write_utterances


def with_labels(root, *labels):
    rows = [(i / 100, (i + 1) / 100, label) for i, label in enumerate(labels)]
    corpus = read_corpus(write_utterances(root, "a", tiers=[("phones", rows)]))
    return corpus, [interval.label for interval in corpus.utterances[0].intervals]


def test_silences_are_one_class_and_unknown_speech_is_counted(tmp_path):
    corpus, labels = with_labels(tmp_path, "", "sp", "sil", "spn", "AH0", "AH1", " ah", "q", "q")
    assert labels == ["sil"] * 3 + ["ah"] * 3
    assert left_out(corpus) == {"unknown speech (spn)": 1, "glottal stops (q)": 2}


def test_other_phone_sets_are_kept_as_they_are(tmp_path):
    corpus, labels = with_labels(tmp_path, "S", "s", "a1", "a2", "q", "e\u0303", "\u1ebd", "")
    assert corpus.phone_set == "other"
    assert labels == ["S", "s", "a1", "a2", "q", "\u1ebd", "\u1ebd", "sil"]


def test_a_stray_label_is_pointed_out_and_the_option_overrules(tmp_path):
    corpus, labels = with_labels(tmp_path, *["AA1"] * 5, "PT")
    assert labels[-2:] == ["aa", "pt"] and "PT" in " ".join(corpus.notes)
    assert read_corpus(tmp_path, phone_set="other").utterances[0].intervals[0].label == "AA1"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(0.1, 0.2, "aa")], [(1600, 3200)]),
        ([(-0.01, 0.2, "aa"), (0.2, 0.505, "s")], [(0, 3200), (3200, 8000)]),
        ([(0.19, 0.3, "s"), (0, 0.2, "aa"), (0.3, 0.3, "t")], [(0, 3200), (3200, 4800)]),
    ],
)
def test_small_misfits_are_clipped(tmp_path, rows, expected):
    corpus = read_corpus(write_utterances(tmp_path, "a", tiers=[("phones", rows)]))
    assert [interval[:2] for interval in corpus.utterances[0].intervals] == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(0, 0.55, "aa")], r"up to 0.550 s, but .*a\.wav lasts 0.500"),
        ([(-0.2, 0.1, "aa")], "starts before the audio"),
        ([(0.3, 0.1, "aa")], "ends before it starts"),
        ([(0, 0.3, "aa"), (0.1, 0.4, "s")], "overlaps"),
    ],
)
def test_large_misfits_name_the_file(tmp_path, rows, message):
    with pytest.raises(UserError, match=rf"a\.TextGrid.*{message}"):
        read_corpus(write_utterances(tmp_path, "a", tiers=[("phones", rows)]))


def test_label_times_survive_another_rate(tmp_path):
    tiers = [("words", [(0, 0.1, ""), (0.1, 0.4, "see")]), ("phones", PHONES)]
    corpus = read_corpus(write_utterances(tmp_path, "a", tiers=tiers, rate=44100, channels=2))
    (utterance,) = corpus.utterances
    assert (utterance.num_samples, utterance.intervals) == (8000, EXPECTED)
    assert utterance.words == ((1600, 6400, "see"),)
    assert "44100 Hz" in corpus.notes[1] and "averaged" in corpus.notes[2]


def test_a_tier_that_is_not_filled_in_is_not_silence(tmp_path):
    write_utterances(tmp_path, "ann_2", tiers=[("phones", [(0, 0.5, "")])])
    corpus = read_corpus(write_utterances(tmp_path, "ann_1"))
    assert left_out(corpus)["no labelled speech"] == 1 and len(corpus.utterances) == 1


def test_the_fingerprint_follows_content_and_not_place(tmp_path):
    root = write_utterances(tmp_path / "here", "ann/1", "bob/1")
    seen = [read_corpus(root).fingerprint]
    root = shutil.move(root, tmp_path / "thére (2)")
    assert read_corpus(root).fingerprint == seen[0]
    for change in (
        lambda: write_audio(root / "ann/1.wav", seed=5),
        lambda: write(root / "ann/1.TextGrid", trees.textgrid([("phones", PHONES[1:])])),
        lambda: (root / "bob").rename(root / "cy"),
    ):
        change()
        seen.append(read_corpus(root).fingerprint)
    assert len(set(seen)) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "praat"}, "data.format is 'praat'"),
        ({"format": "htk"}, "no phone labels .data.format=htk"),
        ({"phone_set": "sampa"}, "data.phone_set"),
        ({"labels": "/no/such/folder"}, "data.labels is .* does not exist"),
        ({"speakers": "/no/such.csv"}, "data.speakers is .* not a file"),
        ({"tier": 2}, "no interval tier called '2'"),
        ({"speaker_pattern": "("}, "not a regular expression"),
        ({"speaker_pattern": "(x)"}, "finds no speaker in a.wav"),
        ({"keep_sa": "no"}, "data.keep_sa"),
    ],
)
def test_bad_options_are_named(tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        read_corpus(write_utterances(tmp_path, "a"), **options)


def test_a_missing_or_empty_root_is_named(tmp_path):
    with pytest.raises(UserError, match=r"data\.root is .*absent, which does not exist"):
        read_corpus(tmp_path / "absent")
    with pytest.raises(UserError, match="no audio"):
        read_corpus(tmp_path)
    with pytest.raises(UserError, match="a file"):
        read_corpus(write_audio(tmp_path / "a.wav"))
    with pytest.raises(UserError, match="no phone labels"):
        read_corpus(tmp_path)


def test_a_label_file_past_the_limit_is_refused(tmp_path):
    with (write_utterances(tmp_path, "a") / "a.TextGrid").open("r+b") as file:
        file.truncate(256 * 2**20 + 1)
    with pytest.raises(UserError, match=r"a\.TextGrid is larger than 256 MB"):
        read_corpus(tmp_path)


def test_the_corpus_layer_imports_nothing_slow():
    code = (
        "import sys, phonecnn.corpus.synthetic, phonecnn.corpus.splits, phonecnn.phonetics.classes;"
        "sys.exit(bool({'torch', 'scipy.signal'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
