import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from phonecnn.store.cache import cached_folder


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
