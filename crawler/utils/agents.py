"""Finds the name by which sites address this crawler, and the robots.txt rules under that name."""

import re

from scrapy.settings import BaseSettings

_TOKEN = re.compile(r"[\w.-]+|\*", re.ASCII)
_COMPATIBLE = re.compile(r"compatible; *([\w.-]+)", re.ASCII)
_COMMENT = re.compile(r"\([^)]*\)")
_BROWSER_WORDS = {"mozilla", "applewebkit", "gecko", "chrome", "firefox", "safari", "version"}
_BROWSER_WORDS |= {"mobile", "edg"}
# Protego forgives these spellings and a missing colon, and so must whatever prepares its input.
_LINE = re.compile(
    r"\s*(?:(?P<agent>user[- ]?agent)|(?P<rule>allow|dis+al+[oa]w|diasllow)|crawl[- ]delay"
    r"|content-usage|content-signal)"
    r"(?:\s*:|\s)(?P<value>[^#]*)",
    re.IGNORECASE,
)


def product_token(settings: BaseSettings) -> str:
    """Return this crawler's name in lower case: `mybot` for `Mozilla/5.0 (compatible; MyBot/1)`."""
    agent = (settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or "").lower()
    products = [_TOKEN.match(word) for word in _COMMENT.sub(" ", agent).split()]
    names = [product[0] for product in products if product]
    candidates = [*names[:1], *_COMPATIBLE.findall(agent), *names[1:]]
    own = [name for name in candidates if name not in _BROWSER_WORDS]
    return next(iter(own or candidates), "")


def rules_for(robots_txt: str, token: str) -> str:
    """Return the rules that bind `token`, as a robots.txt with one group for all agents.

    Groups are chosen by RFC 9309: whole product tokens match, groups for one token are merged, and
    only an Allow or Disallow line ends a list of agents. Protego differs on the first and last.
    """
    found: dict[str, list[str]] = {}
    group: set[str] = set()
    adjacent: set[str] = set()  # a line that the RFC lacks is for the agents just above it
    has_rules = has_lines = False
    for line in re.split(r"[\r\n]+", robots_txt):
        if not (match := _LINE.match(line)):
            continue
        if match["agent"]:
            named = [_TOKEN.match(name.strip()) for name in match["value"].lower().split(",")]
            agents = {name[0] for name in named if name} & {token, "*"}
            group = agents if has_rules else group | agents
            adjacent = agents if has_lines else adjacent | agents
            has_rules = has_lines = False
            for agent in agents:
                found.setdefault(agent, [])
        else:
            has_rules, has_lines = has_rules or bool(match["rule"]), True
            for agent in group if match["rule"] else adjacent:
                found[agent].append(match[0])
    lines = found.get(token, found.get("*"))
    return "\n".join(["User-agent: *", *lines]) if lines else ""
