"""The review loop, its decisions and its saved folder."""
