"""The phrases that every view shares, and users' text made fit to show."""

import re

# Control characters move a terminal's cursor, and direction marks reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with each character that would act on a screen spelt as its escape."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str) -> str:
    return "\n".join(printable(line.expandtabs()) for line in re.split(r"\r?\n", text))


def shortened(text: str, most: int) -> str:
    """Without its middle, since long names tend to differ at the end."""
    if len(text) <= most:
        return text
    head, tail = text[: most // 3], text[most // 3 + 3 - most :]
    # Between words, unless that would drop most of a piece.
    start, end = head.rpartition(" ")[0], tail.partition(" ")[2]
    head = start if 2 * len(start) >= len(head) else head
    return f"{head} … {end if 2 * len(end) >= len(tail) else tail}"


def with_short_labels(sentence: str, most: int) -> str:
    """With each quoted label shortened. To shorten the sentence could drop a whole label."""
    return re.sub("(?<=“)[^”]+(?=”)", lambda label: shortened(label[0], most), sentence)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def digits_for(value: float) -> int:
    """Few enough to hide a 32-bit float's noise, but all those of a clock or a counter."""
    return 14 if abs(value) >= 1e6 else 7


def percent(share: float) -> str:
    """Never rounded to all or nothing, which would be a stronger claim."""
    if 0.995 <= share < 1:
        return f"{min(share, 0.999):.1%}"
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def label_name(label: str | None) -> str:
    return "(no label)" if label is None else label
