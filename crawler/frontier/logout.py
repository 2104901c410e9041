"""Recognises the links that would end the user's session."""

import re
from urllib.parse import unquote

LOGS_OUT = "a link that logs out"

# These seldom mean anything else, and so count before a name too.
_COMMANDS = (
    r"(?:log|sign) ?(?:me )?out|log ?off|(?:end|close|destroy|kill) ?(?:my )?session"
    r"|ausloggen|abmelden|uitloggen|afmelden|log(?:ga?)? u[td]"
    r"|(?:[ms]e )?d[ée]connecter|d[ée]connexion"
    r"|(?:cerrar|encerrar|terminar|finalizar) (?:la |a )?ses(?:i[óo]n|s[ãa]o)|disconnetti(?:ti)?"
    r"|wyloguj|odhl[áa]si[tť]|kijelentkez[ée]s|kirjaudu ulos|deconectare|oturumu kapat"
    r"|[çc][ıi]k[ıi][şs] yap|[đd][ăa]ng xu[ấa]t|αποσύνδεση|تسجيل (?:ال)?خروج|התנתק(?:ות)?"
    r"|в[ыи]йти|выход из (?:аккаунт|систем|профил|уч[её]тн)\w+"
    r"|退出登[录錄]|安全退出|登出|ログアウト|サインアウト|로그아웃|ออกจากระบบ|लॉग आउट"
)
# These also start ordinary titles, and so count only by themselves.
_WORDS = (
    r"sign ?off|sessions? (?:end|close|destroy|kill|delete)|abmeldung|salir"
    r"|sair|desconectar(?:se)?|esci|keluar|[çc][ıi]k[ıi][şs]|выход|вихід|退出|注销"
)
_BEFORE = r"do|users?|account|member|customer|admin|auth|sso|saml|cas|app|site|wp|force|global"
_AFTER = r"all|user|action|confirm(?:ation)?|redirect|now|page|handler|servlet|request|process"
# One step of a path, or a parameter's name or value. With any other word, it is a title's slug.
_STEP = re.compile(
    rf"(?:(?:(?:{_BEFORE}) ?)*(?:{_COMMANDS}|signoff)"
    rf"|(?:[a-z]{{1,10}} ?)?(?:logout|logoff|signout))"
    rf"(?: ?(?:{_AFTER}))*|{_WORDS}|saml2? slo",
    re.IGNORECASE,
)
_LONGEST_STEP = 40
_STEP_ENDS = re.compile(r"[?&=;:.]|/(?!(?:end|close|destroy|kill|delete|slo)\b)")
_IDENTIFIER = re.compile(r"[a-z_]+_(?:log|sign)out|[a-z]+(?:Log|Sign)[Oo]ut")
_JOINS = "of|from|and|as|из|з|із|de|du|von"
_ANCHOR = re.compile(
    rf"\W*(?:[a-z]+(?:_[a-z]+)+ ?)?"  # the name of an icon in a font
    rf"(?:(?:{_COMMANDS}|sign off)(?: (?:{_JOINS}) .*|[,:]? \S+)?"  # as in "Log out ann"
    rf"|{_WORDS}|disconnect|exit_to_app|power_settings_new)"
    r"(?:\W*[(\[].*)?\W*",
    re.IGNORECASE | re.DOTALL,
)
_HYPHENATED = re.compile(r"\b(log|sign(?=-out))-(?=o(?:ut|ff)\b)", re.IGNORECASE)


def is_logout(url: str, anchor: str = "") -> bool:
    """Return whether a link logs out, to judge by its URL or its text."""
    steps = _STEP_ENDS.split(unquote(url).split("/", 3)[-1])
    steps = [step for step in steps if 1 < len(step) < _LONGEST_STEP]
    if any(_STEP.fullmatch(re.sub("[-_+/]", " ", s)) or _IDENTIFIER.fullmatch(s) for s in steps):
        return True
    return bool(_ANCHOR.fullmatch(_HYPHENATED.sub(r"\1 ", anchor)))
