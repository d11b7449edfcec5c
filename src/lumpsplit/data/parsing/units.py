"""Tell a unit, such as `m/s`, from a word that a record might hold, such as `high`."""

import re

_SYMBOL = re.compile(
    r"[nuµμmcdhkMG]?(m|g|s|l|L|A|V|W|J|N|Hz|Pa|Wh|Ah|VA|[Vv]ar|bar[ag]?|Nm|mol|B|bps|[Oo]hm|Ω)"
    r"|[hdtKCFS]|(?i:[%‰$€£]|%?rh|[°º][cf]?|deg(rees?)?[cf]?|rad|rpm|pp[mb]|psi[ag]?|db[am]?|sec|min"
    r"|hrs?|(second|minute|hour|day|year|volt|amp|watt|met(er|re))s?|ft|in|lbs?|gal|[gl]pm|cfm|mph"
    r"|kph|hp|kwh?|lux|mmhg|pcs|usd|eur|gbp|ph|units?)"
)


def is_unit(cell: str) -> bool:
    """Whatever is in square brackets, or known symbols with their powers."""
    symbols = re.findall(r"[^-/*·^()\s\d²³⁻¹]+", cell)
    is_bracketed = cell.startswith("[") and cell.endswith("]")
    return is_bracketed or (bool(symbols) and all(map(_SYMBOL.fullmatch, symbols)))
