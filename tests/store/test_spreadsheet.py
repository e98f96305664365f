import pytest

from phonecnn.errors import UserError
from phonecnn.store.spreadsheet import read_table

ROWS = [{"speaker": "007", "Town": "Liège, Ville"}, {"speaker": "NA", "Town": ""}]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('speaker,Town\n007,"Liège, Ville"\nNA,\n', "utf-8"),
        ("Speaker;Town\r\n007;Liège, Ville\r\nNA\r\n", "utf-8-sig"),
        ("sep=;\nSPEAKER;Town;;\n007;Lie\u0300ge, Ville;;\n;;;\nNA;;;", "utf-8"),
        ("speaker\tTown\r007\u200b\tLiège,\xa0Ville\rNA\t\r", "utf-16"),
        ('Speaker,\nMay,\n\n speaker , Town\n 007 , "Liège, Ville" \nspeaker,Town\nNA,\n', "utf-8"),
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, text, encoding):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    assert [row.cells for row in read_table(tmp_path / "t.csv", "speaker")] == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"name,age\nann,3\n", "no column called 'speaker'"),
        (b"speaker,a,a\n", "two columns called a"),
        (b"speaker,town\nann,a,b\n", "line 2, has more cells"),
        (b'speaker,town\nann,"a\nbob,b\n', "quote out of place"),
        (b"speaker\nRen\xe9e\n", "Save it as UTF-8"),
        (b"speaker\nann\0\0\0", "damaged"),
    ],
)
def test_bad_tables_are_named(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(UserError, match=f"t.csv.*{message}"):
        read_table(tmp_path / "t.csv", "speaker")
