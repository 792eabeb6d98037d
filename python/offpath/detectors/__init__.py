"""The Python halves of the built-in detectors: what they learn for the C++ core."""
