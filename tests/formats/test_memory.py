"""A small file that stands for a vast table is refused before it takes the memory."""

import io
import tracemalloc
import zipfile
from compression import bz2, gzip, lzma, zstd

import openpyxl
import pytest

from reducts import InputError, read_table


@pytest.mark.parametrize("compression", [gzip, bz2, lzma, zstd])
@pytest.mark.parametrize("in_folder", [False, True])
def test_an_archive_of_five_gigabytes(tmp_path, compression, in_folder):
    piece = compression.compress((b"1," + b"a" * 1021 + b"\n") * 1024)
    (path := tmp_path / "t.csv.gz").write_bytes(compression.compress(b"a,y\n") + piece * 5000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"more than the limit.*duckdb"):
            read_table(tmp_path if in_folder else path)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_a_zip_file_is_judged_by_the_size_that_it_lists(file, monkeypatch):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", b"a,y\n" * 5_000_000)
    monkeypatch.setattr("reducts.formats.paths.usable_memory", lambda: 30e6)
    with pytest.raises(InputError, match="more than the limit"):
        read_table(file(packed.getvalue()))


def test_a_far_cell_is_named_but_a_far_format_is_no_cell(tmp_path):
    book = openpyxl.Workbook()
    for row in ["a", "y"], [1, "p"], [2, "q"]:
        book.active.append(row)
    book.active["XFD1000000"].number_format = "0.0"
    book.save(tmp_path / "t.xlsx")
    assert len(read_table(tmp_path / "t.xlsx").codes) == 2
    book.active["XFD1000000"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="reaches row 1,000,000 and column XFD"):
        read_table(tmp_path / "t.xlsx")


def open_document(gap):
    """A table of two rows, and then a cell that lies `gap` rows below and 1,000 columns across."""
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    rows = [cell("a") + cell("y"), cell("u") + cell("p"), cell("v") + cell("q")]
    empty = '<table:table-cell table:number-columns-repeated="1000"/>'
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    body += f'<table:table-row table:number-rows-repeated="{gap or 10**6}">{empty}</table:table-row>'
    body += f"<table:table-row>{empty}{cell('x')}</table:table-row>" * bool(gap)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{body}</table:table>')
    return packed.getvalue()


def test_an_open_document_is_read_unless_a_far_cell_stretches_it(file, cells):
    assert cells(read_table(file(open_document(0)))) == [["u", "p"], ["v", "q"]]
    with pytest.raises(InputError, match="reaches row 90,004 and column ALM"):
        read_table(file(open_document(90_000)))


def test_json_with_new_keys_in_each_record(file):
    with pytest.raises(InputError, match="give the records the same keys"):
        read_table(file("".join(f'{{"k{i}": 1, "y": 0}}\n' for i in range(30_000))))
