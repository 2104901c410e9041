import datetime
import socket
import ssl
from contextlib import closing

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from benchmarks.support.commands import ROOT
from benchmarks.support.pages import page
from benchmarks.support.web import Answer, Web, redirect

STAND_IN_DNS = {
    "TWISTED_DNS_RESOLVER": "tests.support.resolver.Resolver",
    "env": {"PYTHONPATH": str(ROOT)},
}
EVERYTHING = {"FOCUS_FILTER": "off", "FOCUS_BACKOFF": 0.01}


def test_nothing_leads_to_a_private_address_or_another_scheme(serve, crawl, tmp_path):
    inside = serve(fallback=lambda path: page("birds", path), address="127.0.0.2")
    (tmp_path / "secret.html").write_text(page("birds", "secret"))
    spellings = ["127.0.0.2", "2130706434", "0x7f.2", "0177.0.0.2", "[::ffff:127.0.0.2]"]
    links = [f"http://{host}:{inside.server_port}/" for host in (*spellings, "inside.test")]
    links += [
        (tmp_path / "secret.html").as_uri(),
        "data:text/html,birds",
        "/hop",
        "/file",
        "/refresh",
    ]
    web = serve(
        {
            "/": page("birds", 0, links),
            "/hop": redirect(f"{inside.url}/hop"),
            "/file": redirect((tmp_path / "secret.html").as_uri()),
            "/refresh": f'<meta http-equiv="refresh" content="0; url={inside.url}/refresh">',
            "/robots.txt": f"Sitemap: {inside.url}/sitemap.xml",
        }
    )
    run = crawl(seeds=f"http://seed.test:{web.server_port}", **STAND_IN_DNS, **EVERYTHING)
    assert inside.hits == []
    assert run.paths == ["/"]
    assert "in 4 requests" in run.err
    assert "refused" in run.err


def test_a_host_with_only_an_ipv6_address_is_crawled_and_guarded(crawl):
    class Web6(Web):
        address_family = socket.AF_INET6

    try:
        web = Web6(address="::1")
    except OSError:
        pytest.skip("this machine has no IPv6")
    with closing(web):
        web.pages["/"] = page("birds", 0, [f"http://inside.test:{web.server_port}/private"])
        resolver = STAND_IN_DNS | {"TWISTED_DNS_RESOLVER": "tests.support.resolver.OnlyIPv6"}
        run = crawl(seeds=f"http://six.test:{web.server_port}/", **resolver, **EVERYTHING)
    assert run.paths == web.fetched == ["/"]


def test_a_setting_opens_a_private_network(serve, crawl):
    inside = serve({"/in": page("birds", 1)}, address="127.0.0.2")
    web = serve({"/": page("birds", 0, [f"{inside.url}/in"])})
    assert crawl(seeds=web.url, FOCUS_ALLOW_PRIVATE="127.0.0.2/32", **EVERYTHING).paths == [
        "/",
        "/in",
    ]


def test_behind_a_proxy_private_addresses_and_names_are_refused(serve, crawl, tmp_path):
    links = ["http://127.0.0.2/", "http://localhost/", "http://app.localhost/", "http://b.test/"]
    links += [f"http://{name}/" for name in ("wiki", "db.internal", "nas.local.", "x.home.arpa")]
    front = Answer(page("birds", 0, links), headers={"Set-Cookie": "lang=en; Domain=a.test"})
    web = serve({"http://a.test/": front, "http://b.test/": page("birds", 1)})
    # With cookies, Scrapy would ask the proxy for the public suffix list, and log that it failed.
    env = {"TLDEXTRACT_CACHE": str(tmp_path)}
    run = crawl(proxy=web, env=env, seeds="http://a.test", COOKIES_ENABLED=True, **EVERYTHING)
    assert "tldextract" not in run.err
    assert {hit.target.split("/")[2] for hit in web.hits} == {"a.test", "b.test"}


def test_credentials_stay_with_their_host_and_out_of_logs_items_and_the_job(serve, crawl, tmp_path):
    links = ["/own", "/away", "http://eve:linked@c.test/"]
    pages = {
        "http://a.test/": page("birds", 0, links),
        "http://a.test/away": redirect("http://eve:linked@b.test/"),
    }
    web = serve(pages, lambda url: page("birds", url))
    job = tmp_path / "job"
    seeds = "http://ann:s3cret@a.test/"
    run = crawl(proxy=web, seeds=seeds, LOG_LEVEL="DEBUG", JOBDIR=job, **EVERYTHING)
    logins = {(hit.target.split("/")[2], hit.headers.get("Authorization")) for hit in web.hits}
    assert logins == {("a.test", "Basic YW5uOnMzY3JldA=="), ("b.test", None), ("c.test", None)}
    kept = run.err.encode() + b"".join(path.read_bytes() for path in (run.feed, *job.iterdir()))
    assert len(run.items) == 4
    assert not any(secret in kept for secret in (b"s3cret", b"YW5uOnMzY3JldA", b"linked@"))


@pytest.fixture
def self_signed(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=127.0.0.1"), datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem = serialization.Encoding.PEM
    (tmp_path / "server.pem").write_bytes(
        builder.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    return context


def test_when_every_seed_fails_the_crawl_says_why(serve, crawl, self_signed):
    secure = serve({"/": page("birds", 0)}, tls=self_signed)
    seeds = f"{secure.url},http://nowhere.test"
    run = crawl(code=1, seeds=seeds, **STAND_IN_DNS, **EVERYTHING)
    assert run.refused("certificate")
    assert run.refused("DNS")
    assert secure.hits == []

    web = serve({"/": Answer(status=403), "/robots.txt": "User-agent: *\nDisallow: /barred"})
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.2", 0))
        seeds = f"{web.url},{web.url}/barred,http://127.0.0.2:{unanswered.getsockname()[1]}"
        run = crawl(code=1, seeds=seeds, **EVERYTHING)
    assert all(map(run.refused, ["HTTP 403", "robots.txt", "connection refused"]))


def test_a_seed_without_a_scheme_falls_back_to_http(serve, crawl):
    web = serve({"/": page("birds", 0)})
    run = crawl(seeds=web.url.removeprefix("http://"), FOCUS_BUDGET=1, **EVERYTHING)
    assert [item["url"] for item in run.items] == [f"{web.url}/"]
