import pytest

from crawler.utils.networks import PrivateNetworks, is_public, literal_address
from models.errors import FocusError

PRIVATE = """
    127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 0 0.0.0.0 localhost a.localhost 10.1.2.3
    172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.8 224.0.0.1 255.255.255.255 :: ::1 fe80::1
    fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::ffff:7f00:1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::
"""


@pytest.mark.parametrize("host", PRIVATE.split())
def test_private_urls_in_every_spelling(host):
    assert not is_public(literal_address(host))


@pytest.mark.parametrize("host", ["1.2.3.4", "172.32.0.1", "2a00::1", "::ffff:1.2.3.4"])
def test_public_addresses(host):
    assert is_public(literal_address(host))


def test_a_name_is_no_literal():
    assert literal_address("127.0.0.1.example.org") is None


def test_the_setting_opens_only_what_it_names():
    networks = PrivateNetworks(["10.0.0.0/8", "Wiki.Internal"])
    assert networks.allows(literal_address("10.9.9.9"))
    assert not networks.allows(literal_address("192.168.0.1"))
    assert networks.allows_host("wiki.internal")
    assert not networks.allows_host("other.internal")
    with pytest.raises(FocusError, match="10.0.0.0/99"):  # noqa: RUF043
        PrivateNetworks(["10.0.0.0/99"])
