"""The text of single cells and of column names."""

import math

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def column_key(name: str) -> str:
    """Return a column's name in lower case, with `_` between its words."""
    return "_".join(name.lower().split())


def parse_number(cell: str) -> float:
    """Return the finite number that a cell holds, with a decimal point or comma, or else NaN."""
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan
    is_python_literal = "_" in cell
    return value if math.isfinite(value) and not is_python_literal else math.nan


def number_text(value: float) -> str:
    """Return a number's seven leading digits, or nothing for NaN."""
    return "" if math.isnan(value) else f"{value:.7g}"


def guarded(text: str) -> str:
    """Return the text with `'` in front if a spreadsheet would take it for a formula."""
    is_formula = text.startswith(FORMULA_STARTS) and math.isnan(parse_number(text))
    return f"'{text}" if is_formula else text


def unguarded(text: str) -> str:
    """Return the text as it was before `guarded`."""
    return text[1:] if text[:1] == "'" and text[1:].startswith(FORMULA_STARTS) else text
