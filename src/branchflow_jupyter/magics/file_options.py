"""The options of `%dataset import` that say how to read a file: one for each field of `FileOptions`."""

from ..model.files import AUTO
from .grammar import arg, many

FILE_OPTIONS = (
    arg("--separator", "what separates a text file's columns: a character, tab or space", metavar="CHAR"),
    arg("--quote", "what encloses a text file's values: a character, or none", metavar="CHAR"),
    arg("--encoding", "a text file's encoding, such as utf-8 or cp1252", metavar="NAME"),
    arg("--header", "the line or row that holds the column names, or none", metavar="N"),
    arg("--footer", "how many rows at the end are not data; 0 keeps a totals row", metavar="N"),
    arg("--decimal", "the decimal mark", choices=["point", "comma", AUTO]),
    arg("--dates", "the order of day, month and year", choices=["dmy", "mdy", "ymd", AUTO]),
    many("--null", "TEXT", "markers that mean a missing value, in text columns too", dest="nulls"),
    arg("--sheet", "a workbook's sheet, by name or number", metavar="NAME"),
    arg("--records", "where a JSON document keeps its rows, as in data.items", metavar="PATH"),
    arg("--member", "the file to read in a zip archive", metavar="NAME"),
)
