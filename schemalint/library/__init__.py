"""The public functions, which join the sources to the engines."""
