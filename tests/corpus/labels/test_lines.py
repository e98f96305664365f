from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phonecnn.corpus.audio import to_samples
from phonecnn.corpus.labels.ctm import read_ctm
from phonecnn.corpus.labels.htk import lab_kind, read_htk
from phonecnn.corpus.labels.phn import read_timit
from phonecnn.corpus.labels.xlabel import read_festival
from phonecnn.errors import UserError
from tests.corpus.trees import ctm, festival, htk, phn, write

LABELS = ["aa", "ax-h", "h#", "ə", "=n", "@", "<unk>", "a/b", "$x$", "2:", "9", '"a']
segments = st.lists(
    st.tuples(st.integers(100, 50_000), st.sampled_from(LABELS)), min_size=1, max_size=8
)
savings = st.sampled_from(
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\t").rstrip(),
        lambda text: "\n" + text.replace(" ", "   ").replace("\n", " \n\n"),
    ]
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("labels") / "a.lab"


def in_samples(spans):
    return [(to_samples(start), to_samples(end), label) for start, end, label in spans]


@given(segments, savings)
def test_all_formats_give_the_same_samples(path, segments, save):
    ends = list(accumulate(length for length, _ in segments))
    expected = [(end - n, end, label) for end, (n, label) in zip(ends, segments, strict=True)]
    rows = [(start / 16000, end / 16000, label) for start, end, label in expected]
    assert read_timit(write(path, save(phn(rows)))) == expected
    assert in_samples(read_htk(write(path, save(htk(rows))))) == expected
    assert lab_kind(path) == "htk"
    assert in_samples(read_festival(write(path, save(festival(rows))))) == expected
    assert lab_kind(path) == "festival"
    assert in_samples(read_ctm(write(path, save(ctm("r", rows))))[0]["r"][0].phones) == expected


@given(st.lists(st.sampled_from(["0", "1e400", "nan", "-3", "1.5", "a", "#", "²", "\n"])))
def test_nonsense_never_gives_a_traceback(path, words):
    write(path, " ".join(words))
    for read in (lab_kind, read_timit, read_htk, read_festival, read_ctm):
        try:
            read(path)
        except UserError as error:
            assert "a.lab" in str(error)


@pytest.mark.parametrize("text", ["she had your suit\n", "10 20 and 30", "1 was\n2 was\n"])
def test_transcripts_are_not_labels(path, text):
    assert lab_kind(write(path, text)) is None


@pytest.mark.parametrize(
    "text",
    [
        "0 1000000 t -312.5 TOT\n1000000 2000000 t -20.1\n.\n",
        "0 1000000 t+t\n1000000 2000000 t-t\n",
        "0 1000000 x^x-t+t=x@1_2/B:1-1-2#1+3\n1000000 2000000 x^t-t+x=x@2_1/B:1-1-2#1+3\n",
        "0 500000 t[2]\n500000 1000000 t[3]\n1000000 1200000 t[2]\n1200000 2000000 t[4]\n",
        "0 500000 s2 -1.0 t -3.0 TOT\n500000 1000000 s3 -2.0\n1000000 2000000 s2 -1.0 t -1.0\n",
        "0.0 0.1 t\n0.1 0.2 t\n",
    ],
)
def test_htk_dialects_keep_two_like_phones_apart(path, text):
    assert in_samples(read_htk(write(path, text))) == [(0, 1600, "t"), (1600, 3200, "t")]


def test_samples_are_not_taken_for_htk_units(path):
    with pytest.raises(UserError, match="too small for HTK"):
        read_htk(write(path, phn()))


def test_a_bad_line_is_named(path):
    with pytest.raises(UserError, match="line 5, reads 'oops'"):
        read_festival(write(path, festival().replace(" 0.25 125 S", "oops")))
    with pytest.raises(UserError, match="line 3, reads '4000 64'"):
        read_timit(write(path, phn()[:-7]))


def test_ctm_drops_comments_scores_and_word_positions(path):
    tracks = read_ctm(write(path, ";; made by hand\nr A 0 0.5 AH0_B 0.9\nr B 0 1 sil\n"))[0]["r"]
    assert [(t.channel, t.phones) for t in tracks] == [(0, [(0, 0.5, "AH0")]), (1, [(0, 1, "sil")])]
