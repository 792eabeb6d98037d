"""Reading tracks as users have them, and writing tables."""

from offpath.io.reading import read_batches, read_table, read_tracks
from offpath.io.writing import write_table

__all__ = ["read_batches", "read_table", "read_tracks", "write_table"]
