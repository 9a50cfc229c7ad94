"""Overrides the stock hook, to remove unused plugins before their dependencies are collected."""

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

from contents import is_required_qt_plugin

hiddenimports, _plugins, datas = add_qt6_dependencies(__file__)
binaries = [(source, destination) for source, destination in _plugins if is_required_qt_plugin(source)]
