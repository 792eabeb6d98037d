"""Tables out."""

import csv
import json
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np

from offpath.files import StrPath, replacing


def write_table(path: StrPath, batches: Iterable[Mapping[str, Any]]) -> None:
    """Writes batches of columns as CSV or, for a `.jsonl` path, as JSON Lines."""
    with ExitStack() as stack:
        file: Any = sys.stdout
        if str(path) != "-":
            draft = stack.enter_context(replacing(path))
            file = stack.enter_context(draft.open("w", newline="", encoding="utf-8"))
        writer = csv.writer(file, lineterminator="\n")
        as_json = str(path).endswith(".jsonl")
        for number, batch in enumerate(batches):
            if number == 0 and not as_json:
                writer.writerow(batch)
            for row in zip(*(np.asarray(batch[name]).tolist() for name in batch), strict=True):
                cells = [None if cell == "" or cell != cell else cell for cell in row]
                if as_json:
                    print(json.dumps(dict(zip(batch, cells, strict=True))), file=file)
                else:
                    writer.writerow(str(c).lower() if isinstance(c, bool) else c for c in cells)
