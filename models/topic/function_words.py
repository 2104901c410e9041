"""Words that say little about a topic."""

from models.page.tokens import is_unspaced, unaccented

_LISTS = {
    "de": "aber als am an auch auf aus bei das dass dem den der des die ein eine einem einen einer"
    " er es für hat im in ist mit nach nicht oder sich sie sind über um und vom von war werden"
    " wie wird wurde zu zum zur",
    "en": "a about after all also an and any are as at be been but by can could do does either"
    " for from had has have how if in into is it its may more most no not of on only or other s"
    " some such than that the their them then there these they this those to was were what when"
    " where which while who will with would",
    "es": "a al como con de del el en es esta este la las lo los más no o para pero por que se"
    " sobre su sus un una y",
    "fr": "à au aux avec ce cette d dans de des du elle en est et il l la le les ne ou par pas"
    " plus pour qu que qui s sa se ses son sont sur un une",
    "it": "a al alla che come con da dal dei del della delle di e gli i il in l la le lo nel"
    " nella non o per più si sono su sul un una",
    "nl": "aan als bij dat de die door een en er het in is met naar niet of om ook op over te uit"
    " van voor was zijn",
    "pl": "a ale dla do i jak jest lub na nie o od oraz po przez się to w z za że",
    "pt": "a ao as com como da das de do dos e em mais na não no o os ou para por que se sobre"
    " um uma",
    "ru": "а без был в для до и из или к как на не но о об от по при с у что это",
    "sv": "att av de den det eller en ett för har i inte med och om på som till var är",
}
_WORDS = {language: frozenset(unaccented(text).split()) for language, text in _LISTS.items()}


def is_function_word(word: str, language: str) -> bool:
    """Return whether the word is a function word. Without a list, its length decides."""
    if language in _WORDS:
        return unaccented(word) in _WORDS[language]
    return word in _WORDS["en"] or (len(word) < 3 and not is_unspaced(word))


def is_foreign_function_word(word: str) -> bool:
    """Return whether the word is a function word of some language, but not of English."""
    return word not in _WORDS["en"] and any(word in known for known in _WORDS.values())
