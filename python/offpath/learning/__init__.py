"""From tracks and a pipeline to a model."""
