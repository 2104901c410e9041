"""Tells listings, articles, forum threads, products and error pages apart.

The weights come from `python -m benchmarks.page_types`. They were fitted to statistics of
WCXB (Murrough Foley, CC BY 4.0) and of the benchmarks' stored webs.
"""

import re

import numpy as np

from models.page.content.network import logits
from models.page.content.type_features import own_prose_in, teasers_in
from models.page.parsing.elements import Booleans
from models.page.parsing.layout import Layout

PREDICTED_TYPES = ("article", "forum", "listing", "other", "product")
LISTING = PREDICTED_TYPES.index("listing")
LEAST_LISTING = 0.7

_ERRORS = (
    r"(?:error|erreur|fehler|erro|errore|http)? ?40[134](?: error| page| forbidden)?"
    r"|(?:(?:the|this|that|requested) )*(?:page|file|article|post|product|content|nothing)?"
    r" ?(?:you (?:requested|(?:are|were|re) looking for) )?(?:was |is )?"
    r"(?:(?:not|(?:can ?not|can t|could not|couldn t) be) found|(?:does not|doesn t) exist"
    r"|no longer (?:available|exists))|nothing (?:was )?found|page (?:unavailable|missing)"
    r"|we (?:can t|cannot|couldn t|could not) find (?:the|this|that) page.*"
    r"|access denied|just a moment|attention required|401 unauthorized"
    r"|(?:(?:http )?(?:429|50[0234]) )?(?:too many requests|internal server error|bad gateway"
    r"|service (?:temporarily )?unavailable|gateway time ?out)"
    r"|error establishing a database connection|(?:site )?(?:down for|under) maintenance"
    r"|(?:seite )?(?:wurde )?nicht gefunden|page (?:introuvable|non trouvée)"
    r"|página (?:no|não) encontrada|pagina (?:non trovata|niet gevonden)|sayfa bulunamadı"
    r"|nie znaleziono strony|страница не найдена|页面(?:不存在|未找到)|找不到页面"
    r"|(?:お探しの)?ページ[がは]見つかりません(?:でした)?|페이지를 찾을 수 없습니다"
)
_ERROR_HEADING = re.compile(rf"(?:(?:oops|whoops|sorry|error|404) )*(?:{_ERRORS})")
_ASKS = r"(?:please )?(?:(?:log|sign) ?in|subscribe|register)(?: or \w+(?: in| up)?| now| here)?"
_READ_ON = re.compile(rf"{_ASKS} to (?:keep|continue) reading\b")
# A whole page may say these too, of an attachment or of its comments.
_GATE = re.compile(
    rf"{_ASKS} to (?:continue$|(?:read|view|see|access) (?:this|the) )"
    r"|(?:sorry )?your session has (?:expired|timed out)"
    r"|this (?:article|content|page|post|story) is (?:only )?(?:available |reserved |restricted )?"
    r"(?:only |exclusively )?(?:for|to) (?:\w+ ){0,2}(?:members|subscribers)"
    r"|(?:ihre|deine) sitzung ist abgelaufen|votre session a expiré"
    r"|[st]u sesión ha (?:expirado|caducado)"
)
_PARAGRAPH, _GATE_LENGTH = 80, 200  # characters
_GATE_REACH = 5  # lines
_TITLE_PARTS = re.compile(r" [-|–—·•»]+ ")
_ERROR_PROSE = 600
_TEASER_PROSE = 1_000
_LOGIN_PROSE = 300
_SHELL_TEXT = 100
_FRAME_TEXT = 2_000
_PLACEHOLDER = 30  # such as "Loading…"
_MOUNT_POINT = re.compile(r"(?:^|[-_])(?:root|app|next|nuxt|gatsby|svelte)$|^react|^app[-_]", re.I)


def type_probabilities(features: np.ndarray) -> np.ndarray:
    """Return the probability of each of `PREDICTED_TYPES`, given a page's `type_features`."""
    scores = logits("page_type", features)
    scores[LISTING] += listing_bias(features)
    odds: np.ndarray = np.exp(scores - scores.max())
    odds /= odds.sum()
    return odds


def listing_bias(features: np.ndarray) -> float:
    """Return the log-odds of a listing that a page's make-up adds, whatever its URL and classes.

    A page that is mostly prose of its own is none. One of teasers alone most likely is.
    """
    (prose, prose_share), (teasers, teaser_share) = own_prose_in(features), teasers_in(features)
    if prose >= 600 and prose_share >= 0.75:
        return -np.inf
    return 3.0 if teasers >= 4 and teaser_share > 0.6 and prose < 300 else 0.0


