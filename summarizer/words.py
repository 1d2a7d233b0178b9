"""Words as units of length and of meaning, in scripts with and without spaces."""

import re
import unicodedata
from functools import lru_cache
from threading import Lock

import chardet
import Stemmer

CJK = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
# Thai, Lao, Myanmar and Khmer leave out spaces too.
_UNSPACED = CJK + "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_WRAP_IN_CJK = re.compile(f"(?<=[{CJK}，。、；：])\n[ \t]*(?=[{CJK}])")
# Indic vowel signs are marks, which \w leaves out.
_WORD = re.compile(rf"[{_UNSPACED}]+|\d+(?:[.,]\d+)*|(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963\u0980-\u0dff])+")
_ASCII_WORD = re.compile(r"\d+(?:[.,]\d+)*|[a-z]+")
_ACCENT = re.compile("[\u0300-\u036f\u064b-\u0652]")

STOP_WORDS = frozenset(
    """a about after all also an and any are as at be because been before being between both but by can
    could did do does during each for from had has have he her here him his how i if in into is it its may
    me might more most my of on once one only or other our out over own s same she should so some such t
    than that the their them then there these they this those through to too under until up us very was
    we were what when where which while who whom whose why will with would you your""".split()
)

_ONLY_ENGLISH = {"the", "and", "that", "with", "were", "by", "from", "this", "has", "are", "their", "its"}

_stemmer, _stemmer_lock = Stemmer.Stemmer("english", 0), Lock()


def one_line(text: str) -> str:
    return " ".join((_WRAP_IN_CJK.sub("", text) if "\n" in text else text).split())


def count_words(text: str) -> int:
    """Two characters count as a word where a script has no spaces."""
    if text.isascii():
        return len(text.split())
    return len(_UNSPACED_RUN.sub(" ", text).split()) + sum(map(len, _UNSPACED_RUN.findall(text))) // 2


def split_words(text: str) -> list[str]:
    """Lower-case words without accents; overlapping character pairs where a script has no spaces."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", one_line(text))))
    words: list[str] = []
    for word in _WORD.findall(plain.casefold()):
        if _UNSPACED_RUN.match(word):
            words += (word[index : index + 2] for index in range(max(1, len(word) - 1)))
        else:
            words.append(word)
    return words


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    if word[0].isdigit():
        return word.replace(",", "")
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def language_of(text: str) -> str:
    """An ISO 639-1 code, judged from the middle of the text, away from covers and references."""
    start = max(0, len(text) // 2 - 1000)
    sample = text[start : start + 2000]
    words = sample.lower().split()
    if sum(word in _ONLY_ENGLISH for word in words) > len(words) / 12:  # Surer on short text, and quicker.
        return "en"
    return chardet.detect(sample.encode(errors="replace"))["language"] or "en"
