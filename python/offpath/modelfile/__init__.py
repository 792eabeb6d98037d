"""Between a model's document, its file and the C++ core."""
