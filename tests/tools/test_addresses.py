"""The address rule, as pure functions. Nothing here connects to anything."""

import pytest
from yarl import URL

from scrubjay.tools.addresses import absolute_link, is_public, web_url
from scrubjay_memory.errors import Refused

NOT_PUBLIC = """
    0.0.0.0 10.1.2.3 100.64.0.1 100.100.100.200 127.0.0.1 127.9.9.9 168.63.129.16 169.254.169.254
    172.16.0.1 192.0.0.192 192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1 fe80::1%eth0 fec0::1 fd00:ec2::254 ff0e::1 2001:db8::1 2001::1
    ::ffff:10.0.0.1 ::ffff:7f00:1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::1
    2130706433 0x7f.1 0177.0.0.1 127.1 localhost
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_private_local_and_oddly_spelled_addresses_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    "address", ["1.1.1.1", "172.32.0.1", "2606:4700::1111", "::ffff:1.1.1.1", "64:ff9b::101:101"]
)
def test_ordinary_addresses_are_public(address):
    assert is_public(address)


@pytest.mark.parametrize(
    "url",
    [
        *("", "file:///notes", "ftp://a.test/", "javascript:1", "view-source:http://a.test/"),
        *("a.test", "http://", "http://[", "http://a.test:x/", "http://ann:pw@a.test/"),
        pytest.param("http://a.test/" + "x" * 4000, id="long"),
    ],
)
def test_only_plain_web_urls_are_taken(url):
    with pytest.raises(Refused):
        web_url(url)


def test_a_url_is_spelled_with_nothing_hidden():
    assert str(web_url("http://bücher.test/a\u200b")) == "http://xn--bcher-kva.test/a%E2%80%8B"


def test_a_pages_links_are_made_whole():
    page = URL("https://a.test/docs/one")
    assert absolute_link(page, " ../it's here") == "https://a.test/it%27s%20here"
    assert absolute_link(page, "mailto:ann@a.test") is None
