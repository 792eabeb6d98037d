"""Scene learners."""
