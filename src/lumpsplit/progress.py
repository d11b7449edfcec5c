"""Long work says what it is doing through a logger, which each interface shows in its own way."""

import logging

LOGGER = logging.getLogger("lumpsplit.progress")


def stage(doing: str) -> None:
    LOGGER.debug(doing)
