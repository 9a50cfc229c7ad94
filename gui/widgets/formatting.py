"""Formats percentages, durations and case names."""


def format_percent(fraction: float) -> str:
    """Format ``fraction`` so that only exactly 0 and 1 read as 0% and 100%."""
    if 0 < fraction < 0.001:
        return "under 0.1%"
    if 0.999 < fraction < 1:
        return "over 99.9%"
    return f"{fraction:.1%}" if 0 < fraction < 1 else f"{fraction:.0%}"


def format_duration(seconds: float) -> str:
    """Return the two largest units of ``seconds``, such as ``3 d 4 h``."""
    days, remainder = divmod(round(abs(seconds)), 86_400)
    amounts = [(days, "d"), (remainder // 3600, "h"), (remainder // 60 % 60, "min"), (remainder % 60, "s")]
    first = next((index for index, (amount, _) in enumerate(amounts) if amount), None)
    if first is None:
        return "under 1 s" if seconds else "0 s"
    text = " ".join(f"{amount:,} {unit}" for amount, unit in amounts[first : first + 2] if amount)
    return f"−{text}" if seconds < 0 else text


def format_case_name(case_id: str, prefix: str = "case") -> str:
    """Return ``case 17``, omitting ``prefix`` if ``case_id`` already starts with "case"."""
    return case_id if case_id.lower().startswith("case") else f"{prefix} {case_id}"
