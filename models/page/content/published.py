"""Finds the day on which a page was published."""

import re
from datetime import date

from models.page.content.byline import PLACE_FEATURES, Byline
from models.page.content.candidates import Candidates, letters
from models.page.dates import dates_in, iso_date
from models.page.parsing.characters import Kind
from models.page.parsing.layout import Layout
from models.page.schema import strings

# The names of meta tags, the surest first.
_PUBLISHED = (
    re.compile(r"pub(?:lish|lication)?(?:ed)?[-_]?(?:date|time|at)$|datepublished|issued$"),
    re.compile(r"(?:^|[._])date$|created$"),
)
_MODIFIED = ["article:modified_time", "og:updated_time", "datemodified"]
_FEATURES = f"""
    {PLACE_FEATURES}
    modified url time text hinted nearest says_published says_joined short earliest
    many article forum other
"""
_SAYS = re.compile(
    r"(?P<says_published>publi|posted|written|asked|created|veröffentlicht|发[布表]|опубликован)"
    r"|(?P<says_updated>updated|last update|update:|modifi|edited|revised|revision|reviewed|changed"
    r"|aktuali|geändert|actuali|mise? à jour|aggiorna|bijgewerkt|обновлен|更新)"
    r"|(?P<says_joined>joined|regist|since|born|until|deadline|due)",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"\d")
_URL_DATE = re.compile(r"/((?:19|20)\d\d[/-]\d\d[/-]\d\d)[/-].")
# Generators state time 0, in their own zone, or the year 1 for a page without a date.
_NO_DATE = re.compile(r"1969-12-31|1970-01-01|0\d{3}|9999|1899-12-3|1900-01-01")
_FIRST_WEB_PAGE = "1991"
_MAX_LINE = 200
_MAX_DATES = 8
_LEAST_LOGIT = -1.5
_LEAST_LOGIT_AGAINST_METADATA = 0.5


def published_of(layout: Layout, byline: Byline) -> str | None:
    """Return the ISO date of publication, which a date of change is not."""
    stated = iso_date(stated_time(layout))
    found = date_candidates(layout, byline)
    if not stated:
        return found.best(_LEAST_LOGIT)
    # Metadata has the day in UTC, and a move to a new system resets it. The byline keeps both.
    shown = found.best(_LEAST_LOGIT_AGAINST_METADATA)
    if not shown or letters(stated) in found.texts:
        return stated
    days_later = (date.fromisoformat(shown) - date.fromisoformat(stated)).days
    evidence = found.evidence[letters(shown)]
    return shown if days_later <= 1 or not evidence.get("modified") else stated


def stated_time(layout: Layout) -> str:
    """Return the time of publication in the page's JSON-LD, meta tags or microdata, or ""."""
    metadata, elements = layout.metadata, layout.elements
    things = sorted(metadata.things, key=lambda thing: "headline" not in thing)
    stated = [text for thing in things for text in strings(thing.get("datePublished"))]
    for pattern in _PUBLISHED:
        stated += map(metadata.get, filter(pattern.search, metadata.names))
    stated += [text for thing in things for text in strings(thing.get("dateCreated"))]
    for index in elements.find("time")[:_MAX_DATES]:
        attributes = elements.attributes[index]
        if "datePublished" in attributes.get("itemprop", "") or "pubdate" in attributes:
            stated.append(attributes.get("datetime") or elements.start_of(index, 8))
    return next((t for t in stated if (day := iso_date(t)) and not _NO_DATE.match(day)), "")


def date_candidates(layout: Layout, byline: Byline) -> Candidates:
    """Return the dates in the page's text and URL, with the evidence for each."""
    metadata, elements, lines = layout.metadata, layout.elements, layout.lines
    found = Candidates("published", _FEATURES)
    is_dated = lines.within(layout.hinted("date meta author") & (lines.lasts - lines.firsts < 6))
    times = {int(lines.firsts[index]): index for index in reversed(elements.find("time"))}
    may_be_date = (lines.kinds[:, Kind.DIGIT] >= 5) & (lines.sizes < _MAX_LINE)
    may_be_date[[line for line in times if line < len(lines.texts)]] = True
    for line in byline.nearest(may_be_date.nonzero()[0], 5 * _MAX_DATES):
        text = lines.texts[line][:_MAX_LINE]
        days = [(day, at, "text") for day, at in dates_in(text, metadata.locale)]
        if line in times and (
            day := iso_date(elements.attributes[times[line]].get("datetime", ""))
        ):
            days.append((day, days[0][1] if days else len(text), "time"))
        for day, at, source in days:
            said = _label(lines.texts[line - 1] if line else "", text[:at])
            is_prose = len(text) > _MAX_LINE / 2 and not (said or is_dated[line])
            if is_prose or said == "says_updated" or day < _FIRST_WEB_PAGE:
                continue
            if source == "time" and _is_time_of_change(layout, times[line]):
                continue
            flags = {source: 1, said: 1}
            place = byline.place_of(line)
            short = 20 / max(len(text), 20)
            found.add(
                day, nearest=not found.texts, hinted=is_dated[line], short=short, **flags, **place
            )
        if len(found.texts) >= _MAX_DATES:
            break
    if in_url := _URL_DATE.search(metadata.url):
        found.add(iso_date(in_url[1]), url=1)
    changes = [text for thing in metadata.things for text in strings(thing.get("dateModified"))]
    changed = set(map(iso_date, [*changes[:1], *map(metadata.get, _MODIFIED)]))
    for key, evidence in found.evidence.items():
        evidence.update(
            {byline.page_type: 1},
            modified=found.texts[key] in changed,
            earliest=key == min(found.texts),
            many=len(found.texts) / _MAX_DATES,
        )
    return found


def _label(line_above: str, before: str) -> str:
    """Return what the last words before a date say of it, as a group's name in `_SAYS`, or ""."""
    is_label_above = len(before) < 5 and len(line_above) < 25 and not _DIGIT.search(line_above)
    matches = list(_SAYS.finditer(f"{line_above * is_label_above} {before}"[-35:]))
    return (matches[-1].lastgroup or "") if matches else ""


def _is_time_of_change(layout: Layout, time: int) -> bool:
    own = layout.elements.attributes[time]
    return own.get("itemprop") == "dateModified" and "publi" not in own.get("class", "")
