"""Reads a user's brief: what is wanted, what is excluded, and what is only said in passing.

The rules know English well, and the negations and conjunctions of a few other languages. Text that
no rule applies to is taken as wanted, whole, and so is text in double quotes.
"""

import re
from typing import NamedTuple

from models.errors import FocusError
from models.page.tokens import words

MAX_LENGTH = 5_000
_MAX_PHRASES = 40


def _any(alternatives: str) -> str:
    """Return a pattern for whole words. Commas separate them, and a hyphen is part of a word."""
    return rf"(?<![\w'-])(?:{'|'.join(alternatives.split(', '))})(?![\w'-])"


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_MEDIA = _any(
    "(?:web ?)?pages?, (?:web ?)?sites?, articles?, (?:blog )?posts?, blogs, texts?, documents?, "
    "entry, entries, material, content, information, info, resources, sources, stuff, things, "
    "pieces, results, corpus, coverage, write-?ups?, everything, anything, something, "
    "background, facts, data, reading, overviews?, details, "
    "what(?:ever)?(?: there is| you can(?: find)?), whatever, those, ones, "
    "seiten, artikel, alles, tout, páginas, artículos, todo"
)
_ABOUT = _any(
    "about, (?<!based )on, regarding, concerning, covering, discussing, describing, explaining, "
    "(?:related|relating|devoted|dedicated|pertaining|to do) (?:to|with), "
    "deal(?:s|ing)? with, über, sur, "
    "sobre"
)
_REQUEST = _any(
    "wants?, needs?, (?:would|'d) (?:like|love), [a-z]+'d (?:like|love), (?:looking|searching|"
    "hunting|look|search) for, interested in, cares? (?:about|for), curious about, "
    "(?:i'm|am|are|we're) (?:after|into), (?:focus|concentrate|focusing) on, stick to, "
    "(?:topic|subject|interest|focus|theme)s? (?:is|are), researching, studying, collecting, "
    "gathering, wanted(?=:), help (?:me|us) (?:to )?\\w+, "
    "suche, möchte, brauche, cherche, veux, busco, quiero"
)
_COMMAND = _any(
    "find, collect, gather, get, fetch, crawl, give, show, bring, grab, keep, include, pull, send, "
    "scrape, compile, save, cover, finde, sammle"
)
_NEGATION = _compile(
    _any(
        "not(?! only| just), (?:with )?nothing, none, never, neither, nor, "
        "[a-z]+n't, dont, without, minus, "
        "except(?: for)?, exclud(?:e|ing), ignoring, avoiding, skipping, (?<=thing )but, spare me, "
        "(?:leav(?:e|ing)|filter|keep) out, (?:other|rather) than, (?:apart|aside|away) from, "
        "instead of, as opposed to, (?:already )?have enough, already have, nicht, nichts, ohne, "
        "keine?[nrs]?, außer, sauf, pas, rien, excepto, nada, без, кроме"
    )
    # Elsewhere in a clause these are ordinary words, and "no" is Portuguese for "in the".
    + rf"|(?:^|,|{_any('and, with, have, want, need, please')}) ?"
    + _any("no, skip, ignore, avoid, omit")
    + r"|(?<=\s)-(?=[^\W\d])"
)
_LATE_NEGATION = _compile(
    r"\s(?:(?:is|are|do|does|should|must|can)(?: not|n't| be (?:left out|skipped|ignored|excluded))"
    r"|(?:is|are) (?:irrelevant|unwanted|excluded|useless|off.topic|out\b|of no)"
    r"|(?:i|we) (?:do not|don't|can do without)(?: want| need| care \w+)?$|excluded$)"
    rf"(?!(?: be| \w+)?(?: {_MEDIA})? {_ABOUT}| {_COMMAND})"
)
_LEFT_OUT = _compile(
    r"\b(?:keep|leave) ((?:[\w-]+,? ){1,8}?)(?:out(?: of it)?|aside)(?=\W*$|[.,;])"
)
_SENTENCE_END = _compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bSt)[.!?;]+(?:\s+|$)|[。；\n()]|\s[-–—]+\s|—")
_TURN = _compile(
    rf"(?:(?<!thing)\s|,\s?){_any('but, however, though, aber, sondern, mais, pero')}"
    rf"|(?:,|\sand|\sso)\s(?={_any('i, we, just, only, please')}|i'|we'|{_COMMAND} )"
    r"|\sand\s(?=(?:do|does|should|must|am|are)(?: not|n't))|\s(?:as long as|provided that)\s"
)
_PERSONAL = _compile(
    _any("^i, ^we, ^it, i'[a-z]+, we'[a-z]+, i (?:am|have), my, our, me, you, ich, je, ^as an?")
    + rf"|\b(?:i|we) (?:\w+ )?{_REQUEST}|^(?:the|our) (?:goal|aim|plan|idea|project) is|"
    + _any("^(?:this|that|these|they|there)(?:'s| is| are| will), ^it's, ^hi, ^hello, ^thanks?")
)
_FILLER = _any(
    "please, kindly, just, only, also, mainly, mostly, really, all, any, some, every, each, one, "
    "the, an?(?= ), me, (?-i:us), and, or, but, so, of, for, is, are, in, "
    "to (?:see|read(?: up)?|know|"
    "learn|have|understand|find(?: out)?|collect|gather|get|build|crawl), "
    "more, lots?, as (?:many|much), good, (?:can|could) you, "
    "especially, particularly, including, like, such as, e\\.g\\.?, plus, kinds?, sorts?, "
    "is about, (?:keen|focus) on, bother with, interest in, use for, (?-i:after), from, with, "
    "(?:(?:it|they|crawl(?:er)?|corpus|data ?set|pages|articles|results) )?"
    "(?:should|must)(?: be)?, be, "
    "what is known, (?:topic|subject|keyword)s?:, general, other, "
    "nur, die, der, das, les, des, de, los, las"
)
_LEAD_IN = _compile(rf"^(?:[\s,:\"“”*•-]+|{_FILLER})+")
_COLLECTION = _any(
    "list, data ?set, corpus, collection, (?:data|knowledge )base, archive, library, catalog(?:ue)?"
)
_MEDIUM = _compile(
    rf"^(?:(?:(?!and |or )[\w-]+ ){{0,4}}?{_MEDIA}(?: (?:you can find|there is|available|at all))?"
    rf"(?: (?:that|which|where)(?: is| are| has| have| people)?"
    rf"(?: {_ABOUT}| \w+(?: {_ABOUT}| with)?)"
    rf"| {_ABOUT}| for (?:each|every)| per| for (?:an?|my|our) [\w ]+? {_ABOUT}|:)"
    rf"|{_ABOUT}|(?:(?!,| and | or ).)*? about(?= ))"
    r"|^(?:accounts|explanations|descriptions) of"
    rf"|^(?:[\w'-]+ ){{0,5}}?{_COLLECTION} (?:of|{_ABOUT})"
)
_PURPOSE = _compile(
    r"\s(?:for (?:my|our|me|us|a|an)|so that|so i|because|since"
    r"|as possible|in order to|that (?:i|we)"
    r"|to (?:train|build|feed|use|help|write|make|put|teach)|(?:which|who) (?:i|we)|please|thanks"
    r"|thank you|at all|either|in general|of (?:any|all|every) (?:kind|sort)s?|as well(?! as)|too"
    r"|(?:would|will) (?:be|do|help)|(?:is|are) (?:fine|welcome|ok|okay|wanted)|themselves|itself"
    r"|(?:that|this) (?:sort|kind) of thing|this (?:term|year|semester|week|month)|really"
    r"|etc|and so on|and the like|bitte|if you|if possible|only$)\b.*"
)
_SEPARATOR = _compile(
    r"[,:|、，]|\s[&/+]\s|\s(?:and|or|nor|as well as|such as|including|especially|und|oder|et|ou|"
    r"och|и|или)\s|(?<=\w{4}s)\s[yoe]\s(?=\w{4})"
)
_DEPENDENT = re.compile(_any("they, them, it, those, these, else, others"))
_POSSESSIVE = _compile("^(?:their|its|his|her|ihre[nrs]?|deren|leurs?) ")
_SELF_DESCRIPTION = _compile(r"^(?:(?:hi|hello|thanks?)\b.*|.*?\b(?:of|an?) |\S+ (?:am |are )?\S+)")
_AUXILIARY = _any("i, we, i'm, we're, it, am, do, does, are, is, should, must, je, ich")
_WORK = _compile(r"work\w* on")
_QUOTED = re.compile(r'["“„]([^"“”„]+)["”“]')
_BARE_MEDIUM = _compile(rf"(?:^|\s){_MEDIA}$")


