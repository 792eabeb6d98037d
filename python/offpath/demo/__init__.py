"""Simulated scenes, for `offpath demo` and for tests."""
