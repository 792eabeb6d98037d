"""The built-in readers of files."""
