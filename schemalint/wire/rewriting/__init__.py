"""Rewrites the calls and answers of a reply or a stream in place, and leaves all else as it is."""
