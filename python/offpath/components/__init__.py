"""The interfaces that built-in components and plugins implement."""
