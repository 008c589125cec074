"""How cells are spelled, in patterns for both Python's `re` and Arrow's RE2."""

import re

MISSING = ("", "NA", "N/A", "n/a", "na", "#N/A", "NULL", "null", "None", "<NA>", "nan", "NaN")

_SIGN = "[-+\N{MINUS SIGN}]?"
_EXPONENT = f"(?:[eEdD]{_SIGN}[0-9]+)?"
NUMBER = rf"^{_SIGN}(?:(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+){_EXPONENT}|(?i:inf|infinity|nan))$"
_GROUPING = "[,.' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
GROUPED = rf"^{_SIGN}[0-9]{{1,3}}(?:{_GROUPING}[0-9]{{3}})+(?:[.,][0-9]+)?$"
# 1,234 and 1.234 could be decimals or thousands.
AMBIGUOUS = rf"^{_SIGN}[1-9][0-9]{{0,2}}[.,][0-9]{{3}}$"
# Such as (1.5), 1.5-, <0.1 or 3 GeV.
DECORATED = r"^[^A-Za-z0-9']{0,3}[0-9][0-9.,]*[^0-9]{0,8}$"
BOOLEAN = "^(?i:true|false)$"

# A spreadsheet's error values, such as #DIV/0!, are cells.
COMMENT = r"#(?!N/A|DIV/0!|VALUE!|NUM!|REF!|NAME\?|NULL!)"

# Text that a spreadsheet would run, or a reader take for a value, is written after an apostrophe.
_PROTECTED = "^'*(?:[-=+@\t\r\n]|{})".format(
    "|".join([NUMBER[1:], GROUPED[1:], BOOLEAN[1:], *(f"{word}$" for word in MISSING[1:])])
)

is_number = re.compile(NUMBER).match
is_grouped = re.compile(GROUPED).match
is_ambiguous = re.compile(AMBIGUOUS).match
_is_protected = re.compile(_PROTECTED).match


def protect(text: str) -> str:
    """Mark text that would otherwise be taken for a formula or a value."""
    return f"'{text}" if _is_protected(text) or _is_protected(text.lstrip()) else text


def unprotect(text: str) -> str:
    """Undo `protect`."""
    return text[1:] if text.startswith("'") and protect(text[1:]) == text else text
