import json

import pytest

from phonecnn.errors import UserError
from phonecnn.store.own_files import OwnFiles, digest_of


@pytest.fixture
def file(tmp_path):
    OwnFiles(tmp_path).write_text(tmp_path / "tables" / "a.csv", "ours")
    return tmp_path / "tables" / "a.csv"


def test_a_changed_file_is_neither_replaced_nor_deleted(tmp_path, file):
    file.write_text("mine")
    for attempt in (lambda own: own.write_text(file, "new"), lambda own: own.remove(file)):
        with pytest.raises(UserError, match=r"tables/a\.csv"):
            attempt(OwnFiles(tmp_path))
    assert file.read_text() == "mine"


@pytest.mark.parametrize("damage", [b"", b'\n["tables/a.c', b"\xff\x00", b"[1, 2]\nnull\n{}"])
def test_with_a_damaged_list_the_earlier_file_is_set_aside(tmp_path, file, damage):
    (tmp_path / ".written").write_bytes(damage)
    OwnFiles(tmp_path).write_text(file, "new")
    assert (tmp_path / ".set-aside/1/tables/a.csv").read_text() == "ours"
    assert file.read_text() == "new" and OwnFiles(tmp_path).is_free(file)


def test_a_write_that_stops_after_its_entry_disowns_nothing(tmp_path, file):
    own = OwnFiles(tmp_path)
    own.note(file, "the digest of what never arrived")
    own.forget_the_gone()
    assert OwnFiles(tmp_path).is_free(file)


def test_the_list_names_nothing_outside_its_folder(tmp_path, file):
    (tmp_path / "run").mkdir()
    lines = [json.dumps([name, digest_of(file)]) for name in ("../tables/a.csv", str(file))]
    (tmp_path / "run" / ".written").write_text("\n".join(lines))
    assert OwnFiles(tmp_path / "run").listed() == []
