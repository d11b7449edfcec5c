"""The one exception that stands for a user's mistake."""


class LumpsplitError(ValueError):
    """Input that can't be used. The message names the cause and the remedy."""
