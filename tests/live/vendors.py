"""Messages in the shapes that Frigate and DeepStream publish."""

from datetime import UTC, datetime


def frigate(kind, path, **changes):
    after = {
        "id": "a",
        "camera": "lobby",
        "label": "person",
        "frame_time": path[-1][1],
        "box": [10, 20, 30, 60],
        "false_positive": False,
        "stationary": False,
        "path_data": path,
    }
    return {"type": kind, "before": after, "after": after | changes}


def deepstream(frame, t, objects, sensor="gate"):
    stamp = datetime.fromtimestamp(t, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {
        "version": "4.0",
        "id": str(frame),
        "@timestamp": stamp,
        "sensorId": sensor,
        "objects": objects,
    }
