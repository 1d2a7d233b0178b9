"""A text as the terms that it is compared by: stems, with other forms of a word and of a number made one."""

import re
from functools import lru_cache

from summarizer.evidence.numbers import normalized, numbers_in
from summarizer.words import STOP_WORDS, split_words, stem

_MONTHS = "january february march april may june july august september october november december"
# Forms that a stemmer does not bring together, and the words that reports swap most freely.
_ALIKE = """increase rise rose risen grow grew grown growth climb;
decrease fall fell fallen decline drop reduce reduction;
begin began begun start; buy bought purchase acquire acquisition; sell sold sale; pay paid payment; spend spent;
find found; lose lost loss; win won winner; die died death dead; born birth; build built construct; lead led;
make made; take took taken; give gave given; write wrote written; hold held; become became; leave left; say said;
choose chose chosen; run ran; show shown; go went gone; meet met; teach taught; speak spoke; fail failure;
decide decision; child children; woman women; man men; marry marriage; staff employee worker; percent pct"""
_SAME_AS = {stem(word): stem(group.split()[0]) for group in _ALIKE.split(";") for word in group.split()}
_SAME_AS |= {month[:3]: stem(month) for month in _MONTHS.split()} | {"sept": "septemb"}
_ISO_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)")
_REFERENCE_MARK = re.compile(r"\[\d{1,3}(?:[,–-] ?\d{1,3})*\]")
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_NO_MEANING = STOP_WORDS | set("percent cent per not no didn doesn don isn wasn weren hasn".split())


def terms_of(text: str) -> list[str]:
    """In order, without the words that carry no meaning of their own."""
    text = _ISO_DATE.sub(
        lambda date: f"{_MONTHS.split()[int(date[2]) - 1]} {date[3]}, {date[1]} ", normalized(text)
    )
    text = _REFERENCE_MARK.sub(" ", text)
    # Japanese spells its grammar in hiragana.
    text = text if text.isascii() else _HIRAGANA.sub(" ", text)
    words, position = [], 0
    for number in numbers_in(text):
        if number.in_digits or text[number.start].isascii():
            words += [*split_words(text[position : number.start]), f"{number.values[0]:.12g}"]
            position = number.end
    return [_term(word) for word in words + split_words(text[position:]) if word not in _NO_MEANING]


@lru_cache(maxsize=100_000)
def _term(word: str) -> str:
    return _SAME_AS.get(root := stem(word), root)
