import hashlib
import tarfile

import pytest

from phonecnn.corpus.capping import cap_utterances
from phonecnn.data import librispeech
from phonecnn.data.source import CorpusSource
from phonecnn.errors import UserError
from tests.data.test_download import publisher  # noqa: F401 (a fixture)
from tests.transcribed import record


@pytest.fixture
def server(publisher, tmp_path, monkeypatch):  # noqa: F811
    tree = tmp_path / "LibriSpeech"
    for voice, reader in enumerate(("84", "174")):
        chapter = tree / "dev-clean" / reader / "500"
        lines = {f"{reader}-500-000{k}": text for k, text in enumerate(("wise boot", "me calm"))}
        for name, text in lines.items():
            record(chapter / f"{name}.flac", text, voice, transcript=None)
        listing = "".join(f"{name} {text.upper()}\n" for name, text in lines.items())
        (chapter / f"{reader}-500.trans.txt").write_text(listing)
    archive = publisher.folder / "dev-clean.tar.gz"
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(tree, tree.name)
    monkeypatch.setattr(librispeech, "URL", f"{publisher.url}/{archive.name}")
    monkeypatch.setattr(librispeech, "SHA256", hashlib.sha256(archive.read_bytes()).hexdigest())
    monkeypatch.setenv("PHONECNN_CACHE", str(tmp_path / "cache"))
    return publisher


def test_one_option_fetches_and_aligns_once(server, monkeypatch):
    corpus, _ = CorpusSource(download=True).open()
    assert corpus.automatic and corpus.speakers == ["174", "84"]
    monkeypatch.setattr(librispeech, "align_corpus", None)
    assert CorpusSource(download=True).open()[0] == corpus
    assert server.asked == ["/dev-clean.tar.gz"]


def test_only_the_utterances_that_the_cap_keeps_are_aligned(server, tmp_path):
    few, splits = CorpusSource(download=True).open(3)
    assert len(list((tmp_path / "cache").rglob("*.TextGrid"))) == 3
    capped, same = cap_utterances(*CorpusSource(download=True).open(), 3)
    assert splits == same and few.notes[-1] == capped.notes[-1]
    assert [(x.id, x.intervals) for x in few.utterances] == [
        (x.id, x.intervals) for x in capped.utterances
    ]


def test_an_archive_with_another_checksum_is_not_kept(server, tmp_path):
    (server.folder / "dev-clean.tar.gz").write_bytes(b"something else")
    with pytest.raises(UserError, match="checksum"):
        CorpusSource(root=str(tmp_path / "here"), download=True).open()
    assert not list((tmp_path / "here").glob("libri*"))