class Brief(NamedTuple):
    wanted: tuple[str, ...] = ()
    """Phrases that each name one thing. A page needs to be about just one of them."""
    excluded: tuple[str, ...] = ()


def read_brief(topic: str, exclude: str = "") -> Brief:
    """Return the phrases of a brief, and of a separate statement of what is not wanted.

    >>> read_brief("I need articles on owls and herons for my class, but nothing about zoos.")
    Brief(wanted=('owls', 'herons'), excluded=('zoos',))

    Raises:
        FocusError: If a text is too long, or has no words.
    """
    for name, text in (("topic", topic), ("exclusion", exclude)):
        if len(text) > MAX_LENGTH:
            raise FocusError(f"The {name} is over {MAX_LENGTH:,} characters long.")
        if text.strip() and not words(text):
            raise FocusError(f"The {name} {text!r} has no words.")
    wanted, excluded = _read(topic)
    if not wanted and not excluded and topic.strip():
        wanted = [" ".join(topic.split())]
    excluded += [phrase for phrases in _read(exclude) for phrase in phrases]
    return Brief(*(tuple(dict.fromkeys(found))[:_MAX_PHRASES] for found in (wanted, excluded)))


def _read(text: str) -> tuple[list[str], list[str]]:
    wanted: list[str] = []
    excluded, background = [], []
    text = re.sub(r"[^\S\n]+", " ", text.replace("’", "'"))
    text = _QUOTED.sub(lambda quoted: "_" + re.sub(r"[\s,.:;!?]+", "_", quoted[1]), text)
    for sentence in _SENTENCE_END.split(_LEFT_OUT.sub(r"leave out \1", text)):
        for clause in _TURN.split(sentence):
            positive, negative = _split_at_negation(clause.strip())
            excluded += _phrases(_object_of(negative))
            if not _PERSONAL.search(positive) or _is_request(positive):
                asked = _object_of(positive)
                # "... about composers, and want their biographies" points back to the subject.
                if _POSSESSIVE.match(asked):
                    before = re.split(
                        r"(?i)\s(?:and|so|who)\s(?!.*\sand\s)", positive.removesuffix(asked)
                    )
                    subject = _subject_of(before[0]) if len(before) > 1 else []
                    asked = "" if subject or wanted else asked
                    wanted += subject
                wanted += _phrases(asked)
            elif re.search(_ABOUT, _WORK.sub("", positive), re.I):
                wanted += _subject_of(positive)
            else:
                background += _phrases(_SELF_DESCRIPTION.sub("", positive))
    return wanted or background, excluded


