"""Lists the modules that msgspec's extension module imports from C, which static analysis cannot detect."""

hiddenimports = ["copy", "datetime", "decimal", "enum", "msgspec._utils", "re", "typing", "uuid"]
