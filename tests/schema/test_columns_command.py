import json


def test_each_column_is_shown_in_the_order_of_the_file(run, csv):
    weights = ["-1", *(f"{n},5 kg" for n in range(61, 100))]
    path = csv(
        ";", id=range(40), y=["lo"] * 20 + ["hi"] * 20, w=weights, seen=["31.01.2024", "01.02.2024"] * 20
    )
    options = "--target", "y", "--missing-values", "w=-1"
    shown = [" ".join(line.split()) for line in run("columns", path, *options).out.splitlines()]
    assert shown[1:5] == [
        "id set aside number row number",
        "y decision text 2 values: hi, lo",
        "w attribute number (kg, decimal comma) 2 intervals, cut at 80 1",
        "seen attribute date (DD.MM.YYYY) 2 values: 2024-01-31, 2024-02-01",
    ]
    report = json.loads(run("columns", path, *options, "--json").out)
    fields = [
        (column["name"], column["reason"], column["cuts"], column["missing"]) for column in report["columns"]
    ]
    assert report["rows"] == 40
    assert fields == [
        ("id", "row number", None, 0),
        ("y", None, None, 0),
        ("w", None, [80], 1),
        ("seen", None, None, 0),
    ]
