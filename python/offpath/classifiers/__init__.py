"""Classifiers: which activity a track is."""
