"""The text of single cells and of column names."""

import math

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def column_key(name: str) -> str:
    """Spell a column's name so that case and spacing do not matter.

    Parameters
    ----------
    name : str

    Returns
    -------
    str
        In lower case, with `_` between its words.
    """
    return "_".join(name.lower().split())


def parse_number(cell: str) -> float:
    """Read a number with a decimal point or comma.

    Parameters
    ----------
    cell : str

    Returns
    -------
    float
        NaN unless the cell holds a finite number.
    """
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan
    is_python_literal = "_" in cell
    return value if math.isfinite(value) and not is_python_literal else math.nan


def number_text(value: float) -> str:
    """Write a number's seven leading digits.

    Parameters
    ----------
    value : float

    Returns
    -------
    str
        Empty for NaN.
    """
    return "" if math.isnan(value) else f"{value:.7g}"


def guarded(text: str) -> str:
    """Keep a spreadsheet from taking text for a formula.

    Parameters
    ----------
    text : str

    Returns
    -------
    str
        With `'` in front if need be.
    """
    is_formula = text.startswith(FORMULA_STARTS) and math.isnan(parse_number(text))
    return f"'{text}" if is_formula else text


def unguarded(text: str) -> str:
    """Undo `guarded`.

    Parameters
    ----------
    text : str

    Returns
    -------
    str
    """
    return text[1:] if text[:1] == "'" and text[1:].startswith(FORMULA_STARTS) else text
