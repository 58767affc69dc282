import pytest

from branchflow_jupyter import Invalid, Refused

HEADER, ANN, BOB = "name,city,amount\n", "Ann,Köln,10\n", "Bob,São Paulo,20\n"
CLEAN = HEADER + ANN + BOB
COLUMNS = {"name": ["Ann", "Bob"], "city": ["Köln", "São Paulo"], "amount": [10, 20]}

LAYOUTS = {
    "title": ("Sales report\n\n" + CLEAN, "above the table"),
    "title as wide as the table": ("Sales report,,\n,,\n" + CLEAN, "above the table"),
    "details": ("Exported,2024-01-31\nBy,Ann\n\n" + CLEAN, "above the table"),
    "comments": ("# Exported: 2024-01-31\n# Towns: a, b, c\n" + CLEAN, "above the table"),
    "group names": ("Who,,What\n" + CLEAN, "above the table"),
    "blank rows": (HEADER + "\n" + ANN + ",,\n  \n" + BOB + ",,\n", "blank"),
    "empty edge columns": ("".join(f",{line},\n" for line in CLEAN.splitlines()), ""),
    "units": (HEADER + ",,EUR\n" + ANN + BOB, "the units on"),
    "totals": (CLEAN + "Total,,30\n", "the totals on"),
    "footnote": (CLEAN + "\nSource: the shop\n", "the note 'Source: the shop'"),
    "repeated header": (HEADER + ANN + HEADER + BOB, "1 repeated header"),
    "spaces after names": ("name ,city,amount\n" + ANN + BOB, ""),
}
DIALECTS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "padded": CLEAN.replace(",", " , "),
    "padded and quoted": CLEAN.replace(",", ", ").replace("Köln", '"Köln"'),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "separator after each row": HEADER + (ANN + BOB).replace("\n", ",\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    **{name: CLEAN.encode(name) for name in ("cp1252", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
}


@pytest.mark.parametrize(("text", "note"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_table_is_found_alike_in_text_and_in_a_sheet(load, workbook, text, note):
    rows = [
        [int(cell) if cell.isdigit() else cell or None for cell in line.split(",")]
        for line in text.splitlines()
    ]

    for loaded in (load(text), load(workbook(Sales=rows), "rows.xlsx")):
        assert loaded.columns == COLUMNS
        assert note in loaded.notes


@pytest.mark.parametrize("content", DIALECTS.values(), ids=DIALECTS)
def test_any_separator_line_end_or_encoding_gives_the_same_table(load, content):
    assert load(content).columns == COLUMNS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zoë Müller, Crème brûlée", "cp1252"),
        ("Un café à 5 €, s'il vous plaît", "cp1252"),
        ("El año que viene en España, señor", "cp1252"),
        ("Ângela, Åse, Tromsø, Città, Genève", "cp1252"),
        ("España", "cp1252"),
        ("£5 a crêpe", "cp1252"),
        ("Małgorzata, Łódź, Gdańsk", "cp1250"),
        ("Иван из Москвы", "cp1251"),
        ("田中さん、東京", "cp932"),
    ],
)
def test_a_short_file_in_a_windows_encoding_is_not_garbled(load, text, encoding):
    loaded = load(f"id;text\n1;{text}\n".encode(encoding))

    assert loaded.columns["text"] == [text]
    assert encoding in loaded.notes


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(load, encoding):
    text = HEADER + f"Ann,{'Rome' * 100},1\n" * 6000 + ANN + BOB

    assert load(text.encode(encoding)).columns["city"][-2:] == COLUMNS["city"]