def _subject_of(clause: str) -> list[str]:
    """Return the phrases that follow a word such as "about"."""
    about = re.search(_ABOUT, _WORK.sub("", clause), re.I)
    return _phrases(about.string[about.end() :]) if about else []


def _split_at_negation(clause: str) -> tuple[str, str]:
    """Return the part of a clause that is affirmed, and the part that is denied."""
    late = _LATE_NEGATION.search(clause)
    if (
        late
        and not _PERSONAL.search(clause[: late.start()])
        and not _is_request(clause[: late.start()])
    ):
        return "", clause[: late.start()]
    for cue in _NEGATION.finditer(clause):
        before, after = clause[: cue.start()], clause[cue.end() :]
        # In "Doctors Without Borders" the word is part of a name.
        if not (before and cue[0].istitle()):
            if re.search(rf"(?i){_AUXILIARY}\s*$", before):
                before = before.rpartition(",")[0]
            return before, _NEGATION.sub(",", after)
    return clause, ""


def _is_request(clause: str) -> bool:
    return bool(re.search(_REQUEST, clause, re.I) or re.match(_COMMAND, _trim(clause), re.I))


def _object_of(clause: str) -> str:
    """Return what follows the words of asking, such as "I want" or "please collect"."""
    clause = _trim(clause)
    request = re.search(_REQUEST, clause, re.I)
    if request and (not request.start() or _PERSONAL.search(clause[: request.end()])):
        clause = _trim(clause[request.end() :])
    return re.sub(rf"(?i)^{_COMMAND} ", "", clause)


def _phrases(text: str) -> list[str]:
    found: list[str] = []
    for part in _SEPARATOR.split(_PURPOSE.sub("", f" {_MEDIUM.sub('', _trim(text))}")):
        phrase = _trim(_MEDIUM.sub("", _trim(part)))
        # "... and how they are treated" or "... and their history" adds no subject of its own.
        if not (_DEPENDENT.search(phrase) or (found and _POSSESSIVE.match(phrase))):
            phrase = re.sub(r"(?i)^(?:their|its|his|her|anything|everything) ", "", phrase)
            phrase = phrase.replace("_", " ").strip()
            found += [phrase] if words(_BARE_MEDIUM.sub("", phrase)) else []
    return found


def _trim(text: str) -> str:
    return _LEAD_IN.sub("", text).strip(' ,:."“”')
