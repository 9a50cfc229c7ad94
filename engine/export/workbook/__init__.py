"""The sheets of the findings workbook, built as values."""
