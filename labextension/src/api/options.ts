// Generated from `branchflow_jupyter.api`. To update it: uv run scripts/generate_types.py

export type OptionKind = "variant" | "switch" | "choice" | "text" | "pairs" | "list";

export interface Option {
  readonly name: string;
  readonly flags: ReadonlyArray<string>;
  readonly kind: OptionKind;
  readonly label: string;
  readonly help: string;
  readonly choices: ReadonlyArray<string>;
  readonly choice_labels: Readonly<Record<string, string>>;
  readonly placeholder: string;
  readonly multiline: boolean;
  readonly group: string | null;
  readonly needs: "python" | "dataset" | null;
  readonly within: string | null;
  readonly blank: unknown;
}

export const TRANSFORM_OPTIONS: readonly Option[] = [
  {"name": "language", "flags": ["--python", "--steps"], "kind": "variant", "label": "Written in", "help": "a SQL query, Python that defines transform(), or low-code steps in YAML", "choices": ["sql", "python", "steps"], "choice_labels": {"sql": "SQL", "python": "Python", "steps": "Low-code"}, "placeholder": "", "multiline": false, "group": null, "needs": null, "within": null, "blank": ""},
  {"name": "pure", "flags": ["--pure"], "kind": "switch", "label": "Pure", "help": "the Python's rows follow from its code, variables and inputs alone", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": false, "group": null, "needs": "python", "within": null, "blank": false},
  {"name": "inputs", "flags": ["--input"], "kind": "pairs", "label": "Inputs", "help": "give a Python parameter a dataset of another name", "choices": [], "choice_labels": {}, "placeholder": "Parameter=Dataset", "multiline": false, "group": "Columns and batches", "needs": "python", "within": null, "blank": {}},
  {"name": "types", "flags": ["--type"], "kind": "pairs", "label": "Column types", "help": "declare a column's type, in SQL spelling", "choices": [], "choice_labels": {}, "placeholder": "Column=Type", "multiline": false, "group": "Columns and batches", "needs": "dataset", "within": null, "blank": {}},
  {"name": "feed", "flags": ["--feed"], "kind": "text", "label": "Feed", "help": "the dataset whose batches an append step takes, or `none`", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": false, "group": "Columns and batches", "needs": null, "within": null, "blank": ""},
  {"name": "writer", "flags": ["--writer"], "kind": "switch", "label": "Writer", "help": "it has no output, and acts on the outside world", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": false, "group": "On branches", "needs": "python", "within": null, "blank": false},
  {"name": "unsafe", "flags": ["--unsafe"], "kind": "switch", "label": "Unsafe", "help": "it is blocked on a branch until marked safe there", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": false, "group": "On branches", "needs": null, "within": null, "blank": false},
  {"name": "main_only", "flags": ["--main-only"], "kind": "switch", "label": "Main only", "help": "it never runs on a branch", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": false, "group": "On branches", "needs": null, "within": null, "blank": false},
  {"name": "allow_branch_inputs", "flags": ["--allow-branch-inputs"], "kind": "switch", "label": "Allow branch inputs", "help": "production may read another branch's dataset through it", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": false, "group": "On branches", "needs": null, "within": null, "blank": false},
  {"name": "mode", "flags": ["--mode"], "kind": "choice", "label": "Refresh mode", "help": "whether a write replaces the rows or adds to them", "choices": ["replace", "append"], "choice_labels": {}, "placeholder": "Default (replace)", "multiline": false, "group": null, "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "key", "flags": ["--key"], "kind": "list", "label": "Key", "help": "columns that are checked to be unique and never null", "choices": [], "choice_labels": {}, "placeholder": "Add a column", "multiline": false, "group": "Columns and batches", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "title", "flags": ["--title"], "kind": "text", "label": "Title", "help": "the dataset's display name", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": false, "group": "Metadata", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "description", "flags": ["--description"], "kind": "text", "label": "Description", "help": "what the dataset holds", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": true, "group": "Metadata", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "owner", "flags": ["--owner"], "kind": "text", "label": "Owner", "help": "who answers for the dataset", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": false, "group": "Metadata", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "classification", "flags": ["--class"], "kind": "choice", "label": "Classification", "help": "how refined it is", "choices": ["bronze", "silver", "gold"], "choice_labels": {}, "placeholder": "None", "multiline": false, "group": "Metadata", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "labels", "flags": ["--label"], "kind": "list", "label": "Labels", "help": "all its labels, by which the library finds it", "choices": [], "choice_labels": {}, "placeholder": "Add a label", "multiline": false, "group": "Metadata", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "sensitivity", "flags": ["--sensitivity"], "kind": "choice", "label": "Sensitivity", "help": "who may see it, for a dataset with no inputs", "choices": ["public", "internal", "confidential", "restricted"], "choice_labels": {}, "placeholder": "Default", "multiline": false, "group": "Metadata", "needs": "dataset", "within": "metadata", "blank": null},
];

export const IMPORT_OPTIONS: readonly Option[] = [
  {"name": "separator", "flags": ["--separator"], "kind": "text", "label": "Separator", "help": "what separates a text file's columns: a character, tab or space", "choices": [], "choice_labels": {}, "placeholder": "Detect", "multiline": false, "group": "How to read it", "needs": null, "within": "options", "blank": "auto"},
  {"name": "quote", "flags": ["--quote"], "kind": "text", "label": "Quote", "help": "what encloses a text file's values: a character, or none", "choices": [], "choice_labels": {}, "placeholder": "Detect", "multiline": false, "group": "How to read it", "needs": null, "within": "options", "blank": "auto"},
  {"name": "encoding", "flags": ["--encoding"], "kind": "text", "label": "Encoding", "help": "a text file's encoding, such as utf-8 or cp1252", "choices": [], "choice_labels": {}, "placeholder": "Detect", "multiline": false, "group": "How to read it", "needs": null, "within": "options", "blank": "auto"},
  {"name": "header", "flags": ["--header"], "kind": "text", "label": "Header line", "help": "the line or row that holds the column names, from 1, or none", "choices": [], "choice_labels": {}, "placeholder": "Detect", "multiline": false, "group": "How to read it", "needs": null, "within": "options", "blank": "auto"},
  {"name": "footer", "flags": ["--footer"], "kind": "text", "label": "Footer rows", "help": "how many rows at the end are not data; 0 keeps a totals row", "choices": [], "choice_labels": {}, "placeholder": "Detect", "multiline": false, "group": "How to read it", "needs": null, "within": "options", "blank": "auto"},
  {"name": "decimal", "flags": ["--decimal"], "kind": "choice", "label": "Decimal mark", "help": "what stands before a number's fraction", "choices": ["point", "comma"], "choice_labels": {}, "placeholder": "Detect", "multiline": false, "group": "How to read it", "needs": null, "within": "options", "blank": "auto"},
  {"name": "dates", "flags": ["--dates"], "kind": "choice", "label": "Order of dates", "help": "the order of day, month and year", "choices": ["dmy", "mdy", "ymd"], "choice_labels": {}, "placeholder": "Detect", "multiline": false, "group": "How to read it", "needs": null, "within": "options", "blank": "auto"},
  {"name": "nulls", "flags": ["--null"], "kind": "list", "label": "Null markers", "help": "texts that mean a missing value, in text columns too", "choices": [], "choice_labels": {}, "placeholder": "Add a marker", "multiline": false, "group": "How to read it", "needs": null, "within": "options", "blank": ["auto"]},
  {"name": "sheet", "flags": ["--sheet"], "kind": "text", "label": "Sheet", "help": "a workbook's sheet, by name or by number from 1", "choices": [], "choice_labels": {}, "placeholder": "Detect", "multiline": false, "group": "How to read it", "needs": null, "within": "options", "blank": "auto"},
  {"name": "records", "flags": ["--records"], "kind": "text", "label": "Path to JSON rows", "help": "where a JSON document keeps its rows, as in data.items", "choices": [], "choice_labels": {}, "placeholder": "Detect", "multiline": false, "group": "How to read it", "needs": null, "within": "options", "blank": "auto"},
  {"name": "member", "flags": ["--member"], "kind": "text", "label": "File in a zip", "help": "the file to read in a zip archive", "choices": [], "choice_labels": {}, "placeholder": "Detect", "multiline": false, "group": "How to read it", "needs": null, "within": "options", "blank": "auto"},
  {"name": "types", "flags": ["--type"], "kind": "pairs", "label": "Column types", "help": "declare a column's type, in SQL spelling", "choices": [], "choice_labels": {}, "placeholder": "Column=Type", "multiline": false, "group": "Columns and batches", "needs": "dataset", "within": null, "blank": {}},
  {"name": "mode", "flags": ["--mode"], "kind": "choice", "label": "Refresh mode", "help": "whether a write replaces the rows or adds to them", "choices": ["replace", "append"], "choice_labels": {}, "placeholder": "Default (replace)", "multiline": false, "group": null, "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "key", "flags": ["--key"], "kind": "list", "label": "Key", "help": "columns that are checked to be unique and never null", "choices": [], "choice_labels": {}, "placeholder": "Add a column", "multiline": false, "group": "Columns and batches", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "title", "flags": ["--title"], "kind": "text", "label": "Title", "help": "the dataset's display name", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": false, "group": "Metadata", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "description", "flags": ["--description"], "kind": "text", "label": "Description", "help": "what the dataset holds", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": true, "group": "Metadata", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "owner", "flags": ["--owner"], "kind": "text", "label": "Owner", "help": "who answers for the dataset", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": false, "group": "Metadata", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "classification", "flags": ["--class"], "kind": "choice", "label": "Classification", "help": "how refined it is", "choices": ["bronze", "silver", "gold"], "choice_labels": {}, "placeholder": "None", "multiline": false, "group": "Metadata", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "labels", "flags": ["--label"], "kind": "list", "label": "Labels", "help": "all its labels, by which the library finds it", "choices": [], "choice_labels": {}, "placeholder": "Add a label", "multiline": false, "group": "Metadata", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "sensitivity", "flags": ["--sensitivity"], "kind": "choice", "label": "Sensitivity", "help": "who may see it, for a dataset with no inputs", "choices": ["public", "internal", "confidential", "restricted"], "choice_labels": {}, "placeholder": "Default", "multiline": false, "group": "Metadata", "needs": "dataset", "within": "metadata", "blank": null},
  {"name": "again", "flags": ["--again"], "kind": "switch", "label": "New batch", "help": "make a new batch even of rows that were imported before", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": false, "group": "Columns and batches", "needs": null, "within": null, "blank": false},
  {"name": "overwrite", "flags": ["--overwrite"], "kind": "switch", "label": "Drop waiting batches", "help": "drop the earlier batches that an append step has yet to take", "choices": [], "choice_labels": {}, "placeholder": "", "multiline": false, "group": "Columns and batches", "needs": null, "within": null, "blank": false},
];
