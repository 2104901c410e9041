"""Recognises the links that would end the user's session."""

import re

_WORDS = (
    r"(?:log|sign)[-_ ]?(?:me[-_ ])?(?:out|off)|end[-_ ]?session|abmelden|ausloggen|uitloggen"
    r"|(?:se[-_ ])?d[ée]connect?(?:er|xion)|d[ée]connexion|cerrar[-_ ]sesi[óo]n|wyloguj(?: się)?"
    r"|logga[-_ ]ut|выйти|выход|退出登录|登出|ログアウト|로그아웃"
)
# A whole step of the path, or a parameter's name or value, also after a word such as "user_".
_URL = re.compile(
    rf"[/?&=;:](?:[a-z]{{1,10}}[-_.]?)?(?:{_WORDS})(?:[-_]?(?:all|user|action))?"
    r"(?:\.\w{1,6})?(?:[/?&=;]|$)",
    re.IGNORECASE,
)
_ANCHOR = re.compile(
    rf"\W*(?:{_WORDS}|salir|sair|esci|disconnect)"
    r"(?: (?:of|from) .*| now| everywhere|\W*[(\[].*)?\W*",
    re.IGNORECASE,
)


def is_logout(url: str, anchor: str = "") -> bool:
    """Return whether a link logs out, to judge by its URL or its text."""
    return bool(_URL.search(url, url.index("//") + 2) or _ANCHOR.fullmatch(anchor))
