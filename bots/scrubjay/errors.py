"""What the operator is told when Scrubjay cannot start or go on."""


class Problem(Exception):
    """Names the cause and the next step. It is printed without a traceback."""
