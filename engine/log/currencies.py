"""Currency codes and symbols."""

import re

_ISO_CODES = """
AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF
CHF CLP CNH CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD
HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD
LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP
PKR PLN PYG QAR RMB RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND
TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XOF XPF YER ZAR ZMW ZWG
"""
CURRENCY_CODES = frozenset(_ISO_CODES.split())
_HOMONYMS = ("ALL", "AMD", "BAM", "BOB", "COP", "CUP", "GEL", "KGS", "MAD", "MOP", "PEN", "RON", "SOS", "TOP")
UNAMBIGUOUS_CODES = CURRENCY_CODES.difference(_HOMONYMS)
"""The codes that are not also common words, names or units."""
CURRENCY_PATTERN = (
    rf"[A-Z]{{0,2}}\p{{Sc}}|(?i:euros?|{'|'.join(sorted(UNAMBIGUOUS_CODES))})|{'|'.join(_HOMONYMS)}"
    r"|(?:kr|S?Fr|Rs)\.?|zł|K(?:č|c\pM)|Ft"
)
"""In RE2 syntax."""

_CODE_BY_SYMBOL = {"€": "EUR", "£": "GBP", "US$": "USD", "R$": "BRL", "₹": "INR", "ZŁ": "PLN", "SFR": "CHF"}
_CODE_BY_SYMBOL |= {"EURO": "EUR", "EUROS": "EUR", "₩": "KRW", "KČ": "CZK", "FT": "HUF"}
_CODES_BY_SHARED_SYMBOL = {
    "$": {code for code in CURRENCY_CODES if re.fullmatch("..D|ARS|BRL|C[LOU]P|DOP|MXN|UYU", code)},
    "¥": {"CNH", "CNY", "JPY", "RMB"},
    "KR": {"DKK", "ISK", "NOK", "SEK"},
    "FR": {"CHF", "XAF", "XOF", "XPF"},
    "RS": {"INR", "LKR", "MUR", "NPR", "PKR"},
}


def normalize_currency(text: str) -> str:
    """Return the ISO code if ``text`` determines one, "" for a missing value, else ``text`` in upper case."""
    name = text.strip().removesuffix(".").upper()
    return "" if re.fullmatch("-+|#.*|N/A|NULL", name) else _CODE_BY_SYMBOL.get(name, name)


def resolve_currency(written: str, stated: str) -> str:
    """Return the currency ``written`` with an amount, unless the column's ``stated`` one is more specific."""
    return stated if not written or stated in _CODES_BY_SHARED_SYMBOL.get(written, ()) else written
