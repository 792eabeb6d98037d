"""A tracker's own result objects as ids and boxes. Each is known by its shape; none is imported."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from offpath.arrays import Floats, Ints
from offpath.errors import InputError


def tracked_boxes(detections: Any, classes: Sequence[str]) -> tuple[Ints, Floats]:
    """From supervision's `Detections`, or Ultralytics' `Results`, its `boxes` or a list of one.

    Boxes that no track has claimed are left out, as are other classes than `classes`, if any.
    """
    if isinstance(detections, list) and len(detections) == 1:
        detections = detections[0]
    boxes = getattr(detections, "boxes", detections)
    if hasattr(boxes, "tracker_id"):
        ids, numbers = boxes.tracker_id, boxes.class_id
        if ids is None and len(boxes.xyxy):
            raise InputError("these detections have no tracker_id. Pass them through a tracker.")
        names = getattr(boxes, "data", {}).get("class_name")
    elif hasattr(boxes, "id") and hasattr(boxes, "xyxy"):
        ids, numbers, names = boxes.id, getattr(boxes, "cls", None), None
    else:
        raise InputError(
            f"cannot take tracks from a {type(detections).__name__}. Give ids and xy, "
            "supervision's Detections, or the Ultralytics Results of one frame."
        )
    if ids is None:
        return np.empty(0, np.int64), np.empty((0, 4))
    ids = _array(ids).astype(np.int64)
    keep = ids != -1
    if classes and (numbers is not None or names is not None):
        numbers = np.full(len(ids), -1) if numbers is None else _array(numbers).astype(int)
        if names is None and hasattr(detections, "names"):
            names = [detections.names[number] for number in numbers.tolist()]
        if names is not None or all(name.isdigit() for name in classes):
            wanted = {name.casefold() for name in classes}
            pairs = zip(numbers, numbers if names is None else names, strict=True)
            keep &= np.array([bool(wanted & {str(n), str(w).casefold()}) for n, w in pairs], bool)
    return ids[keep], _array(boxes.xyxy)[keep]


def _array(values: Any) -> Any:
    """A tensor may be on a GPU."""
    return np.asarray(values.cpu().numpy() if hasattr(values, "cpu") else values)
