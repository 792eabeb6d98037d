"""Showing what a model learned and why it alerted: the HTML report, and `Model.plot`."""

MAX_ALERTS = 2000  # that a report lists unless told otherwise; each takes 1 to 7 KB
