"""Colors by role, icons and the style sheet. Look colors up when painting, and repaint on ``changed``."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from gui.settings import get_settings
from resources import RESOURCE_DIRECTORY

ICON_DIRECTORY = RESOURCE_DIRECTORY / "icons"
MODES = ("system", "light", "dark")

_ROLE_COLORS = {
    # role: (light, dark)
    "window": ("#f4f5f8", "#14171e"),
    "surface": ("#ffffff", "#1d212b"),
    "subtle": ("#eef0f5", "#272c39"),
    "border": ("#dfe2ea", "#303646"),
    "outline": ("#c2c8d6", "#495168"),
    "text": ("#1a2030", "#e7eaf2"),
    "muted": ("#5c657b", "#9ca5ba"),
    "disabled": ("#a0a7b8", "#636b80"),
    "accent": ("#2f5bd7", "#7fa2ff"),
    "accent_hover": ("#244bb8", "#9db8ff"),
    "accent_soft": ("#e5ecfd", "#283659"),
    "on_accent": ("#ffffff", "#0f1524"),
    "flag": ("#c5332f", "#ff8a82"),
    "flag_soft": ("#fdeae8", "#48272a"),
    "warning": ("#8f5a00", "#f1bd5b"),
    "warning_soft": ("#fdf2d9", "#3e331b"),
    "good": ("#177a4c", "#62cf9a"),
    "good_soft": ("#e1f5ea", "#1c3b2f"),
    "navigation": ("#182036", "#0e1016"),
    "navigation_text": ("#b4bdd4", "#a5aec3"),
    "navigation_active": ("#2b3759", "#232a3d"),
    "navigation_bright": ("#ffffff", "#ffffff"),
}
_KIND_COLORS = {
    "missing": ("#c5332f", "#ff8a82"),
    "out of order": ("#9a5b00", "#f1bd5b"),
    "repeated": ("#7a43c7", "#c2a0ff"),
    "unexpected": ("#b82d7c", "#ff8fc9"),
    "unusual value": ("#0b7285", "#5fcfe3"),
    "control breach": ("#3d4c7a", "#b1bfe8"),
}
_PALETTE_ROLES = {
    "Window": "window",
    "WindowText": "text",
    "Base": "surface",
    "AlternateBase": "subtle",
    "Text": "text",
    "Button": "surface",
    "ButtonText": "text",
    "ToolTipBase": "surface",
    "ToolTipText": "text",
    "PlaceholderText": "muted",
    "Highlight": "accent",
    "HighlightedText": "on_accent",
    "Accent": "accent",
    "Link": "accent",
    "LinkVisited": "accent",
    "Mid": "outline",
}


class _ThemeState(QObject):
    changed = Signal()
    is_dark = False
    activity_indices: dict[str, int]


_state = _ThemeState()
_state.activity_indices = {}
changed = _state.changed


@contextmanager
def use_light_colors() -> Iterator[None]:
    """Temporarily select the light colors, to render for print. GUI thread only."""
    was_dark, _state.is_dark = _state.is_dark, False
    try:
        yield
    finally:
        _state.is_dark = was_dark


def get_color(role: str) -> QColor:
    return QColor(_ROLE_COLORS[role][_state.is_dark])


def get_kind_color(kind: str) -> QColor:
    """Return the text and line color of a ``DeviationKind``."""
    return QColor(_KIND_COLORS[kind][_state.is_dark])


def make_tint(color: QColor, fraction: float = 0.14) -> QColor:
    """Blend ``fraction`` of ``color`` into the surface color."""
    base = get_color("surface")
    channels = (QColor.red, QColor.green, QColor.blue)
    return QColor(
        *(round(channel(base) + (channel(color) - channel(base)) * fraction) for channel in channels)
    )


def set_activities(names: Sequence[str]) -> None:
    """Assign consecutive hue indices to ``names``, so that their colors are far apart."""
    _state.activity_indices = {name: index for index, name in enumerate(names)}


def get_activity_color(name: str) -> QColor:
    """Return a fill for the activity ``name`` that contrasts with the "text" role."""
    index = _state.activity_indices.get(name, zlib.crc32(name.encode(errors="replace")))
    hue = (0.6 + index * 0.381966) % 1  # The golden angle keeps any number of hues apart.
    shade = 0.035 * (index % 3)
    if _state.is_dark:
        return QColor.fromHslF(hue, 0.36, 0.24 + shade)
    return QColor.fromHslF(hue, 0.68, 0.89 - shade)


def get_icon(name: str, role: str = "muted") -> QIcon:
    """Return the icon ``name`` of ``ICON_DIRECTORY`` in the current color of ``role``."""
    return _render_icon(name, get_color(role).name())


def get_app_icon() -> QIcon:
    return _render_icon("traceaudit", "", (16, 24, 32, 48, 64, 128, 256))


def set_icon(button: QAbstractButton, name: str, role: str = "muted") -> None:
    """Set an icon that is recolored when the theme changes."""
    button.setProperty("themed_icon", f"{name} {role}")
    button.setIcon(get_icon(name, role))


@cache
def _render_icon(name: str, color: str, sizes: tuple[int, ...] = (16, 20, 32, 40, 96)) -> QIcon:
    renderer = QSvgRenderer(
        (ICON_DIRECTORY / f"{name}.svg").read_bytes().replace(b"currentColor", color.encode())
    )
    rendered = QIcon()
    for size in sizes:
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            renderer.render(painter)
        rendered.addPixmap(pixmap)
    return rendered


def get_mode() -> str:
    mode_name = str(get_settings().value("theme"))
    return mode_name if mode_name in MODES else "system"


def set_mode(mode_name: str) -> None:
    get_settings().setValue("theme", mode_name)
    apply_theme()


def apply_theme() -> None:
    """Style the application in the stored mode, by default the system's."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    hints, mode_name = QGuiApplication.styleHints(), get_mode()
    if not app.styleSheet():
        app.setStyle("Fusion")
        font = app.font()
        font.setPointSizeF(max(font.pointSizeF(), 9.5))
        app.setFont(font)
        hints.colorSchemeChanged.connect(_update_style, Qt.ConnectionType.QueuedConnection)
    # The hint applies to native decorations such as the title bar.
    schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
    hints.setColorScheme(schemes.get(mode_name, Qt.ColorScheme.Unknown))
    _update_style()


