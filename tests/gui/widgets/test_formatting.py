from gui.widgets.formatting import format_duration, format_percent


def test_percent_and_duration_formats():
    assert [format_percent(fraction) for fraction in (0, 1e-5, 0.105, 0.5, 0.99999, 1)] == [
        "0%",
        "under 0.1%",
        "10.5%",
        "50.0%",
        "over 99.9%",
        "100%",
    ]
    assert [format_duration(seconds) for seconds in (0, 0.2, 61, -3600, 90_061)] == [
        "0 s",
        "under 1 s",
        "1 min 1 s",
        "−1 h",
        "1 d 1 h",
    ]
