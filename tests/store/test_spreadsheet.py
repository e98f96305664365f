import openpyxl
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


def cells(path, *arguments):
    return [row.cells for row in read_table(path, "speaker", *arguments)]


def workbook(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return book


def test_a_workbook_gives_what_its_sheet_shows(tmp_path):
    path = tmp_path / "t.xlsx"
    rows = [None, 7, " Lie\u0300ge ", 31.0], [None, "bob", None, 0.25], [None, "cy", True]
    book = workbook(path, ["My study"], [], [None, "Speaker", "town", "age"], *rows)
    book.active["B4"].number_format = "000"
    book.active.merge_cells("C4:C5")
    book.create_sheet("notes", 0).append(["Nothing here"])
    book.save(path)
    assert cells(path) == [
        {"speaker": "007", "town": "Liège", "age": "31"},
        {"speaker": "bob", "town": "Liège", "age": "0.25"},
        {"speaker": "cy", "town": "True", "age": ""},
    ]


def test_doubtful_workbooks_are_refused(tmp_path):
    path = tmp_path / "t.xlsx"
    workbook(path, ["speaker", "exclude"], ["ann", "=1=1"])
    with pytest.raises(UserError, match="formula without a result in B2"):
        cells(path)
    book = workbook(path, ["speaker"], ["ann"])
    book.create_sheet("more").append(["speaker"])
    book.save(path)
    with pytest.raises(UserError, match="several sheets: Sheet, more"):
        cells(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(UserError, match=r"t\.xlsx as a workbook"):
        cells(path)


def test_quotes_in_tab_separated_sentences_swallow_no_rows(tmp_path):
    (tmp_path / "t.tsv").write_text('speaker\ttext\na\t"Go," she said\nb\t"Well\nc\tthen"\n')
    assert [row["text"] for row in cells(tmp_path / "t.tsv")] == [
        '"Go," she said',
        '"Well',
        'then"',
    ]


def test_an_alias_serves_where_no_column_has_the_name(tmp_path):
    aliases = {"client_id": "speaker", "filename": "file"}
    (tmp_path / "t.csv").write_text("client_id,Speaker:,File name\n1,ann,a\n")
    expected = [{"client_id": "1", "speaker": "ann", "file": "a"}]
    assert cells(tmp_path / "t.csv", ["file"], aliases) == expected
