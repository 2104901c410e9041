"""Which certificates are trusted, and how long a header may be."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from benchmarks.support.pages import page
from benchmarks.support.web import Answer

PEM = serialization.Encoding.PEM


def certificate(folder, name, address):
    """Write `name`.pem, a self-signed certificate, and return a server's context with it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject, day = x509.Name.from_rfc4514_string(f"CN={name}"), timedelta(1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
    signed = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    (folder / f"{name}.pem").write_bytes(signed.public_bytes(PEM))
    (folder / f"{name}.key").write_bytes(
        key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / f"{name}.pem", folder / f"{name}.key")
    return context


def test_certifi_and_ssl_cert_file_are_both_trusted_and_nothing_else(serve, crawl, tmp_path):
    long_header = {"Content-Security-Policy": "img-src " + "a.test " * 10_000}
    webs = {}
    for number, name in enumerate(["mozilla", "company", "stranger", "misnamed"], 1):
        address = f"127.0.0.{number}"
        context = certificate(tmp_path, name, "127.0.0.9" if name == "misnamed" else address)
        pages = {"/": Answer(page("birds", name), headers=long_header)}
        webs[name] = serve(pages, address=address, tls=context)
    own = tmp_path / "own.pem"
    own.write_text("".join((tmp_path / f"{n}.pem").read_text() for n in ("company", "misnamed")))
    (tmp_path / "sitecustomize.py").write_text(
        f"import certifi\ncertifi.where = lambda: {str(tmp_path / 'mozilla.pem')!r}"
    )
    env = {"SSL_CERT_FILE": str(own), "SSL_CERT_DIR": str(tmp_path), "PYTHONPATH": str(tmp_path)}
    run = crawl(seeds=",".join(web.url for web in webs.values()), env=env)
    trusted = {f"{webs[name].url}/" for name in ("mozilla", "company")}
    assert {item["url"] for item in run.items} == trusted
    assert webs["stranger"].hits == webs["misnamed"].hits == []
