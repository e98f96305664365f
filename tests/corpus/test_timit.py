import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.corpus.splits import split_speakers
from phonecnn.corpus.timit import CORE_SPEAKERS, DEVELOPMENT_SPEAKERS
from tests.corpus.trees import content, left_out, write, write_audio


def write_timit(root, layout, case=str.lower, suffixes=(".wav",)):
    for seed, speaker in enumerate(("faaa0", "mbbb0")):
        for sentence in ("sa1", "sx116"):
            name = case(layout.format(speaker, sentence))
            for suffix in suffixes:
                format = "NIST" if suffix == ".WAV" and seed else "WAV"
                write_audio(root / f"{name}{suffix}", seed=seed, format=format)
            write(root / f"{name}{case('.phn')}", "0 800 h#\n800 900 q\n900 4000 ax-h\n")
            write(root / f"{name}{case('.wrd')}", "800 3000 a\n2500 4000 b\n2600 2600 c\n")
    return root


@pytest.mark.parametrize(
    ("layout", "case", "suffixes"),
    [
        ("train/dr1/{}/{}", str.upper, (".WAV",)),
        ("ldc/timit/data/train/dr1/{}/{}", str.lower, (".wav",)),
        ("dr1-{}/{}", str.lower, (".flac.wav",)),
        ("{}_{}", str.upper, (".wav",)),
        ("train/dr1/{}/{}", str.upper, (".WAV", ".WAV.wav")),
    ],
)
def test_every_layout_gives_the_same_utterances(tmp_path, layout, case, suffixes):
    corpus = read_corpus(write_timit(tmp_path, layout, case, suffixes))
    phones, words = ((0, 800, "sil"), (900, 4000, "ax")), ((800, 3000, "a"), (3000, 4000, "b"))
    assert content(corpus) == [(f"{s}/sx116", s, 8000, phones, words) for s in ("faaa0", "mbbb0")]
    assert left_out(corpus)["SA sentences, which every speaker reads"] == 2
    assert len(read_corpus(tmp_path, keep_sa=True).utterances) == 4


@pytest.mark.slow
def test_full_timit(tmp_path):
    others = [f"mzz{letter}{n}" for letter in "abcdefghijklmnopqrstuvwxyz" for n in range(10)]
    others += [name.replace("mzz", prefix) for prefix in ("fzz", "fzy") for name in others]
    parts = {"TEST": [*CORE_SPEAKERS, *DEVELOPMENT_SPEAKERS, *others[:94]], "TRAIN": others[94:556]}
    for part, speakers in parts.items():
        for index, speaker in enumerate(speakers):
            for sentence in ("SA1", "SA2", "SI1", "SI2", "SI3", "SX1", "SX2", "SX3", "SX4", "SX5"):
                path = tmp_path / part / f"DR{index % 8 + 1}" / speaker.upper() / f"{sentence}.WAV"
                write_audio(path, seconds=0.01, format="NIST")
                write(path.with_suffix(".PHN"), "0 80 h#\n80 160 iy\n")
    corpus = read_corpus(tmp_path)

    def count(speakers):
        return sum(utterance.speaker in speakers for utterance in corpus.utterances)

    splits = split_speakers(corpus)
    assert (len(splits.train), count(splits.train), count(splits.val)) == (462, 3696, 400)
    assert (len(splits.test), count(splits.test_subsets["core"])) == (118, 192)
    assert count(split_speakers(corpus, timit_test="all").test) == 1344
