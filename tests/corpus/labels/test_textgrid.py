import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid as praatio

from phonecnn.corpus.labels.textgrid import read_textgrid
from phonecnn.corpus.labels.textgrid_writing import textgrid_text
from phonecnn.corpus.records import Interval
from phonecnn.errors import UserError
from tests.corpus.trees import PHONES, textgrid, write

labels = st.text('aə"![]=<>1.- \n', max_size=8).map(str.strip)
times = st.floats(-1, 1e4)
tiers = st.lists(
    st.tuples(
        labels,
        st.lists(st.tuples(times, times, labels), max_size=4)
        | st.lists(st.tuples(times, labels), max_size=2),
    ),
    max_size=3,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("grids") / "a.TextGrid"


@given(
    tiers,
    st.booleans(),
    st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_every_way_of_saving_gives_the_same_intervals(path, tiers, long, encoding, newline):
    write(path, "\ufeff" + textgrid(tiers, long).replace("\n", newline), encoding)
    expected = [(name, rows, 0.5) for name, rows in tiers if not rows or len(rows[0]) == 3]
    assert [tier[:3] for tier in read_textgrid(path)] == expected


@pytest.mark.parametrize("long", [True, False])
def test_a_file_cut_anywhere_is_refused(path, long):
    text = textgrid([("pitch", [(0.1, "H")]), ("phones", PHONES)], long).rstrip()
    for length in range(len(text)):
        with pytest.raises(UserError, match=r"a\.TextGrid"):
            read_textgrid(write(path, text[:length]))


@given(st.text('"0.5-e\n[]!x ', max_size=6), st.integers(0, 400))
def test_damage_never_gives_a_traceback(path, junk, position):
    text = textgrid([("phones", PHONES)])
    try:
        found = read_textgrid(write(path, text[:position] + junk + text[position:]))
    except UserError as error:
        assert "a.TextGrid" in str(error)
    else:
        assert [len(tier.spans) for tier in found] == [3]


@pytest.mark.parametrize(
    ("word", "value"),
    [("-0", 0), ("-0.01", -0.01), ("6.25e-05", 0.0000625), ("0,05", 0.05), (".5 ! was 1", 0.5)],
)
def test_numbers(path, word, value):
    write(path, textgrid([("phones", PHONES)]).replace("xmin = 0.0", f"xmin={word}"))
    assert read_textgrid(path)[0].spans[0].start == value


@pytest.mark.parametrize("count", [2, 4])
def test_a_wrong_count_is_refused(path, count):
    write(path, textgrid([("phones", PHONES)]).replace("size = 3", f"size = {count}"))
    with pytest.raises(UserError, match="the tier 'phones'"):
        read_textgrid(path)


def test_praatio_reads_what_we_write_as_we_do(path):
    intervals = [Interval(1, 100, 'ə"'), Interval(160, 16000, "b")]
    write(path, textgrid_text({"phones": intervals}, 32000))
    theirs = praatio.openTextgrid(str(path), includeEmptyIntervals=True).getTier("phones")
    (ours,) = read_textgrid(path)
    assert ours.spans == [tuple(entry) for entry in theirs.entries]
    assert ours.spans[1] == (1 / 16000, 100 / 16000, 'ə"')
    assert [span.label for span in ours.spans] == ["", 'ə"', "", "b", ""]
