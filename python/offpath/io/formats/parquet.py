"""Parquet, through DuckDB."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from offpath.errors import InputError
from offpath.io.columns import Layout
from offpath.io.input_file import InputFile
from offpath.io.reader import Reader
from offpath.io.rows import Rows

_ROWS_AT_ONCE = 1 << 20
_SQL_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE", "O": "VARCHAR"}


@contextmanager
def _database(failure: str) -> Iterator[Any]:
    import duckdb

    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            database.execute("SET enable_progress_bar = false")
            yield database
    except duckdb.Error as error:
        raise InputError(f"{failure}: {str(error).splitlines()[0]}") from None


def _literal(path: Path) -> str:
    return glob.escape(str(path.absolute()))  # DuckDB takes * and [ in a path as a pattern


def _selected(name: str, kind: str) -> str:
    column = '"' + name.replace('"', '""') + '"'
    if kind == "TIMESTAMP WITH TIME ZONE":
        return f"epoch_us({column}) / 1e6"
    plain = kind.endswith(("INT", "INTEGER")) or kind in ("FLOAT", "DOUBLE")
    if kind.startswith("TIMESTAMP") or (plain and "HUGE" not in kind):
        return column
    return f"epoch({column})" if kind == "INTERVAL" else f"CAST({column} AS VARCHAR)"


def _unmasked(cells: Any) -> Any:
    if not np.ma.is_masked(cells):
        return np.asarray(cells)
    return cells.filled(np.datetime64("NaT")) if cells.dtype.kind == "M" else cells.tolist()


class ParquetReader(Reader):
    """Parquet, with the column names of a table."""

    name = "parquet"
    suffixes = (".parquet", ".pq")

    def recognises(self, file: InputFile) -> bool:
        return file.start.startswith(b"PAR1")

    def read(self, file: InputFile) -> Iterator[Rows]:
        path = _literal(file.path)
        with _database(f"{file.name}: cannot be read as Parquet") as database:
            described = database.execute("DESCRIBE FROM read_parquet(?)", [path]).fetchall()
            kinds = {name: kind for name, kind, *_ in described}
            layout = Layout(list(kinds), file)
            layout.check()
            names = list(layout.names.values())
            chosen = ", ".join(f"{_selected(n, kinds[n])} AS c{i}" for i, n in enumerate(names))
            query = (
                f"SELECT {chosen} FROM read_parquet(?, file_row_number = true) "
                "WHERE file_row_number >= ? AND file_row_number < ?"
            )
            (count,) = database.execute("SELECT count(*) FROM read_parquet(?)", [path]).fetchone()
            for first in range(0, count, _ROWS_AT_ONCE):
                piece = database.execute(query, [path, first, first + _ROWS_AT_ONCE]).fetchnumpy()
                columns = dict(zip(names, map(_unmasked, piece.values()), strict=True))
                yield Rows(dict.fromkeys(kinds) | columns)


def parquet_from_json_lines(source: Path, target: Path, kinds: dict[str, str]) -> None:
    """`kinds` has the NumPy kind of each column."""
    types = {name: _SQL_TYPES[kind] for name, kind in kinds.items()}
    with _database("cannot write Parquet") as database:
        rows = database.read_json(_literal(source), columns=types, format="newline_delimited")
        rows.write_parquet(str(target))
