"""Overrides the stock hook, which collects every submodule. Only lxml.etree is used."""
