import hashlib
import io
import tarfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from phonecnn.data import clip_source
from phonecnn.data.download import fetch_and_unpack
from phonecnn.errors import UserError
from tests.keywords import PEOPLE, clips


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A server on loopback, with the `folder` that it serves and the paths that were `asked`."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.asked.append(self.path)

    (tmp_path / "served").mkdir()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served")) as server:
        server.folder, server.asked = tmp_path / "served", []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(clip_source, "PUBLISHER", server.url)
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def archive(path, member="a/b.txt", link=None):
    path.parent.mkdir(exist_ok=True)
    with tarfile.open(path, "w:gz") as tar:
        info = tarfile.TarInfo(member)
        if link:
            info.type, info.linkname = tarfile.SYMTYPE, link
        tar.addfile(info, io.BytesIO())
    return checksum(path)


def checksum(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_speech_commands_is_fetched_once_and_read(publisher, tmp_path, monkeypatch):
    served = publisher.folder / "speech_commands_v0.02.tar.gz"
    with tarfile.open(served, "w:gz") as tar:
        tar.add(clips(tmp_path / "source"), ".")
    monkeypatch.setitem(clip_source.CHECKSUMS, "v0.02", checksum(served))
    for download in (True, True, False):
        corpus, _, _ = clip_source.ClipSource(str(tmp_path / "mine"), download).open()
        assert corpus.speakers == list(PEOPLE)
    assert publisher.asked == ["/speech_commands_v0.02.tar.gz"]


def test_a_wrong_checksum_or_a_missing_file_leaves_nothing(publisher, tmp_path):
    archive(publisher.folder / "x.tar.gz")
    for name, message in (("x", "checksum"), ("absent", "Cannot fetch.*404")):
        with pytest.raises(UserError, match=message):
            fetch_and_unpack(f"{publisher.url}/{name}.tar.gz", "0" * 64, tmp_path / "mine" / "x")
    assert not list((tmp_path / "mine").glob("[!.]*"))


def test_an_archive_on_disk_is_checked_and_not_fetched(publisher, tmp_path):
    path, folder = tmp_path / "mine" / "x.tar.gz", tmp_path / "mine" / "x"
    right = archive(path)
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    with pytest.raises(UserError, match=r"x\.tar\.gz does not have the publisher's checksum"):
        fetch_and_unpack(publisher.url, right, folder)
    assert path.exists() and not folder.exists()
    path.write_bytes(whole)
    assert (fetch_and_unpack(publisher.url, right, folder) / "a" / "b.txt").is_file()
    assert not publisher.asked


@pytest.mark.parametrize("member", [{"member": "../escaped"}, {"link": "../../../served"}])
def test_an_archive_cannot_reach_outside_its_folder(publisher, tmp_path, member):
    right = archive(tmp_path / "mine" / "x.tar.gz", **member)
    with pytest.raises(UserError, match="Cannot unpack"):
        fetch_and_unpack(publisher.url, right, tmp_path / "mine" / "x")
    assert [path.name for path in (tmp_path / "mine").glob("[!.]*")] == ["x.tar.gz"]
