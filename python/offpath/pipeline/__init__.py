"""Pipelines: which components to learn with, read from YAML and checked before any work."""
