"""Reading a column of text as numbers, with either decimal mark."""

import re
from functools import cache

import polars as pl

from storage.tables.raw import RawColumn

_OTHER = {".": ",", ",": "."}
_AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_SPACERS = " '\u2019\u00a0\u202f"
_NUMERIC = rf"^[-+\u2212.,eE{_SPACERS}]*[0-9][-+0-9.,eE{_SPACERS}]*$"


def _grouped(mark: str) -> str:
    """Match a number whose thousands are set apart."""
    spacer = f"[{_OTHER[mark]}{_SPACERS}]"
    return rf"^[+-]?[1-9][0-9]{{0,2}}(?:{spacer}[0-9]{{3}})+(?:{re.escape(mark)}[0-9]*)?$"


@cache
def proves_mark(mark: str) -> str:
    """Match a number that makes sense only if `mark` is the decimal mark: not 1,234 or 1.234."""
    point, other = re.escape(mark), re.escape(_OTHER[mark])
    lead = "[1-9][0-9]{0,2}"
    forms = [
        rf"(?:0[0-9]*|[0-9]{{4,}})?{point}[0-9]+",
        rf"[0-9]+{point}(?:[0-9]{{1,2}}|[0-9]{{4,}}|[0-9]+[eE][+-]?[0-9]+)",
        rf"{lead}(?:[{_OTHER[mark]}{_SPACERS}][0-9]{{3}})+{point}[0-9]+",
        rf"{lead}(?:{other}[0-9]{{3}}){{2,}}",
    ]
    return f"^[+-]?(?:{'|'.join(forms)})$"


def read_numbers(raw: RawColumn) -> pl.Series:
    """Give floats, with null where the text is missing or is not a number."""
    if not raw.literals:
        return _read(raw, raw.text)
    # These were numbers in the file, so their point is no guide to the text around them.
    are_literal = raw.text.is_in(list(raw.literals)).fill_null(False)
    literal = raw.text.cast(pl.Float64, strict=False)
    return literal.zip_with(are_literal, _read(raw, raw.text.set(are_literal, None)))


def _read(raw: RawColumn, text: pl.Series) -> pl.Series:
    numbers = _ungrouped(text, raw.options.decimal or ("," if raw.expects_comma else "."))
    if numbers.count() == text.count() or not raw.sample.str.contains(_NUMERIC).any():
        return numbers
    text = text.str.strip_chars().str.replace("\u2212", "-", literal=True)
    return _with_mark(text, raw.options.decimal or _decimal_mark(raw, text))


def _ungrouped(text: pl.Series, mark: str) -> pl.Series:
    """Read the numbers that have no other punctuation than `mark`, which is quick."""
    if mark == ".":
        return text.cast(pl.Float64, strict=False)
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(text.str.contains(".", literal=True), None)


def _with_mark(text: pl.Series, mark: str) -> pl.Series:
    word = pl.first()
    plain = (
        pl.when(word.str.contains(_grouped(mark)))
        .then(word.str.replace_all(f"[{_OTHER[mark]}{_SPACERS}]", ""))
        .when(~word.str.contains(_OTHER[mark], literal=True))
        .then(word)
    )
    number = plain.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)
    return text.to_frame("text").select(number).to_series()


def _decimal_mark(raw: RawColumn, text: pl.Series) -> str:
    """Go by the column's own numbers, then by the file's, and refuse to guess against them."""
    expected = "," if raw.expects_comma else "."
    other = _OTHER[expected]
    has_other = text.str.contains(other, literal=True)
    if not has_other.any():
        return expected
    proofs = {mark: text.str.contains(proves_mark(mark)).sum() for mark in (expected, other)}
    if any(proofs.values()):
        return max(proofs, key=proofs.__getitem__)
    doubtful = has_other & text.str.contains(_AMBIGUOUS)
    if doubtful.any() and 2 * _with_mark(text, other).count() > text.count():
        raise raw.fault(
            "ambiguous_number",
            doubtful,
            "could have a decimal mark or a thousands separator. Set decimal=. or decimal=, to "
            "say which character is the decimal mark.",
        )
    return expected
