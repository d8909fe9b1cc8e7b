"""The address rule: the web reader and the browser connect only to public addresses."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from yarl import URL

from scrubjay_memory.errors import Refused

LONGEST_URL = 4000
_UNICAST, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# Some or all versions of Python call these global.
_NOT_PUBLIC = (
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("2002::/16"),  # 6to4, which wraps any IPv4 address
    ip_network("3fff::/20"),  # documentation
)


class NotPublic(OSError):
    pass


def is_public(address: str) -> bool:
    """False for anything but an address in its standard spelling."""
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, IPv6Address):
        if ip.ipv4_mapped or ip in _NAT64:
            ip = IPv4Address(ip.packed[-4:])
        elif ip.scope_id or ip not in _UNICAST:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in _NOT_PUBLIC)


def public_socket(found: tuple[Any, ...]) -> socket.socket:
    """A socket for one of getaddrinfo's results.

    The rule is applied here, after the look-up, so no spelling, redirect or second DNS answer
    comes between the check and the connection.
    """
    family, kind, protocol, _, (address, *_) = found
    if not is_public(address):
        raise NotPublic("not a public address")
    return socket.socket(family, kind, protocol)


def web_url(written: str) -> URL:
    """As it is sent: in ASCII, so that a draft hides nothing."""
    if len(written) > LONGEST_URL:
        raise Refused(f"A URL may have {LONGEST_URL} characters.")
    try:
        url = URL(written)
        usable = url.scheme in ("http", "https") and url.host and str(url).isprintable()
    except ValueError:
        usable = False
    if not usable:
        raise Refused("Only whole http:// and https:// URLs can be opened.")
    if url.raw_user or url.raw_password:
        raise Refused("A URL with a user name or password is not opened.")
    return url


def absolute_link(page: URL, target: str) -> str | None:
    """A page's link, spelled so that it is found whole in a text. None unless it is to the web."""
    try:
        link = str(web_url(str(page.join(URL(target.strip())))))
    except (Refused, ValueError):
        return None
    return link.replace("'", "%27")