def _update_style(*_: object) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    use_dark = system_dark if get_mode() == "system" else get_mode() == "dark"
    if app.styleSheet() and use_dark == _state.is_dark:
        return
    _state.is_dark = use_dark
    palette = QPalette(get_color("surface"), get_color("window"))
    for palette_role, role in _PALETTE_ROLES.items():
        palette.setColor(QPalette.ColorRole[palette_role], get_color(role))
    for palette_role in ("WindowText", "Text", "ButtonText"):
        palette.setColor(
            QPalette.ColorGroup.Disabled, QPalette.ColorRole[palette_role], get_color("disabled")
        )
    # Replacing a style sheet repolishes each widget once per ancestor; clearing it first does so twice.
    app.setStyleSheet("")
    app.setPalette(palette)
    values = {role: pair[use_dark] for role, pair in _ROLE_COLORS.items()}
    values |= {"icons": ICON_DIRECTORY.as_posix(), "mode": "dark" if use_dark else "light"}
    scales = {"small": 0.92, "large": 1.14, "title": 1.55, "hero": 2.3}
    values |= {name: f"{app.font().pointSizeF() * scale:.1f}pt" for name, scale in scales.items()}
    app.setStyleSheet(
        Template((RESOURCE_DIRECTORY / "style.qss").read_text(encoding="utf-8")).substitute(values)
    )
    for widget in app.allWidgets():
        if isinstance(widget, QAbstractButton) and (icon_spec := widget.property("themed_icon")):
            widget.setIcon(get_icon(*icon_spec.split()))
    changed.emit()


def set_style_property(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on, and repolish ``widget``."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
