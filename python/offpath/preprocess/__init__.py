"""The Python halves of the built-in preprocessors."""
