"""The app bundle's identifier and Info.plist."""

from build_config import NAME, PROJECT_SUFFIX, VERSION

IDENTIFIER = "org.traceaudit.TraceAudit"
_PROJECT_TYPE = "org.traceaudit.project"

INFO_PLIST = {
    "CFBundleVersion": VERSION,
    "LSApplicationCategoryType": "public.app-category.business",
    "LSMinimumSystemVersion": "14.4",
    "NSHighResolutionCapable": True,
    "NSPrincipalClass": "NSApplication",
    "UTExportedTypeDeclarations": [
        {
            "UTTypeIdentifier": _PROJECT_TYPE,
            "UTTypeDescription": f"{NAME} project",
            "UTTypeConformsTo": ["public.data"],
            "UTTypeTagSpecification": {"public.filename-extension": [PROJECT_SUFFIX.lstrip(".")]},
        }
    ],
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": f"{NAME} project",
            "CFBundleTypeRole": "Editor",
            "LSHandlerRank": "Owner",
            "LSItemContentTypes": [_PROJECT_TYPE],
        },
        {
            "CFBundleTypeName": "Event log",
            "CFBundleTypeRole": "Viewer",
            "LSHandlerRank": "Alternate",
            "CFBundleTypeExtensions": ["csv", "gz", "parquet", "tsv", "xes", "xlsx"],
        },
    ],
}
