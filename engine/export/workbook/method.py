"""The Method sheet: the source and every setting of the analysis."""

from dataclasses import fields, replace

from engine.detection.methods import METHODS
from engine.detection.result import Result
from engine.export.workbook.context import WorkbookContext
from engine.export.xlsx.sheets import FormRow, FormSheet, Match, NumberFormat, build_form, build_note
from engine.formatting import format_list, quote_name
from engine.log import options as log_options
from engine.log.options import ROLE_NAMES, ReadOptions, as_name_tuple
from engine.version import NAME

_COST = "How many steps, splits and joins the model must gain for a case to fit it."
_INSTRUCTIONS = (
    f"In {NAME}, choose to verify a workbook and give it this file and the log. "
    "On the command line: traceaudit verify WORKBOOK LOG"
)
_COLUMN_LABELS = ROLE_NAMES | {"ignore": "Columns left out"}
_OPTION_LABELS = {
    "member": "File in the archive",
    "quotes": "Quotation marks enclose cells",
    "decimal": "Decimal mark",
    "lifecycle": "A step is counted",
    "set_aside": "Unreadable rows are set aside",
    "merge_names": "Near-identical names are merged",
    "cutoff": "Flagged above a score of",
    "attributes": "Columns judged",
    "sample_share": "Share of cases in a sample",
    "cost_limit": "Flagged above a cost of",
    "frequent_share": "Frequent from a share of",
}
_NUMBER_FORMATS = {"cutoff": NumberFormat.DECIMAL}
_NUMBER_FORMATS |= dict.fromkeys(("sample_share", "frequent_share"), NumberFormat.PERCENT)
_CHOICE_LABELS = {
    "date_format": log_options.DATE_FORMATS,
    "decimal": log_options.DECIMAL_MARKS,
    "delimiter": log_options.DELIMITERS,
    "lifecycle": log_options.LIFECYCLES,
}


def build_method(context: WorkbookContext) -> FormSheet:
    """Show stored values from the metadata, so that verification checks this sheet against Settings."""
    audit, metadata, source = context.audit, context.metadata, context.audit.log.source
    sections = {"Source": [build_note("File", "The log was not read from a file.")]}
    if source is not None and metadata.read_options is not None:
        sections["Source"] = [
            FormRow("File", (metadata.source_name,)),
            FormRow("SHA-256", (metadata.sha256,)),
            build_note("Time zone", source.zone_description or "The log has no times."),
        ]
        sections |= _list_read_options(metadata.read_options)
        # The repeat receives resolved options, so it yields no such notes.
        sections["Reading"] += [build_note("Noted on import", note, Match.NONE) for note in source.notes]
    scope = enumerate(audit.filter_results, 1)
    filters = [build_note(f"Filter {n}", item.description) for n, item in scope]
    controls = [build_note(f"Control {n}", item.description) for n, item in enumerate(audit.controls, 1)]
    sections["Scope"] = filters or [build_note("Filters", "None: every case in the log was examined.")]
    sections["Detection"] = _list_detect_options(audit.result)
    sections["Control tests"] = controls or [build_note("Controls", "None were tested.")]
    sections["Repeating the analysis"] = [
        FormRow(f"{NAME} version", (metadata.version,)),
        FormRow("Analysis version", (metadata.analysis_version,)),
        build_note("To repeat it", _INSTRUCTIONS, Match.NONE),
    ]
    return build_form("Method", (34, 74)).add_sections(sections)


def _get_label(option: str) -> str:
    return _OPTION_LABELS.get(option, option.replace("_", " ").capitalize())


def _list_read_options(options: ReadOptions) -> dict[str, list[FormRow]]:
    mapping = [
        FormRow(label, (format_list(as_name_tuple(getattr(options, name)), "and") or "None",))
        for name, label in _COLUMN_LABELS.items()
    ]
    settings = []
    for name in (field.name for field in fields(options)):
        value, label = getattr(options, name), _get_label(name)
        if value is None or name in (*_COLUMN_LABELS, "recognise", "zone", "period"):
            continue
        if value in _CHOICE_LABELS.get(name, ()):
            settings.append(build_note(label, _CHOICE_LABELS[name][value]))
        else:
            value = ("Yes" if value else "No") if isinstance(value, bool) else value
            settings.append(FormRow(label, (value,)))
    return {"Mapping of columns": mapping, "Reading": settings}


def _list_detect_options(result: Result) -> list[FormRow]:
    options, method = result.options, METHODS[result.options.method]
    rows = [FormRow("Detection method", (options.method.capitalize(),))]
    rows.append(build_note("How it works", method.description, Match.NONE))
    for name in dict.fromkeys((*method.settings, "seed")):
        value, number_format = getattr(options, name), _NUMBER_FORMATS.get(name, NumberFormat.COUNT)
        if name == "attributes":
            suffix = " (chosen automatically)" if value is None else ""
            value = (format_list(result.scored_attributes, "and") or "None") + suffix
        # The seed is text, because a numeric cell keeps only 15 digits.
        row = FormRow(_get_label(name), (str(value) if name == "seed" else value,), number_format)
        rows.append(replace(row, is_version_specific=name == "attributes"))
    basis = "" if result.case_scores.costs is None else "the one that the case was judged against, not "
    peers = f"Cases with the same {quote_name(options.segment)}" if options.segment else "All cases in scope"
    censoring = "Not flagged for steps that lie outside the extract" if options.spare_incomplete else ""
    coverage = "As many cases as stay readable" if options.coverage is None else options.coverage
    return [
        *rows,
        build_note("Each case is compared with", peers),
        build_note("Incomplete cases", censoring or "Judged like any other case"),
        FormRow("The model covers", (coverage,), NumberFormat.PERCENT, Match.WORDING),
        build_note("What cost means", f"{_COST} The model is {basis}the one pictured.", Match.NONE),
    ]
