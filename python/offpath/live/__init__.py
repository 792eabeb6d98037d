"""Watching streams around the clock.

A source yields bytes, a decoder turns them into a `Batch` of one camera's rows, and the `Watcher`
hands each row to the `Lane` of its camera and class. A lane has a monitor, whose events go to
standard output and the sinks. One thread does all of that; sources and sinks wait in their own.
"""
