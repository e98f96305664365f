import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from phonecnn.errors import UserError
from phonecnn.store import cache
from phonecnn.store.cache import cached_folder
from tests.commands import ROOT


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.setenv("PHONECNN_CACHE", str(tmp_path))

    def build(folder):
        ask.builds += 1
        (folder / "file").write_text("first half")
        time.sleep(0.02)
        (folder / "file").write_text("whole")

    def ask(key=1):
        return cached_folder("kind", {"key": key}, build) / "file"

    ask.builds = 0
    return ask


def test_those_who_ask_together_share_one_build(ask):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: ask().read_text(), range(4))) == {"whole"}
    assert ask.builds == 1
    assert ask(key=2) != ask()


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_text("wholE"),
        lambda file: file.unlink(),
        lambda file: file.with_name(".manifest.json").write_text('{"fi'),
        lambda file: file.with_name(".manifest.json").write_text("[1]"),
    ],
)
def test_a_damaged_entry_is_built_again(ask, damage):
    damage(ask())
    assert ask().read_text() == "whole"
    assert ask.builds == 2


def test_a_failed_build_is_not_taken_for_an_entry(ask):
    with pytest.raises(ZeroDivisionError):
        cached_folder("kind", {"key": 1}, lambda folder: (folder / "file").write_text("x") / 0)
    assert ask().read_text() == "whole"


def kilobyte(key):
    return cached_folder("kind", {"key": key}, lambda to: (to / "file").write_bytes(bytes(1000)))


@pytest.fixture
def room_for_two(tmp_path, monkeypatch):
    monkeypatch.setenv("PHONECNN_CACHE", str(tmp_path))
    monkeypatch.setenv("PHONECNN_CACHE_GB", "0.0000025")


def test_the_least_recently_used_entry_goes_and_nothing_else(tmp_path, room_for_two):
    for name in ("librispeech-dev-clean", "scratch-notebook", f"mine-{'0' * 24}"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_bytes(bytes(9000))
    folders = {}
    for key in ("old", "middle", "old", "new"):
        with cache.using_cache():
            folders[key] = kilobyte(key)
        time.sleep(0.02)  # File times are coarser than the clock.
    assert [key for key, folder in folders.items() if folder.exists()] == ["old", "new"]
    assert len(list(tmp_path.glob("*/file"))) == 5


def test_a_job_keeps_all_its_entries_whatever_the_limit(room_for_two):
    with cache.using_cache():
        folders = [kilobyte(key) for key in range(4)]
        assert all(folder.exists() for folder in folders)
    kilobyte("next")
    assert sum(folder.exists() for folder in folders) == 1


OTHER_PROCESS = """
import sys
from phonecnn.store.cache import cached_folder, scratch_folder

def wait(folder):
    (folder / "half").touch()
    print(used, scratch, folder, flush=True)
    sys.stdin.read()

used = cached_folder("used", {}, lambda folder: (folder / "file").write_bytes(bytes(9000)))
with scratch_folder() as scratch:
    cached_folder("unfinished", {}, wait)
"""


def test_what_another_process_uses_stays_until_it_is_killed(tmp_path, room_for_two):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", OTHER_PROCESS], cwd=ROOT, **pipes) as other:
        theirs = [tmp_path / name for name in other.stdout.readline().split()]
        kilobyte(1)
        assert [folder.exists() for folder in theirs] == [True] * 3
        other.kill()
    kilobyte(1)
    assert [folder.exists() for folder in theirs] == [False] * 3
    assert not list(tmp_path.glob("*scratch*"))


def test_a_limit_that_is_no_number_is_named(room_for_two, monkeypatch):
    monkeypatch.setenv("PHONECNN_CACHE_GB", "20GB")
    with pytest.raises(UserError, match="PHONECNN_CACHE_GB"):
        kilobyte(1)
