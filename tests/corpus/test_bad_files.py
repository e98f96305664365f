import gc
import tracemalloc

import numpy as np
import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.data.tokens import TokenData
from phonecnn.errors import UserError
from tests.corpus.sounds import save
from tests.corpus.trees import left_out, phn, textgrid, write, write_audio, write_utterances

NAMES = [f"{who}/{number}" for who in ("ann", "bob", "cy") for number in (1, 2, 3)]


@pytest.fixture
def root(tmp_path):
    write_utterances(tmp_path, *NAMES)
    (tmp_path / "ann/2.wav").write_bytes(b"")
    write(tmp_path / "bob/1.TextGrid", textgrid([("phones", [(0, 0.5, "S")])])[:-30])
    write_audio(tmp_path / "cy/3.wav", seconds=0.35)
    return tmp_path


def test_one_error_names_every_bad_file_and_the_option(root):
    with pytest.raises(UserError, match=r"(?s)3 of the 9.*ann/2.*bob/1.*cy/3.*data.skip_bad=true"):
        read_corpus(root)


def test_bad_files_are_left_out_and_counted_on_request(root):
    save(root / "cy/1.wav", np.where(np.arange(8000) == 99, np.nan, 0.1))
    corpus = read_corpus(root, skip_bad=True)
    assert [u.id for u in corpus.utterances] == ["ann/1", "ann/3", "bob/2", "bob/3", "cy/2"]
    assert left_out(corpus) == {"bad files (data.skip_bad)": 4}


def test_the_speaker_table_may_list_a_bad_file(root):
    rows = "".join(f"{name}.wav,{name.split('/')[0]}\n" for name in NAMES[:4])
    table = write(root / "who.csv", "file,speaker\n" + rows)
    assert len(read_corpus(root, speakers=table, skip_bad=True).utterances) == 6


def test_a_fault_of_most_files_is_not_skipped(root):
    for name in NAMES[:5]:
        write_audio(root / f"{name}.wav", seconds=0.35)
    with pytest.raises(UserError, match="at most half"):
        read_corpus(root, skip_bad=True)


def test_one_long_label_costs_no_memory_and_is_no_class(tmp_path):
    def peak(root, odd):
        for who in ("ann", "bob"):
            rows = [(n / 1000, (n + 1) / 1000, ("s", "iy")[n % 2]) for n in range(1000)]
            write_audio(root / who / "1.wav", seconds=1)
            write(root / who / "1.phn", phn([(0, 0.001, odd if who == "ann" else "m"), *rows[1:]]))
        data = TokenData(root=str(root), test_speakers=["bob"], val_speakers=[])
        gc.collect()  # Empties Python's lists of freed tuples, whose reuse is not traced.
        tracemalloc.start()
        data.setup()
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used, data

    plain, _ = peak(tmp_path / "plain", "s")
    assert peak(tmp_path / "long", "x" * 100)[0] < 1.1 * plain
    used, data = peak(tmp_path / "longer", "x" * 2000)
    assert used < 1.1 * plain
    assert data.classes.labels == ["iy", "s"]
    assert left_out(data.corpus) == {"labels of over 100 characters": 1}
