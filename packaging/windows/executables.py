"""The two executables of the Windows bundle."""

from build_config import COMMAND, NAME, VERSION

# The console program keeps the name that the command has on every system. Windows ignores case, so the
# other cannot be called plain TraceAudit.
CONSOLE_EXE = f"{COMMAND}.exe"
WINDOWED_EXE = f"{NAME} Desktop.exe"


def create_version_resource(file_name: str, description: str) -> object:
    """Return the VERSIONINFO resource that Explorer, the taskbar and Task Manager display."""
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, VERSION.split(".")), 0)
    fields = {
        "FileDescription": description,
        "FileVersion": VERSION,
        "OriginalFilename": file_name,
        "ProductName": NAME,
        "ProductVersion": VERSION,
    }
    british_english, unicode = 0x0809, 0x04B0
    table = info.StringTable(
        f"{british_english:04X}{unicode:04X}", [info.StringStruct(*field) for field in fields.items()]
    )
    return info.VSVersionInfo(
        ffi=info.FixedFileInfo(filevers=numbers, prodvers=numbers),
        kids=[
            info.StringFileInfo([table]),
            info.VarFileInfo([info.VarStruct("Translation", [british_english, unicode])]),
        ],
    )
