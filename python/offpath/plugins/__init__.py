"""Finding components by name, and naming the one that failed."""
