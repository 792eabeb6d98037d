"""Transition models."""
