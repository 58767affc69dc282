import io
import itertools
from dataclasses import dataclass

import openpyxl
import pyarrow as pa
import pytest

from branchflow_jupyter.model.contract import Registry
from branchflow_jupyter.model.files import FileOptions
from branchflow_jupyter.model.type_parser import parse_type
from branchflow_jupyter.worker import duck
from branchflow_jupyter.worker.files.reading import read_file
from branchflow_jupyter.worker.files.report import Report
from branchflow_jupyter.worker.protocol import Confinement, ImportFile, Output


@dataclass(frozen=True)
class Loaded:
    table: pa.Table
    notes: str

    @property
    def columns(self):
        return self.table.to_pydict()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="rows.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def load(saved, tmp_path):
    """Reads a file as a worker does, with no project around it, so that tables of cases stay quick."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    def read(content, name="rows.csv", types=None, **options):
        output = Output(
            Registry("rows"), {column: parse_type(text) for column, text in (types or {}).items()}
        )
        confinement = Confinement(str(tmp_path), str(scratch))
        job = ImportFile(confinement, str(saved(content, name)), name, FileOptions(**options), output)
        with read_file(job, report := Report()) as rows, duck.session(confinement) as connection:
            table = connection.sql(rows).to_arrow_table() if isinstance(rows, str) else rows.read_all()
            return Loaded(table, "\n".join(report.notes()))

    yield read
    assert not list(scratch.iterdir())


@pytest.fixture
def load_column(load):
    """Reads cells as one column, `x`, of a file with a second column."""

    def read(cells, type_=None, separator=",", **options):
        lines = (f'{number}{separator}"{cell}"\n' for number, cell in zip(itertools.count(1), cells))
        return load(f"id{separator}x\n{''.join(lines)}", types=type_ and {"x": type_}, **options)

    return read


@pytest.fixture
def workbook():
    def build(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(buffer := io.BytesIO())
        return buffer.getvalue()

    return build


@pytest.fixture
def main(project):
    return project.create_dataflow("shop").main
