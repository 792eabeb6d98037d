"""Tracks as plain Python values, and the plain way to make them from rows."""


def as_dict(tracks):
    """{id: [(t, x, y), ...]}"""
    rows = list(zip(tracks.t.tolist(), *tracks.xy.T.tolist(), strict=True))
    return {
        name: rows[first:last]
        for name, first, last in zip(tracks.ids, tracks.offsets, tracks.offsets[1:], strict=False)
    }


def group(rows):
    """The same, from rows of (id, t, x, y). Python's sort keeps equal times in order."""
    tracks = {}
    for name, *point in sorted(rows, key=lambda row: row[1]):
        tracks.setdefault(str(name), []).append(tuple(point))
    return tracks
