def test_the_uninstaller_deletes_each_file_before_its_directory(import_build_module, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "$1.dll").touch()
    (tmp_path / "app.exe").touch()
    assert import_build_module("windows.installers").format_removal_script(tmp_path).splitlines() == [
        r'Delete "$INSTDIR\lib\$$1.dll"',
        r'RMDir "$INSTDIR\lib"',
        r'Delete "$INSTDIR\app.exe"',
    ]