@pytest.mark.parametrize(
    ("text", "options", "columns"),
    [
        ("Ann,1\nBob,2\n", {}, {"column1": ["Ann", "Bob"], "column2": [1, 2]}),
        ("Ann,Rome\n", {"header": "none"}, {"column1": ["Ann"], "column2": ["Rome"]}),
        ("10,20\n1,2\n", {"header": 1}, {"10": [1], "20": [2]}),
        ("x;y\n\na,b\nc,d\n", {"header": "3"}, {"a": ["c"], "b": ["d"]}),
        ("country,2023,2024\nFR,1,2\n", {}, {"country": ["FR"], "2023": [1], "2024": [2]}),
        ("By,Ann\nOn,Monday\n\nid,n\n1,2\n", {}, {"id": [1], "n": [2]}),
        ("Title\n\nn\n1\n2\n", {"header": 3}, {"n": [1, 2]}),
        ("code\n\nB\n1\n2\n", {"header": 1}, {"code": [None, "B", "1", "2"]}),
        ("# Weekly\n\nn\n1\n2\n", {}, {"n": [1, 2]}),
        (",a\n0,x\n1,y\n", {}, {"column1": [0, 1], "a": ["x", "y"]}),
        ("name,,city\nAnn,x,Rome\n", {}, {"name": ["Ann"], "column2": ["x"], "city": ["Rome"]}),
        ("#,name\n1,Ann\n", {}, {"#": [1], "name": ["Ann"]}),
        ("Name:,Age:\nAnn,3\n", {}, {"Name:": ["Ann"], "Age:": [3]}),
        (
            "name,n\nAnn,unknown\nBob,2\nCy,3\n",
            {},
            {"name": ["Ann", "Bob", "Cy"], "n": ["unknown", "2", "3"]},
        ),
        ("amount\n1,5\n2,25\n", {}, {"amount": [1.5, 2.25]}),
        ("note\nhello\nwell, yes\nbye\n", {}, {"note": ["hello", "well, yes", "bye"]}),
        ("tag\nred\nblue\ngreen;teal\npink;rose\n", {}, {"tag": ["red", "blue", "green;teal", "pink;rose"]}),
        ("who\nLee, A\nKim, B\n", {"separator": "none"}, {"who": ["Lee, A", "Kim, B"]}),
        ('n\n1\n""\n3\n""\n', {}, {"n": [1, None, 3, None]}),
        ("n\n1\n\n3\n\n(3 rows affected)\n\n", {}, {"n": [1, None, 3]}),
        ('a,b\n"",\n"x,"""",y",""\n', {}, {"a": ["", 'x,"",y'], "b": [None, ""]}),
        ('"a","b"\n"x",""\n', {}, {"a": ["x"], "b": [None]}),
        ("shop,202401,202402\nnorth,1,2\n", {}, {"shop": ["north"], "202401": [1], "202402": [2]}),
        ("shop,20240131\nnorth,1\n", {}, {"shop": ["north"], "20240131": [1]}),
        ("a,202401\nb,202402\n", {}, {"column1": ["a", "b"], "column2": [202401, 202402]}),
        ("id,name\n--,----\n1,a\n2,b\n\n(2 rows affected)\n", {}, {"id": [1, 2], "name": ["a", "b"]}),
        ("a,name\n-,-\n1,x\n", {}, {"a": [None, 1], "name": ["-", "x"]}),
        ('id,t\n1,"6\\" pipe"\n', {"escape": "backslash"}, {"id": [1], "t": ['6" pipe']}),
        ('t,u\n"C:\\temp\\\\",\\N\n', {"escape": "backslash"}, {"t": ["C:\\temp\\"], "u": ["\\N"]}),
        ("size\nL\n38\n40\n", {}, {"size": ["L", "38", "40"]}),
        (
            "size,n\nL,\n38,1\nS,2\n40,3\n42,4\n",
            {},
            {"size": ["L", "38", "S", "40", "42"], "n": [None, 1, 2, 3, 4]},
        ),
        ("firm,n\nShell,5\nTotal,\n", {}, {"firm": ["Shell", "Total"], "n": [5, None]}),
        ("id,text\n1,a\n,Note: call\n", {}, {"id": [1, None], "text": ["a", "Note: call"]}),
        ("code\nA\n\nB\n1\n2\n", {}, {"code": ["A", None, "B", "1", "2"]}),
        ('code\nA\n""\nB\n1\n2\n', {}, {"code": ["A", None, "B", "1", "2"]}),
        ("code\nA\n\nB\n1\nC\n2\n3\n", {}, {"code": ["A", None, "B", "1", "C", "2", "3"]}),
        ('a,b\n1,""\n2,x\n', {"nulls": ("",)}, {"a": [1, 2], "b": [None, "x"]}),
        ("a,A\n1,2\n", {"renames": ("A=b",)}, {"a": [1], "b": [2]}),
        ("a b\n1  2\n", {"separator": "space"}, {"a": [1], "b": [2]}),
        ('a\tb\n"Al" Y\t1\n', {"quote": "none"}, {"a": ['"Al" Y'], "b": [1]}),
        ("a\nä\n".encode("cp850"), {"encoding": "cp850"}, {"a": ["ä"]}),
        ("firm,n\nShell,5\nTotal,70\n", {}, {"firm": ["Shell", "Total"], "n": [5, 70]}),
        ("firm,n\nShell,5\nTotal,5\n", {"footer": 0}, {"firm": ["Shell", "Total"], "n": [5, 5]}),
        ("firm,n\nShell,5\nMean,5\nend\n", {"footer": 2}, {"firm": ["Shell"], "n": [5]}),
        ("a\n1\n", {"sheet": "Sales", "records": "data", "member": "x.csv"}, {"a": [1]}),
    ],
)
def test_rows_that_only_look_like_something_else(load, text, options, columns):
    assert load(text, **options).columns == columns


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("\n ,\n", {}, "no rows of data"),
        (HEADER, {}, "no rows of data"),
        (CLEAN + "Cy,Ro", {}, r"(?s)\(line 4\) has 2 values.*cut short"),
        (CLEAN + 'Cy,Rome,"3', {}, "line 4 has a quote that is never closed"),
        (HEADER + '"A\nB",Rome,1\nSmith, J,Rome,\n' + ANN + BOB, {}, r"\(line 4\) has 4 values"),
        (HEADER + ANN + "Cy,Rome\n" + BOB, {}, r"\(line 3\) has 2 values"),
        (CLEAN + '"Cy" Y,Rome,1\n', {}, "(?s)line 4 has text after a closing quote.*--quote none"),
        ('id,t\n1,"6\\" pipe"\n', {}, "--escape backslash"),
        ("who\nLee, A\nKim, B\n", {}, "(?s)below a title.*--header 2.*--separator none"),
        ("code\n\nB\n1\n2\n", {}, "(?s)'B' .line 3. could be a column's name.*--header 1.*--header 3"),
        ("Room name\nMain hall\n\nLobby\n1\n2\n", {}, "(?s)below a title, or data.*--header 1.*--header 4"),
        ("shop,1,2,3\nnorth,7,4,9\n", {}, "(?s)names or data.*--header 1"),
        ("2024-01-31,2024-02-29\n", {}, "(?s)is the only one.*--header none"),
        ("firm,rank,n\nShell,1,5\nBP,2,7\nTotal,3,70\n", {}, "(?s)totals or data.*--footer 1.*--footer 0"),
        (CLEAN, {"renames": ("name",)}, "`--rename` cannot be"),
        ("a,A\n1,2\n", {}, "two columns of one name"),
        ("<!DOCTYPE html>\n<p>Sign in, please</p>", {}, "HTML or XML"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "not text"),
        (CLEAN.encode("utf-16")[:-1], {}, "not utf-16 text throughout"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "(?s)not utf-8 text.*--encoding"),
        (CLEAN, {"encoding": "klingon"}, "no encoding 'klingon'"),
        (CLEAN, {"separator": "||"}, "`--separator` cannot be"),
        (CLEAN, {"header": 9}, "empty or past the end"),
        (CLEAN, {"footer": 5}, "no rows of data"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(load, content, options, message):
    with pytest.raises(Invalid, match=message):
        load(content, **options)


def test_too_many_columns_are_refused(load):
    with pytest.raises(Refused, match=r"20,000 columns.*limit is 5,000"):
        load(",".join(f"c{n}" for n in range(20_000)) + "\n" + "1," * 19_999 + "1\n")
