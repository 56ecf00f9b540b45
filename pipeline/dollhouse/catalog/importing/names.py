"""What a name says about a piece or a room, by the words in `names.toml`."""

import itertools
import re
import tomllib
import unicodedata
from functools import cache
from typing import NamedTuple

from dollhouse.io.files import SHIPPED

DECOR, SHELL = "decor", "shell"

_Phrase = frozenset[str]


class Meaning(NamedTuple):
    """The categories, `DECOR` or `SHELL` that a name's words allow, and those that its last known word does."""

    allowed: frozenset[str] = frozenset()
    head: frozenset[str] = frozenset()

    @property
    def categories(self) -> frozenset[str]:
        return self.allowed - {DECOR, SHELL}


def words_of(name: str) -> list[str]:
    """Lower-case words without accents or a plural's "s", up to any "with" or "for"."""
    plain = "".join(letter for letter in unicodedata.normalize("NFD", name) if not unicodedata.combining(letter))
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", plain)]
    kept = itertools.takewhile(lambda word: word not in ("with", "for", "on"), words[1:])
    return [word.removesuffix("s") for word in (*words[:1], *kept)]


@cache
def _phrases(table: str) -> dict[_Phrase, frozenset[str]]:
    lists = tomllib.loads((SHIPPED / "names.toml").read_text(encoding="utf-8"))[table]
    return {frozenset(words_of(text)): frozenset(key.split()) for key, row in lists.items() for text in row.split(",")}


@cache
def meaning_of(name: str, table: str = "pieces") -> Meaning:
    words, phrases = words_of(name), _phrases(table)
    for i in range(len(words) - 2, -1, -1):
        if frozenset([joined := words[i] + "".join(words[i + 1 : i + 2])]) in phrases:  # ArmChair, night stand
            words[i : i + 2] = [joined]
    found = [phrase for phrase in phrases if phrase.issubset(words)]
    found = [phrase for phrase in found if not any(phrase < other for other in found)]
    if not found:
        return Meaning()
    last = max(found, key=lambda phrase: max(map(words.index, phrase)))
    return Meaning(frozenset().union(*(phrases[phrase] for phrase in found)), phrases[last])
