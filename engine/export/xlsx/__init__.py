"""Writing sheets to an Excel workbook, and comparing a workbook with the sheets that it should hold."""
