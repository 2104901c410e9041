"""Finds the day on which a page was published."""

import re
from datetime import date

from models.page.content.byline import PLACE_FEATURES, Byline
from models.page.content.candidates import Candidates
from models.page.dates import dates_in, iso_date
from models.page.parsing.characters import Kind
from models.page.parsing.layout import Layout
from models.page.parsing.metadata import strings

# The names of meta tags, the surest first.
_PUBLISHED = (
    re.compile(r"pub(?:lish|lication)?(?:ed)?[-_]?(?:date|time|at)$|datepublished|issued$"),
    re.compile(r"(?:^|[._])date$|created$"),
)
_MODIFIED = ["article:modified_time", "og:updated_time", "datemodified"]
_FEATURES = f"""
    {PLACE_FEATURES}
    modified url time text hinted nearest says_published says_updated says_joined short earliest
    many article forum
"""
_SAYS = re.compile(
    r"(?P<says_published>publi|posted|written|asked|created|veröffentlicht|发[布表]|опубликован)"
    r"|(?P<says_updated>updat|modif|edited|revis|review|aktuali|actuali|更新)"
    r"|(?P<says_joined>joined|regist|since|born|until|deadline|due)",
    re.IGNORECASE,
)
_URL_DATE = re.compile(r"/((?:19|20)\d\d[/-]\d\d[/-]\d\d)[/-].")
_NO_DATES = (None, "0001-01-01", "1970-01-01")  # generators state these for a page without one
_EARLY_IN_UTC = re.compile(r"T0[0-7]:(?!00:00)[\d:.]+(?:Z|\+00)")
_FIRST_WEB_PAGE = "1991"
_MAX_LINE = 200
_MAX_DATES = 8
_LEAST_LOGIT = -2.5


def published_of(layout: Layout, byline: Byline | None) -> str | None:
    """Return the ISO date of publication. Without a byline, only the metadata is read."""
    stated = stated_time(layout)
    day = iso_date(stated)
    if byline is None or (day and not _EARLY_IN_UTC.search(stated)):
        return day
    found = date_candidates(layout, byline)
    if not day:
        return found.best(_LEAST_LOGIT)
    eve = date.fromordinal(date.fromisoformat(day).toordinal() - 1).isoformat()
    return eve if eve in found.texts.values() else day  # the day where it was written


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
    return next((text for text in stated if iso_date(text) not in _NO_DATES), "")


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
            said = [*_SAYS.finditer(f"{lines.texts[line - 1][-20:]} {text[:at]}"[-35:])][-1:]
            is_prose = len(text) > _MAX_LINE / 2 and not (said or is_dated[line])
            if is_prose or day < _FIRST_WEB_PAGE:
                continue
            flags = dict.fromkeys([source, *(match.lastgroup or "" for match in said)], 1)
            place = byline.place_of(line)
            short = 20 / max(len(text), 20)
            found.add(
                day, nearest=not found.texts, hinted=is_dated[line], short=short, **flags, **place
            )
        if len(found.texts) >= _MAX_DATES:
            break
    modified = [text for thing in metadata.things for text in strings(thing.get("dateModified"))]
    for text in filter(None, [*modified[:1], *map(metadata.get, _MODIFIED)]):
        found.add(iso_date(text), modified=1)
    if in_url := _URL_DATE.search(metadata.url):
        found.add(iso_date(in_url[1]), url=1)
    for key, evidence in found.evidence.items():
        evidence.update(
            {byline.page_type: 1},
            earliest=key == min(found.texts),
            many=len(found.texts) / _MAX_DATES,
        )
    return found
