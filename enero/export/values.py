"""An inventory's values. Whatever passes is safe to put in a router's command."""

import re
from collections.abc import Callable
from contextlib import suppress
from ipaddress import (
    IPv4Address,
    IPv4Interface,
    IPv4Network,
    IPv6Address,
    IPv6Interface,
    IPv6Network,
    ip_interface,
)

from enero.support.errors import InputError

NO_POLICY = "none"
Address = IPv4Address | IPv6Address
Prefix = IPv4Network | IPv6Network


def number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch("[0-9]{1,10}", text) or not least <= int(text) <= most:
            raise InputError(f"{text!r} does not fit. Give a whole number from {least} to {most}.")
        return int(text)

    return parse


def address(text: str) -> Address:
    interface = _interface(text, "address", "192.0.2.1")
    host = interface.ip
    special = host.is_unspecified or host.is_loopback or host.is_multicast or host.is_reserved
    if special or interface.network.prefixlen < host.max_prefixlen:
        raise InputError(
            f"{text!r} is not one router's address. Give a routable /{host.max_prefixlen}."
        )
    return host


def address6(text: str) -> Address:
    if (host := address(text)).version != 6:
        raise InputError(f"{text!r} is IPv4. Give an IPv6 address, such as 2001:db8::1.")
    return host


def prefix(text: str) -> Prefix:
    interface = _interface(text, "prefix", "198.51.100.0/24")
    if "/" not in text:
        raise InputError(f"{text!r} has no length. Add one, such as /24.")
    if interface.ip != interface.network.network_address:
        raise InputError(f"{text!r} has host bits set. Did you mean {interface.network}?")
    return interface.network


def locator(text: str) -> IPv6Network:
    found = prefix(text) if "/" in text else None
    if not (isinstance(found, IPv6Network) and found.prefixlen == 48 and any(found[0].packed[4:])):
        raise InputError(
            f"{text!r} is no locator of compressed SIDs. Give a /48, such as fcbb:bb00:1::/48."
        )
    return found


def sid(text: str) -> IPv6Address:
    if not isinstance(found := _interface(text, "address", "fcbb:bb00:1:e004::").ip, IPv6Address):
        raise InputError(f"{text!r} is IPv4. Give an SRv6 SID, such as fcbb:bb00:1:e004::.")
    return found


def neighbor(text: str) -> Address | str:
    """An address, or the name of a group."""
    return address(text) if re.fullmatch("[0-9./]+|.*:.*", text) else name(text)


def policy_name(text: str) -> str:
    if text.casefold().startswith("enero"):
        raise InputError("Names that start with 'enero' are enero's own. Give your policy's name.")
    return NO_POLICY if text.casefold() == NO_POLICY else name(text)


def igp(text: str) -> str:
    if (folded := text.casefold().replace("-", "")) not in ("isis", "ospf"):
        raise InputError(f"{text!r} is no IGP that enero exports. Give isis or ospf.")
    return folded


def family(text: str) -> str:
    if (folded := text.casefold()) not in ("ipv4", "ipv6"):
        raise InputError(f"{text!r} is no address family. Give ipv4 or ipv6.")
    return folded


def flag(text: str) -> bool:
    if (folded := text.casefold()) not in ("true", "false"):
        raise InputError(f"{text!r} does not fit. Give true or false.")
    return folded == "true"


def version(text: str) -> tuple[int, int]:
    """Its first two numbers."""
    if not (found := re.fullmatch(r"([0-9]{1,3})\.([0-9]{1,3})([._-].*)?", text)):
        raise InputError(f"{text!r} is no version. Give one such as 10.2.1.")
    return int(found[1]), int(found[2])


def area(text: str) -> str:
    """As it was written, since IOS XR takes 0 and 0.0.0.0 for different names."""
    is_number = re.fullmatch(r"[0-9]{1,9}|[0-9]{1,3}(\.[0-9]{1,3}){3}", text)
    if not is_number or ("." in text and max(map(int, text.split("."))) > 255):
        raise InputError(f"{text!r} is no OSPF area. Give one such as 0 or 0.0.0.0.")
    return text


def interface_name(text: str) -> str:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_./:-]{0,62}", text):
        raise InputError(
            f"{text!r} is not safe in a command. Give the interface's name with no space, such as "
            "HundredGigE0/0/0/1."
        )
    return text


def name(text: str) -> str:
    if not re.fullmatch("[A-Za-z0-9_][A-Za-z0-9_.-]{0,62}", text):
        raise InputError(
            f"{text!r} is not safe in a command. Give up to 63 letters, digits, '_', '.' or '-'."
        )
    return text


def _interface(text: str, kind: str, example: str) -> IPv4Interface | IPv6Interface:
    with suppress(ValueError):
        if "%" not in text:  # the zone of an IPv6 address may be any text
            return ip_interface(text)
    raise InputError(f"{text!r} is malformed. Give an IP {kind}, such as {example}.")
