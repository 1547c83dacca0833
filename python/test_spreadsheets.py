"""Workbooks that other programs write give the model that the same table gives as CSV."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xlwt
from import_checks import trainer

IRIS = pd.read_csv(Path(__file__).parent.parent / "examples/iris.data", names=list("abcdy"))
# 1.234 could be taken for thousands if a cell's number were read as text.
TABLE = IRIS.assign(d=(IRIS["d"] + 1.001).round(3), when=pd.date_range("2024-01-01", periods=150))


def model_of(path, *flags):
    trainer("build", path, "--target", "y", "-o", path.with_suffix(".bin"), *flags)
    return path.with_suffix(".bin").read_bytes()


@pytest.fixture
def expected(tmp_path):
    TABLE.to_csv(tmp_path / "plain.csv", index=False)
    return model_of(tmp_path / "plain.csv")


@pytest.mark.parametrize("end", ["xlsx", "ods"])
def test_a_titled_table_among_other_sheets(end, expected, tmp_path):
    path = tmp_path / f"book.{end}"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(["Flowers"]).to_excel(book, sheet_name="notes", index=False, header=False)
        TABLE.to_excel(book, sheet_name="data", index=False, startrow=3, startcol=2)
    assert model_of(path) == expected
    with pd.ExcelWriter(path) as book:
        IRIS.to_excel(book, sheet_name="old", index=False)
        TABLE.to_excel(book, sheet_name="new", index=False)
    assert "`old`, `new` with --sheet" in trainer("build", path, code=1)
    assert model_of(path, "--sheet", "NEW") == model_of(path, "--sheet", "2") == expected


def test_xls(expected, tmp_path):
    book, dates = xlwt.Workbook(), xlwt.easyxf(num_format_str="YYYY-MM-DD")
    sheet = book.add_sheet("data")
    sheet.write(0, 0, "Flowers")
    for row, cells in enumerate([list(TABLE), *TABLE.to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row + 2, column, cell, *([dates] if column == 5 else []))
    book.save(str(tmp_path / "book.xls"))
    assert model_of(tmp_path / "book.xls") == expected


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path):
    path = tmp_path / "book.xlsx"
    TABLE.to_excel(path, index=False)
    archive = zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("xl/padding.xml", "w") as member:
        for _ in range(1025):
            member.write(bytes(1 << 20))
    assert "unpacked spreadsheet" in trainer("build", path, code=1)
