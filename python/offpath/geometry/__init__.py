"""A scene's scales and regions, and tracks as they lie in it."""
