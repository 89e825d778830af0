"""A public site never leads a run to a private, loopback or link-local address."""

from __future__ import annotations

import ipaddress
import socket
from contextlib import suppress
from typing import Any, NamedTuple

from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.connectionpool import HTTPConnectionPool, HTTPSConnectionPool

from segmenter.errors import FetchError
from segmenter.web.http.scope import Origin, Scope

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class PrivatePeerError(Exception):
    """A name that was public when it was checked led to a private address when it was used."""


class Route(NamedTuple):
    """What the guards found out about a request's destination."""

    home: bool  # the start origin, which gets the user's headers and cookies
    private: Address | None  # with none, it must turn out to be a public address
    loopback: bool


class Routes:
    """Looks up each origin of a run once. Safe to call from many threads."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._known: dict[Origin, Route] = {}

    def to(self, origin: Origin) -> Route:
        """Raises `FetchError` for a private address, unless the source is private too and the user meant that host."""
        route, start = self._look_up(origin), self._scope.start
        if route.private is None or origin == start:
            return route
        if start is not None and self._look_up(start).private is None:
            why = "where a public site may not send us"
        elif not self._scope.names(origin):
            why = f'and is another site: allow it with `Settings(allow_hosts=["{origin.place}"])`'
        else:
            return route
        raise FetchError(f"{origin.place} is at the private address {route.private}, {why}")

    def _look_up(self, origin: Origin) -> Route:
        if origin not in self._known:
            addresses = _addresses_of(origin.host)
            private = next((address for address in addresses if not _is_public(address)), None)
            loopback = bool(addresses) and all(address.is_loopback for address in addresses)
            self._known.setdefault(origin, Route(self._scope.is_home(origin), private, loopback))
        return self._known[origin]


def _addresses_of(host: str) -> list[Address]:
    """Empty if the name does not resolve here, which is usual behind a proxy."""
    with suppress(ValueError):
        return [ipaddress.ip_address("127.0.0.1" if f".{host}".endswith(".localhost") else host)]
    with suppress(OSError, ValueError):
        return [ipaddress.ip_address(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    return []


def _is_public(address: Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):  # it may be an IPv4 address in a wrapper
        inner = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else address.ipv4_mapped
        address = inner or address.sixtofour or address
    return address.is_global and not address.is_multicast


class PublicAdapter(HTTPAdapter):
    """Checks the address that it connected to before sending a byte, as a name can change between two look-ups."""

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        super().init_poolmanager(*args, **kwargs)
        self.poolmanager.pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}


class _Connection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        connection = super()._new_conn()
        address = ipaddress.ip_address(connection.getpeername()[0])
        if not _is_public(address):
            connection.close()
            raise PrivatePeerError(str(address))
        return connection


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(HTTPSConnectionPool):
    ConnectionCls = _SecureConnection
