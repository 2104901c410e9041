"""Passwords in URLs, however they are typed."""

import pytest

from crawler.extras.search.clients import search_service
from crawler.inputs.urls import read_urls
from crawler.output.export.search_index import SearchIndex
from crawler.utils.secrets import is_login_header, proxies_for, without_logins
from models.errors import FocusError

UNESCAPED = [
    "wren/owl",
    "wren#owl",
    "wren?owl",
    "wren\\owl",
    "42/owl",
    "/owl",
    "42#owl",
    "x@wren/owl",
]


@pytest.mark.parametrize("user", ["ann", "ann.lee", "ann@b.test"])
@pytest.mark.parametrize(
    "password", [*UNESCAPED, "wren owl", "wren,owl.net", "wren[/owl", "a[wren]", "wren＃"]
)
@pytest.mark.parametrize("scheme", ["http://", ""])
def test_a_seed_with_an_unescaped_password_is_refused_unquoted(scheme, user, password, tmp_path):
    seed = f"{scheme}{user}:{password}@a.test/x"
    (tmp_path / "seeds.txt").write_text(seed)
    for source in (seed, str(tmp_path / "seeds.txt")):
        with pytest.raises(FocusError) as error:
            read_urls([source])
        assert "wren" not in str(error.value)
        assert "owl" not in str(error.value)


@pytest.mark.parametrize("password", UNESCAPED)
@pytest.mark.parametrize("read", [SearchIndex, lambda url: search_service(url, "agent", 0, True)])
def test_so_is_a_service(read, password):
    with pytest.raises(FocusError, match=r"ends in 'http://a.test/x' .* write those as %2F"):
        read(f"http://ann:{password}@a.test/x")


@pytest.mark.parametrize(
    "url",
    [
        "https://a.test/@ann",
        "https://a.test/wiki/User:ann@b.test",
        "https://a.test:8443/@ann.lee",
        "http://127.0.0.1:8000/to/ann@b.test",
        "http://web:8000/@ann",
    ],
)
def test_an_at_sign_in_a_path_is_no_login(url):
    assert read_urls([url]) == [(url, False, None)]
    assert without_logins(f"Fetched {url}.") == f"Fetched {url}."


@pytest.mark.parametrize("login", ["ann:wren", "ann:wren/owl", "ann:w@ren", "token", ":wren#"])
def test_messages_have_stars_for_a_login(login):
    assert without_logins(f"See ftp://{login}@a.test/x now") == "See ftp://***@a.test/x now"


@pytest.mark.parametrize(
    ("url", "has_secret", "is_direct"),
    [
        ("https://[::1]:9200/i", False, True),
        ("https://10.1.2.3/i", False, True),
        ("https://opensearch:9200/i", False, True),
        ("https://search.internal/i", False, True),
        ("http://search.example.org/i", True, True),
        ("http://search.example.org/i", False, False),
        ("https://search.example.org/i", True, False),
    ],
)
def test_a_proxy_serves_only_remote_services_whose_secret_it_cannot_read(
    url, has_secret, is_direct
):
    assert bool(proxies_for(url, has_secret=has_secret)) == is_direct


@pytest.mark.parametrize(
    ("name", "value", "is_login"),
    [
        ("X-Api-Key", "7", True),
        ("X-Client", "Bearer wren", True),
        ("X-Client", ["live_9f86d081884c7d65"], True),
        ("X-Tenant", b"123e4567-e89b-12d3-a456-426614174000", True),
        ("X-Requested-With", "XMLHttpRequest", False),
        ("X-Page", 3, False),
        ("Cache-Control", None, False),
        ("Content-Type", "multipart/form-data; boundary=9f86d081884c7d65", False),
        ("Proxy-Authorization", "Basic d3Jlbg==", False),
    ],
)
def test_a_login_header_is_known_by_its_name_or_its_value(name, value, is_login):
    assert is_login_header(name, value) == is_login
