"""The numbers in a text, by value: $4.2 million is 4,200,000, and twelve percent is 12%."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_WORDS = {
    **{word: n for n, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
    **{word: n for n, word in enumerate(_ORDINALS.split(), 1)},
    "dozen": 12,
}
_SCALES = {
    word: scale
    for scale, words in {
        1e2: "hundred 百",
        1e3: "thousand k tausend mille 千",
        1e4: "万 萬",
        1e5: "lakh",
        1e6: "million millions m mn mio millionen millones milioni milhões млн 百万",
        1e7: "crore 千万",
        1e8: "亿 億",
        1e9: "billion billions bn b mrd milliarde milliarden milliard milliards млрд",
        1e12: "trillion tn 兆 万亿",
    }.items()
    for word in words.split()
}
_CJK_DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
_CJK_UNITS = {"十": 10, "百": 100, "千": 1000}

_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_SCALE = "|".join(sorted(_SCALES, key=len, reverse=True))
_NUMBER = re.compile(
    # The look ahead passes quickly over what cannot start a number.
    r"(?=[\d.〇-\u9fff]|\b[adefnostz])(?:"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3}){1,8}(?![.,]?\d)|\d{1,24}(?:[.,]\d{1,24}){0,8}|(?<![\w.)\]])\.\d{1,24})"
    rf"|\b(?P<words>(?:{_WORD})(?:[ -]+(?:hundred(?: and)?|{_WORD})){{0,4}}|a(?= (?:hundred|thousand|[mb]illion)))\b"
    rf"|(?!(?<=\d)[百千])(?P<cjk>[〇零一二两三四五六七八九十][〇零一二两三四五六七八九十百千]{{0,12}}))"
    rf"(?: ?(?P<scale>{_SCALE})(?![a-z]))?"
)
_HEDGE = re.compile(
    r"(?:about|around|roughly|approximately|nearly|almost|some|over|under|than|least|~|etwa|rund|environ|约|約|近|超过)\W*$"
)
_RANGE = re.compile(r" ?(?:-|–|to|and) ?\D?")


class Number(NamedTuple):
    start: int
    end: int
    # More than one where it can be read in several ways, as 1.234 can. The first is the likeliest.
    values: tuple[float, ...]
    # How far off a figure may be that was rounded to this one.
    slack: float
    # The figures as written, which a table under "in millions" shows.
    bare: float
    in_digits: bool

    @property
    def is_year(self) -> bool:
        return self.end - self.start == 4 and 1800 <= self.bare <= 2100

    def rounds(self, value: float) -> bool:
        first = self.values[0]
        return any(
            abs(own - value) <= self.slack * (own / first if own < first else 1) + 1e-9 for own in self.values
        )


def normalized(text: str) -> str:
    return (text if text.isascii() else unicodedata.normalize("NFKC", text)).lower()


def numbers_in(text: str) -> list[Number]:
    """`text` is `normalized`."""
    numbers: list[Number] = []
    for match in _NUMBER.finditer(text):
        digits, scale = match["digits"], _SCALES.get(match["scale"], 1)
        readings = list(_readings(digits)) if digits else [(_spelled(match["words"] or match["cjk"]), 0)]
        bare, decimals = readings[0]
        values = [value * scale for value, _ in readings]
        if match["scale"] in ("k", "m", "b") and text[match.start() - 1 : match.start()] not in "$€£":
            values.append(bare)  # "5 m" may be metres.
        step = 10.0**-decimals
        if _HEDGE.search(text, max(0, match.start() - 16), match.start()) and not decimals:
            step = max(1, min(0.2 * bare, 2 * 10.0 ** (len(f"{bare:.0f}") - len(f"{bare:.0f}".rstrip("0")))))
        number = Number(*match.span(), tuple(values), step * scale / 2, bare, bool(digits))
        if numbers and scale > 1:
            last = numbers[-1]
            if _RANGE.fullmatch(text, last.end, number.start):  # "4 to 5 million"
                numbers[-1] = last._replace(values=(*last.values, last.bare * scale))
        if (
            numbers and numbers[-1].end == number.start and numbers[-1].values[0] > number.values[0]
        ):  # "1億2000万"
            number = number._replace(
                start=numbers[-1].start, values=(numbers.pop().values[0] + number.values[0],)
            )
        numbers.append(number)
    return numbers


def _readings(digits: str) -> Iterator[tuple[float, int]]:
    """Each value that the digits may stand for, with its number of decimals."""
    parts = re.split(r"[., '’]", digits)
    is_grouped = all(len(part) in (2, 3) for part in parts[1:-1])
    as_whole = [(float("".join(parts)), 0)] if len(parts) == 1 or (is_grouped and len(parts[-1]) == 3) else []
    last_mark = digits[-len(parts[-1]) - 1 : -len(parts[-1])]
    has_fraction = is_grouped and last_mark in (".", ",") and digits.count(last_mark) == 1
    as_fraction = [(float(f"{''.join(parts[:-1])}.{parts[-1]}"), len(parts[-1]))] if has_fraction else []
    yield from as_fraction + as_whole if last_mark == "." else as_whole + as_fraction
    if last_mark == " " or not as_whole + as_fraction:  # A list or a date, such as 1,2,3 or 3.5.2024.
        yield from ((float(part), 0) for part in parts)


def _spelled(text: str) -> float:
    total = digit = 0
    if text.isascii():
        for word in re.findall(r"\w+", text):
            is_tail = not total or (total % 10 == 0 and _WORDS.get(word, 0) < total)
            total = 100 * total if word == "hundred" else total + is_tail * _WORDS.get(word, word == "a")
        return total
    for character in text:
        if character in _CJK_UNITS:
            total, digit = total + (digit or 1) * _CJK_UNITS[character], 0
        else:
            digit = 10 * digit + _CJK_DIGITS[character]
    return total + digit
