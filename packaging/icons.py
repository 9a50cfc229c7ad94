"""Renders the application icon in the formats that Windows and macOS require."""

from pathlib import Path

from build_config import ICON_PATH, WORK_DIRECTORY


def render_icon(suffix: str) -> Path:
    from PIL import Image
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    image = QImage(1024, 1024, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON_PATH)).render(painter)
    target = WORK_DIRECTORY / f"icon{suffix}"
    target.parent.mkdir(parents=True, exist_ok=True)
    Image.frombytes("RGBA", (image.width(), image.height()), bytes(image.constBits())).save(target)
    return target


def write_side_panel(icon: Path) -> None:
    """Write the bitmap of the Windows installer's last page, at 2x scale for high-DPI screens."""
    from PIL import Image

    panel, logo = Image.new("RGB", (328, 628), "#e9f0fb"), Image.open(icon).resize((192, 192))
    panel.paste(logo, (68, 96), logo)
    panel.save(WORK_DIRECTORY / "side-panel.bmp")
