"""The addresses at which guests can reach this computer, found without contacting any host."""

import ipaddress
import socket
import struct
import sys
from contextlib import suppress

# The request that reads an interface's IPv4 address (SIOCGIFADDR).
_ASK_ADDRESS = {"linux": 0x8915, "darwin": 0xC0206921}


def for_guests(address: str) -> list[str]:
    """The likeliest comes first."""
    if not ipaddress.ip_address(address).is_unspecified:
        return [address]
    return [*(one for one in _interfaces() if not ipaddress.ip_address(one).is_loopback), socket.gethostname()]


def for_host(address: str) -> str:
    return "127.0.0.1" if ipaddress.ip_address(address).is_unspecified else address


def _interfaces() -> list[str]:
    found: list[str] = []
    if sys.platform != "win32" and (request := _ASK_ADDRESS.get(sys.platform)):
        import fcntl

        with socket.socket() as unconnected:
            for _, name in socket.if_nameindex():
                with suppress(OSError):
                    reply = fcntl.ioctl(unconnected, request, struct.pack("256s", name.encode()))
                    found.append(socket.inet_ntoa(reply[20:24]))
    return found
