"""Where live rows come from, and the vendors' messages that carry them."""
