"""People who come by a coding agent or the console, and not by chat."""
