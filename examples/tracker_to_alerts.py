"""From a detector's boxes, through Roboflow's ByteTrack, to alerts.

    pip install trackers
    python tracker_to_alerts.py MODEL DETECTIONS FPS

DETECTIONS is a MOTChallenge det.txt: frame, -1, left, top, width, height, confidence.
"""

import sys

import numpy as np
import supervision as sv
from trackers import ByteTrackTracker

import offpath

model, recorded, fps = sys.argv[1], np.loadtxt(sys.argv[2], delimiter=","), float(sys.argv[3])
tracker = ByteTrackTracker(frame_rate=fps)
monitor = offpath.load(model).monitor(fps=fps)

for frame in range(1, int(recorded[:, 0].max()) + 1):
    rows = recorded[recorded[:, 0] == frame]
    detections = sv.Detections(sv.xywh_to_xyxy(rows[:, 2:6]), confidence=rows[:, 6])
    for event in monitor.update(tracker.update(detections), frame=frame):
        if event.event == "alert":
            print(f"{event.t:.1f} s, track {event.track_id}: {event.reason}")
