"""The formats that need little more than one example each."""

import json
import sys

import pytest

from phonecnn.corpus.reading import read_corpus
from phonecnn.errors import UserError
from tests.corpus.trees import (
    PHONES,
    heard,
    htk,
    see,
    textgrid,
    write,
    write_audio,
)

SEE = [(0.1, 0.4, "see")]
FULL = [*PHONES, (0.4, 0.5, "sil")]
SEE_FULL = [*see(), (0.4, 0.5, "sil")]


def read(root, name, text, **options):
    write_audio(root / "ann/a.wav")
    write(root / "ann" / name, text)
    return heard(read_corpus(root, **options))


def test_maus_tiers(tmp_path):
    tiers = [("ORT-MAU", SEE), ("KAN-MAU", [(0.1, 0.4, "s i:")]), ("MAU", PHONES)]
    assert read(tmp_path, "a.TextGrid", textgrid(tiers)) == [("ann", see(), SEE)]


def test_doreco_tiers_name_their_speakers(tmp_path):
    tiers = [("tx@CD", SEE), ("wd@CD", SEE), ("ph@CD", PHONES)]
    assert read(tmp_path, "a.TextGrid", textgrid(tiers)) == [("CD", see(), SEE)]


@pytest.mark.parametrize("count", [2, 9])
def test_a_full_tier_is_read_whatever_its_count(tmp_path, count):
    text = textgrid([("phones", FULL), ("words", SEE)]).replace("size = 4", f"size = {count}")
    assert read(tmp_path, "a.TextGrid", text) == [("ann", SEE_FULL, SEE)]


@pytest.mark.parametrize("form", ["binary", "chronological", "Latin-1"])
def test_praats_other_forms_need_its_library(tmp_path, form, monkeypatch):
    parselmouth = pytest.importorskip("parselmouth")
    text = textgrid([("words", [(0, 0.5, "sée")]), ("phones", FULL)])
    path = write(write_audio(tmp_path / "ann/a.wav").with_suffix(".TextGrid"), text)
    if form == "Latin-1":
        write(path, text, "latin-1")
    else:
        command = "Save as binary file" if form == "binary" else "Save as chronological text file"
        parselmouth.praat.call(parselmouth.read(str(path)), command, str(path))
    assert heard(read_corpus(tmp_path)) == [("ann", SEE_FULL, [(0, 0.5, "sée")])]
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(UserError, match="truncated"):
        read_corpus(tmp_path)
    monkeypatch.setitem(sys.modules, "parselmouth", None)
    with pytest.raises(UserError, match=rf"{form}.*phonecnn\[praat\]"):
        read_corpus(tmp_path)


def test_buckeye(tmp_path):
    header = (
        "signal s.sd\ntype 0\ncomment made on Monday\nfont -misc-*\nseparator ;\nnfields 1\n#\n"
    )
    phones = " -1.0 122 {B_TRANS}\n 0.1 122 SIL\n 0.25 121 s; *\n\n 0.4 122 iy\n 0.5 122\n"
    write(tmp_path / "s0702b/s0702b.phones", header + phones)
    words = " 0.1 122 <SIL>; S; S; null\n 0.4 122 see; s iy; s iy; VB\n 0.5 122 {E_TRANS}; null\n"
    write(tmp_path / "s0702b/s0702b.words", header + words)
    write_audio(tmp_path / "s0702b/s0702b.wav")
    assert heard(read_corpus(tmp_path)) == [("s07", see(), SEE)]


def test_the_aligners_json_has_silence_in_its_gaps(tmp_path):
    tiers = {"words": SEE, "phones": PHONES[1:]}
    tiers = {name: {"type": "interval", "entries": rows} for name, rows in tiers.items()}
    text = json.dumps({"start": 0, "end": 0.5, "tiers": tiers})
    assert read(tmp_path, "a.json", text) == [("ann", SEE_FULL, SEE)]
    with pytest.raises(UserError, match=r"a\.json is damaged or truncated"):
        read(tmp_path, "a.json", text[:-9])


def test_audacity_with_frequencies_and_decimal_commas(tmp_path):
    text = "".join(f"{a:f}\t{b:f}\t{x}\n\\\t-1.000000\t633.5\n" for a, b, x in PHONES)
    assert read(tmp_path, "a.txt", text.replace(".", ",")) == [("ann", see(), [])]
    saved = "".join(f'"{a:E}"\t"{b}"\t"{x}"\r\n' for a, b, x in PHONES)
    assert read(tmp_path, "a.txt", saved) == [("ann", see(), [])]
    assert read(tmp_path, "a.txt", "Start\tEnd\tPhone\n" + saved) == [("ann", see(), [])]
    with pytest.raises(UserError, match="line 1, reads 'n/a"):
        read(tmp_path, "a.txt", text.replace("0.000000", "n/a"))
    with pytest.raises(UserError, match="word-level label track"):
        read(tmp_path, "a.txt", "0.100000\t0.400000\twe see it\n")


def test_a_master_label_file(tmp_path):
    write_audio(tmp_path / "bob/a.wav")
    write(tmp_path / "words.mlf", '#!MLF!#\n"*/a.lab"\nSEE\n.\n')
    lines = (
        "0 1000000 sil -9.5 !ENTER\n1000000 2500000 s -3.5 S\\303\\211E\n2500000 4000000 iy -1\n"
    )
    text = f'#!MLF!#\n"*/old/*" -> "/labs"\n"*/ann/a.rec"\n{lines}///\n0 9 x\n.\n'
    text += f'"/mfcc/bob/a.lab"\n{htk()}.\n'
    assert read(tmp_path, "../all.mlf", text) == [
        ("ann", see(), [(0.1, 0.4, "SÉE")]),
        ("bob", see(), []),
    ]
    with pytest.raises(UserError, match=r"all\.mlf is truncated"):
        read(tmp_path, "../all.mlf", text[:-3])


def test_partitur_counts_samples_at_its_own_rate(tmp_path):
    text = "LHD: Partitur 1.3\nSAM: 8000\nSPN: cy\nLBD:\nORT:\t0\tsee\nKAN:\t0\ts i:\n"
    text += "MAU:\t0\t799\t-1\t<p:>\nMAU:\t800\t1199\t0\tS\nMAU:\t2000\t1199\t0\tIY1\n"
    assert read(tmp_path, "a.par", text) == [("cy", see(), SEE)]


def test_emu_words_take_their_times_through_links(tmp_path):
    def item(id, level, label, **times):
        return {"id": id, "labels": [{"name": level, "value": label}], **times}

    phones = [
        item(i, "Phonetic", x, sampleStart=a * 20000, sampleDur=round((b - a) * 20000) - 1)
        for i, (a, b, x) in enumerate(PHONES)
    ]
    levels = [
        {"name": "Word", "type": "ITEM", "items": [item(7, "Word", "see")]},
        {"name": "Phoneme", "type": "ITEM", "items": [item(8, "Phoneme", "si")]},
        {"name": "Phonetic", "type": "SEGMENT", "items": phones},
    ]
    links = [{"fromID": a, "toID": b} for a, b in ((7, 8), (8, 1), (8, 2))]
    text = json.dumps({"sampleRate": 20000, "levels": levels, "links": links})
    assert read(tmp_path, "a_annot.json", text) == [("ann", see(), SEE)]