def likeliest_type(probabilities: np.ndarray) -> str:
    """Return the likeliest type. A listing is not exported, so it must be beyond much doubt."""
    if probabilities[LISTING] > LEAST_LISTING:
        return "listing"
    return PREDICTED_TYPES[
        int(np.where(np.arange(len(probabilities)) == LISTING, 0, probabilities).argmax())
    ]


def is_error(layout: Layout) -> bool:
    """Return whether a page only says that it is missing or unavailable, or asks for a login."""
    elements, lines, is_content = layout.elements, layout.lines, ~layout.in_template
    prose = layout.prose[is_content].sum()
    if prose <= _TEASER_PROSE and _ends_at_a_gate(layout):
        return True
    if prose > _ERROR_PROSE:
        return False
    openings = [*lines.firsts[layout.headlines[:2]], *is_content.nonzero()[0][:1]]
    headings = _TITLE_PARTS.split(layout.metadata.title) + [lines.texts[at] for at in openings]
    if any(_ERROR_HEADING.fullmatch(_words(heading[:120])) for heading in headings):
        return True
    return prose <= _LOGIN_PROSE and _asks_for_password(layout, elements.find("input"))


def is_shell(layout: Layout) -> bool:
    """Return whether a page has next to no content, and scripts that should bring it."""
    if not layout.metadata.has_scripts or layout.prose[~layout.in_template].sum() > _FRAME_TEXT:
        return False
    elements, lines = layout.elements, layout.lines
    is_frame = layout.hinted("menu header footer consent skip") & ~elements.has_tag("html body")
    is_frame &= ~elements.within(elements.has_tag("main article"))
    is_frame &= lines.stops - lines.starts < _FRAME_TEXT
    is_content = ~lines.within(is_frame)
    if lines.sizes[is_content].sum() > 3 * _SHELL_TEXT:
        return False
    texts = [text for text, kept in zip(lines.texts, is_content.tolist(), strict=True) if kept]
    said = sum(len(text) for text in texts if "javascript" not in text.lower())
    names = [
        own.get("id", tag) for tag, own in zip(elements.tags, elements.attributes, strict=True)
    ]
    mounted = (lines.stops - lines.starts)[[bool(_MOUNT_POINT.search(name)) for name in names]]
    if said <= _SHELL_TEXT and (mounted <= _PLACEHOLDER).any():
        return True
    notices = [*texts, *map(elements.start_of, elements.find("noscript"))]
    if said <= _PLACEHOLDER and any("javascript" in notice.lower() for notice in notices):
        return True
    return len(layout.anchors.urls) < 3 and int(lines.edges[-1]) <= _PLACEHOLDER


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _ends_at_a_gate(layout: Layout) -> bool:
    """Return whether a line at the end of the content's prose asks for a login to read on."""
    texts, prose = layout.lines.texts, layout.prose * ~layout.in_template
    last = int(max(np.flatnonzero(prose >= min(prose.max(initial=0), _PARAGRAPH)), default=0))
    near = range(max(last - 1, 0), min(last + _GATE_REACH, len(texts)))
    is_cut_off = any(texts[at].rstrip("] ").endswith(("…", "...")) for at in near[:2])
    patterns = [_READ_ON, _GATE] if is_cut_off or prose.sum() <= _GATE_LENGTH else [_READ_ON]
    gates = [
        at
        for at in near
        if len(texts[at]) < _GATE_LENGTH
        for sentence in texts[at].split(". ")
        if any(pattern.match(_words(sentence)) for pattern in patterns)
    ]
    return bool(gates) and not layout.lines.within(_is_aside(layout))[gates].all()


def _is_aside(layout: Layout) -> Booleans:
    is_hinted = layout.hinted("menu header footer sidebar popup overlay hidden unseen widget")
    return is_hinted & (layout.shares < 0.7)


def _asks_for_password(layout: Layout, inputs: list[int]) -> bool:
    """Return whether the page has a password field that is no part of its template."""
    elements = layout.elements
    fields = [at for at in inputs if elements.attributes[at].get("type", "").lower() == "password"]
    if not fields:
        return False
    return not elements.nearest(_is_aside(layout))[fields].all()
