"""Awkward texts for property tests."""

from hypothesis import strategies as st

_PIECES = [
    *[
        "Sales fell. ",
        "The U.S. Senate met in May. ",
        "See Fig. 3 for 4.2% growth! ",
        "word ",
        "don't ",
        "1234567 ",
    ],
    *[
        "売上📈増加。",
        "公司收入增长，",
        "🦜",
        "e\u0301",
        "مرحبا بالعالم. ",
        "Привет, мир. ",
        "x" * 300,
        "<|endoftext|>",
    ],
    *[" ", "  ", "\n", "\n\n", "\r\n", "\t", " " * 200, "\x0c", "\u00a0", "\x1c", "/", "'s", "[12]"],
    *["\n# Title\n", "\n- item", "\n| a | b |\n", "\n```\n"],
]
_repeated = st.builds(
    lambda piece, times: piece * times, st.sampled_from(_PIECES), st.sampled_from([1, 1, 2, 9, 40])
)
texts = st.lists(_repeated | st.text(max_size=12), max_size=40).map("".join)


def uncovered(text, spans):
    """What no span holds, less whitespace."""
    gaps, position = [], 0
    for start, end in spans:
        gaps.append(text[position:start])
        position = max(position, end)
    return "".join([*gaps, text[position:]]).strip()
