import pytest

from gui import theme


@pytest.mark.parametrize("dark", [False, True])
def test_text_colors_meet_contrast_ratio(dark, monkeypatch):
    def compute_luminance(color):
        parts = zip((0.2126, 0.7152, 0.0722), color.getRgbF(), strict=False)
        return sum(weight * ((part + 0.055) / 1.055) ** 2.4 for weight, part in parts) + 0.05

    monkeypatch.setattr(theme._state, "is_dark", dark)
    foregrounds, backgrounds = (
        ("text", "muted", "accent", "flag", "warning", "good"),
        ("window", "surface", "accent_soft"),
    )
    pairs = [
        (theme.get_color(foreground), theme.get_color(background))
        for foreground in foregrounds
        for background in backgrounds
    ]
    pairs += [(theme.get_color("text"), theme.get_activity_color(str(number))) for number in range(60)]
    assert (
        min(
            max(compute_luminance(a) / compute_luminance(b), compute_luminance(b) / compute_luminance(a))
            for a, b in pairs
        )
        >= 4.5
    )
