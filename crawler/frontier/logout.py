"""Recognises the links that would end the user's session."""

import re

_WORDS = (
    r"(?:log|sign)[-_ ]?(?:me[-_ ])?(?:out|off)|(?:end|close|destroy|kill)[-_ ]?(?:my )?session"
    r"|sessions?[-_/](?:end|close|destroy|kill|delete)|abmeld(?:en|ung)|ausloggen|uitloggen"
    r"|(?:se[-_ ])?d[ée]connecter|d[ée]connexion|(?:en)?cerrar[-_ ]ses(?:i[óo]n|s[ãa]o)|afmelden"
    r"|wyloguj(?: się)?|logga?[-_ ]u[td]|выйти|выход|退出登录|登出|ログアウト|로그아웃"
)
# A whole step of the path, or a parameter's name or value, also after a word such as "user_".
_URL = re.compile(
    rf"[/?&=;:](?:[a-z]{{1,10}}[-_.]?)?(?:{_WORDS})(?:[-_]?(?:all|user|action))?"
    r"(?:\.\w{1,6})?(?:[/?&=;]|$)",
    re.IGNORECASE,
)
_ANCHOR = re.compile(
    rf"\W*(?:{_WORDS}|salir|sair|esci|disconnetti|disconnect|退出|注销)"
    r"(?: (?:of|from) .*|[,:]? \S+|\W*[(\[].*)?\W*",  # as in "Log out ann"
    re.IGNORECASE,
)


def is_logout(url: str, anchor: str = "") -> bool:
    """Return whether a link logs out, to judge by its URL or its text."""
    return bool(_URL.search(url, url.index("//") + 2) or _ANCHOR.fullmatch(anchor))
