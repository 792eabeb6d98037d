"""Watching streams around the clock.

A pipe or a transport yields bytes, and a `Decoder` turns them into points. The `Watcher` hands each
camera's points to its scenes, each of which drives a public `Monitor`. Events go to standard output
and the sinks. One thread does all of that; transports and sinks wait in their own.
"""
