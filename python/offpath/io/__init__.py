"""Reading tracks as users have them, and writing tables.

A `Reader` turns a file into `Rows` of named cells. Everything after that is shared by all formats:
`columns` finds what each column is, `points` checks and converts the cells, and `grouping` makes
tracks of the rows.
"""

from offpath.io.delimited import read_table
from offpath.io.reader import Reader
from offpath.io.reading import read_batches, read_tracks
from offpath.io.rows import Rows
from offpath.io.source import InputFile
from offpath.io.writing import write_table

__all__ = [
    "InputFile",
    "Reader",
    "Rows",
    "read_batches",
    "read_table",
    "read_tracks",
    "write_table",
]
