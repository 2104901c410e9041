"""Scrapy's HTTP handler, fitted for a crawl of many sites.

It builds on private parts of Scrapy and Twisted, which is why requirements.txt bounds both.
"""

import ssl
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

import certifi
from OpenSSL import crypto
from scrapy import Request
from scrapy.core.downloader.contextfactory import (
    _ScrapyCertificateOptions,
    _ScrapyClientContextFactory,
)
from scrapy.core.downloader.handlers.http11 import (
    HTTP11DownloadHandler,
    _LenientHTTP11ClientFactory,
    _LenientHTTP11ClientProtocol,
)
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.internet._sslverify import ClientTLSOptions
from twisted.internet.ssl import CertificateOptions, platformTrust

MAX_IDLE = 256
MAX_HEADER_LINE = 256 * 1024  # what Chromium allows for all headers; Twisted's limit is 16 KB


class BoundedDownloadHandler(HTTP11DownloadHandler):
    """Closes the oldest idle connections, or a broad crawl would run out of files.

    It also reads long headers, and verifies certificates where OpenSSL has none of its own.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # To the pool, a proxy is one host for all requests. The scheduler sees to the real ones.
        self._pool.maxPersistentPerHost = MAX_IDLE
        self._pool._factory = _LongHeaderFactory
        is_stock = type(self._contextFactory) is _ScrapyClientContextFactory
        if is_stock and crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
            self._contextFactory = _VerifyingContextFactory.from_crawler(crawler)  # type: ignore[assignment]

    async def download_request(self, request: Request) -> Response:
        # The oldest connection comes first.
        timers, by_host = self._pool._timeouts, self._pool._connections
        for timer in islice(timers.values(), max(len(timers) - MAX_IDLE, 0)):
            timer.reset(0)
        if len(by_host) > 4 * MAX_IDLE:
            self._pool._connections = {host: idle for host, idle in by_host.items() if idle}
        return await super().download_request(request)


class _VerifyingContextFactory(_ScrapyClientContextFactory):
    """Trusts the system's authorities, those of SSL_CERT_FILE, and Mozilla's from certifi.

    All connections share one context, since loading the authorities costs more than a page does.
    """

    def creatorForNetloc(self, hostname: bytes, port: int) -> Any:  # noqa: N802
        return ClientTLSOptions(self._options._makeTLSConnection, hostname.decode("ascii"))

    @cached_property
    def _options(self) -> CertificateOptions:
        trust = platformTrust()  # type: ignore[no-untyped-call]
        options = _ScrapyCertificateOptions(trustRoot=trust, **self._get_cert_options_kwargs())
        context = options.getContext()
        context.load_verify_locations(certifi.where())
        store = context.get_cert_store()
        assert store is not None
        # Twisted knows only OpenSSL's default paths. Python also reads the store of Windows.
        for authority in ssl.create_default_context().get_ca_certs(binary_form=True):
            with suppress(crypto.Error):
                store.add_cert(crypto.load_certificate(crypto.FILETYPE_ASN1, authority))
        return options


class _LongHeaderProtocol(_LenientHTTP11ClientProtocol):
    def request(self, request: Any) -> Any:
        response = super().request(request)
        assert self._parser is not None
        self._parser.MAX_LENGTH = MAX_HEADER_LINE
        return response


class _LongHeaderFactory(_LenientHTTP11ClientFactory):
    def buildProtocol(self, addr: Any) -> _LongHeaderProtocol:  # noqa: N802
        return _LongHeaderProtocol(self._quiescentCallback)  # type: ignore[no-untyped-call]
