"""What is logged, and what is said, when knotlab itself is at fault."""

import logging
import traceback

FAULT = "knotlab ran into a fault here. Your analysis is unchanged; try another setting, or undo."


def log_fault(error: BaseException) -> None:
    """The kind and the place, without the message, which may quote a user's data."""
    stack = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("knotlab").error("Fault: %s in\n%s", type(error).__name__, stack)
