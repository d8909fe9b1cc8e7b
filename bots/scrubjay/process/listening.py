"""Takes a port, for the console, MCP and the metrics."""

import os
import socket

from scrubjay.errors import Problem


def listen(host: str, port: int, section: str) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise Problem(
            f"Cannot listen on {host}:{port} ({cause}). "
            f"Change SCRUBJAY_{section}__PORT or SCRUBJAY_{section}__HOST."
        ) from None
