"""A homography as people save it."""

from pathlib import Path

from offpath.io.files import StrPath
from offpath.io.formats.delimited import cells_of
from offpath.io.input_file import InputFile
from offpath.io.numerals import find_decimal_mark, is_number, read_number


def read_homography(path: StrPath) -> list[list[float]]:
    """A few rows of numbers, such as a homography, with or without brackets and a header."""
    file = InputFile(Path(path))
    rows: list[tuple[int, list[str]]] = []
    for number, line in enumerate(file.head, 1):
        bare = line.translate(str.maketrans("[]", "  ")).strip(" ,")
        cells = cells_of(bare, next((each for each in ";\t," if each in bare), " "))
        if cells and (rows or is_number(cells[0])):
            rows.append((number, cells))
    mark = find_decimal_mark((cell for _, cells in rows for cell in cells), file)
    matrix = []
    for number, cells in rows:
        try:
            matrix.append([read_number(cell, mark) for cell in cells])
        except ValueError as error:
            raise file.error(f"a cell {error}", number) from None
    if not matrix:
        raise file.error("there are no rows of numbers")
    return matrix
