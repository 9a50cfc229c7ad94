from gui.settings import add_recent_file, get_recent_files


def test_recent_files_are_newest_first_without_repeats(tmp_path):
    for number in [*range(12), 9]:
        add_recent_file(tmp_path / f"{number}.csv")
    assert [path.stem for path in get_recent_files()] == ["9", "11", "10", "8", "7", "6", "5", "4"]
