import { PostgreSQL, SQLDialect } from "@codemirror/lang-sql";
import { LRLanguage } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { parser as python } from "@lezer/python";
import { parser as yaml } from "@lezer/yaml";

const duckdb = SQLDialect.define({
  // PostgreSQL's own list has hundreds of words, such as `name` and `id`, that are more often columns.
  keywords:
    "all and anti any as asc asof between by case cast collate columns cross cube current desc distinct " +
    "else end escape except exclude exists filter first following from full glob group grouping having " +
    "ilike in inner intersect interval is join last lateral left like limit natural not nulls offset on " +
    "or order outer over partition pivot positional preceding qualify range recursive rename replace " +
    "right rollup row rows sample select semi sets similar then try_cast unbounded union unpivot using " +
    "values when where window with within",
  types: PostgreSQL.spec.types,
  specialVar: "$",
});

/** Low-code steps are written in YAML. */
export function languageSupport(language: string | null): Extension {
  switch (language) {
    case null:
      return [];
    case "sql":
      return duckdb.language;
    case "python":
      return LRLanguage.define({ parser: python, languageData: { commentTokens: { line: "#" } } });
    default:
      return LRLanguage.define({ parser: yaml });
  }
}
