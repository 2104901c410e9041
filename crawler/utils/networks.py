"""Tells public IP addresses from private ones. Nothing here connects."""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from models.errors import FocusError

Address = IPv4Address | IPv6Address

# These carry an IPv4 address in their last 32 bits: mapped, compatible, translated, NAT64.
_WRAPPERS = [
    IPv6Network(f"{prefix}/96") for prefix in ("::ffff:0:0", "::", "::ffff:0:0:0", "64:ff9b::")
]
# Reserved for private use, or listed in RFC 6762 as commonly used so.
_PRIVATE_ENDINGS = (
    ".internal",
    ".local",
    ".home.arpa",
    ".localhost",
    ".localdomain",
    ".lan",
    ".corp",
    ".home",
    ".intranet",
    ".private",
    ".svc",
)
# Older Pythons call these global.
_ALSO_PRIVATE = [ip_network(name) for name in ("192.0.0.0/24", "64:ff9b:1::/48", "fec0::/10")]


def literal_address(host: str) -> Address | None:
    """Return the address that a host name spells, also as 2130706433, 0x7f.1 or 0177.0.0.1."""
    if host == "localhost" or host.endswith((".localhost", "localhost.localdomain")):
        return IPv4Address("127.0.0.1")
    try:
        return ip_address(host) if ":" in host else IPv4Address(socket.inet_aton(host))
    except (OSError, ValueError):
        return None


def is_private_name(host: str) -> bool:
    """Return whether a name has one label, or ends as only those of private networks do."""
    name = host.rstrip(".")
    return "." not in name or name.endswith(_PRIVATE_ENDINGS)


def is_public(address: Address) -> bool:
    """Return whether the address belongs to the public internet."""
    if isinstance(address, IPv6Address):
        if any(address in wrapper for wrapper in _WRAPPERS):
            return is_public(IPv4Address(int(address) & 0xFFFFFFFF))
        if address.sixtofour:
            return is_public(address.sixtofour)
    is_private = any(address in network for network in _ALSO_PRIVATE)
    return address.is_global and not address.is_multicast and not is_private


class PrivateNetworks:
    """What FOCUS_ALLOW_PRIVATE lets through: host names, addresses, networks, or everything."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._hosts: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for entry in map(str.lower, entries):
            try:
                self._networks.append(ip_network(entry, strict=False))
            except ValueError:
                if "/" in entry or ":" in entry:
                    raise FocusError(
                        f"FOCUS_ALLOW_PRIVATE has {entry!r}, which is no host or network."
                    ) from None
                self._hosts.add(entry)

    def allows_host(self, host: str) -> bool:
        """Return whether the host is allowed by name."""
        return bool(self._hosts & {host, "all", "true", "1"})

    def allows(self, address: Address) -> bool:
        """Return whether the address is public, or in an allowed network."""
        return is_public(address) or any(address in network for network in self._networks)
