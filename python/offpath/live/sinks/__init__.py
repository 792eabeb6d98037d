"""Where live events go."""
