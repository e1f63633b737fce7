"""Groups from a file."""

import pytest

from reducts import InputError, all_reducts, find_reduct

TABLE = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "07": [0, 0, 0, 1], "y": [0, 1, 1, 0]}


@pytest.mark.parametrize(
    "text",
    ["column,group\na,pair\nb,pair\n", "\ufeffGroup;Note;Columns\r\npair;x; a\r\npair;;b\r\n;;07\r\n\r\n"],
)
def test_a_file_gives_what_the_mapping_gives(tmp_path, text):
    (path := tmp_path / "groups.csv").write_text(text, "utf-8")
    for groups in path, str(path), {"pair": ["a", "b"]}:
        assert find_reduct(TABLE, "y", groups=groups).attributes == ("a", "b")
        assert list(all_reducts(TABLE, "y", groups=groups)) == [("a", "b")]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a,pair\nb,pair\n", "headed 'column' and 'group'"), ("column,group\na,pair\n,pair\n", "without its")],
)
def test_a_faulty_file_is_refused(tmp_path, text, message):
    (tmp_path / "groups.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        find_reduct(TABLE, "y", groups=tmp_path / "groups.csv")
