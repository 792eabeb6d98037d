"""Model-order selectors."""
