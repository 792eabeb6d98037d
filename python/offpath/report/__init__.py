"""Showing what a model learned and why it alerted: the HTML report, and `Model.plot`."""
