"""Holding models against what is known of the tracks."""
