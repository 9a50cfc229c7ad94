"""Export of findings, verification of workbooks, and diagram layout."""
