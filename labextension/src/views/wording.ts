/** The service words its messages for cells. Here each flag and magic in one becomes the control that does the same. */

import { CHECK_OPTIONS, IMPORT_OPTIONS, TRANSFORM_OPTIONS, WATCH_OPTIONS } from "../api/options";

export interface Words {
  readonly text: string;
  readonly as?: "code" | "control";
}

/** A sentence that only someone who types has a use for. */
const FOR_TYPING = /(?<=\.) In (?:a cell|Python): (?:[^`.]*`[^`]*`)+[^`.]*\./g;

const GRAPH = " in the graph";
const SIDEBAR = " in the sidebar";
const DATASET = " on the dataset's screen";
const FILES = " under the dataset's Files";
const REBUILD = " in the dataset's Rebuild form";
const CLUSTER = " in the cluster's form";

/** How a command starts, its control, and where that is. The first that fits counts. A capture is what it acts on. */
export const CONTROLS: readonly (readonly [RegExp, string, string])[] = [
  [/^%dataflow create/, "New dataflow", SIDEBAR],
  [/^%dataflow use/, "Dataflow", SIDEBAR],
  [/^%dataflow deploy/, "Deploy", SIDEBAR],
  [/^%dataflow set --owner/, "Hand the dataflow over", SIDEBAR],
  [/^%dataflow delete/, "Delete", " beneath the sidebar's branches"],
  [/^%branch create .*--again/, "Allow the name of a merged branch", ""],
  [/^%branch create/, "Create a branch", SIDEBAR],
  [/^%branch (?:switch|list)/, "Branches", SIDEBAR],
  [/^%branch update/, "Update", SIDEBAR],
  [/^%branch versions/, "Versions", SIDEBAR],
  [/^%%transform/, "New transformation", SIDEBAR],
  [/^%transform load (\S+)/, "Edit the code", GRAPH],
  [/^%transform mark-safe (\S+)/, "Mark safe", GRAPH],
  [/^%transform delete (\S+)/, "Delete", GRAPH],
  [/^%run_transform (\S+)\+$/, "Run downstream", GRAPH],
  [/^%run_transform (\S+)$/, "Run", GRAPH],
  [/^%run_transform$/, "Run what is stale", GRAPH],
  [/^%runs log/, "Log", " beside the step"],
  [/^%runs$/, "Executions", SIDEBAR],
  [/^%dataset import/, "Import a file", SIDEBAR],
  [/^%dataset watch/, "Watch a folder", " under Import a file"],
  [/^%dataset files/, "Files", DATASET],
  [/^%dataset take-file/, "Take", FILES],
  [/^%dataset skip-file/, "Skip", FILES],
  [/^%dataset (?:history|restore)/, "History", DATASET],
  [/^%dataset drop-column/, "Delete", " beside the column"],
  [/^%dataset drop-batch/, "Drop the batch", " beside the step"],
  [/^%dataset reset/, "Reset data", DATASET],
  [/^%dataset clone/, "Clone", DATASET],
  [/^%dataset reference/, "Reference", DATASET],
  [/^%dataset rebuild .*--undo|^--undo$/, "Undo the rebuild", DATASET],
  [/^%dataset rebuild .*--erase/, "Erase", REBUILD],
  [/^%dataset rebuild/, "Rebuild", DATASET],
  [/^%%dataset rebuild .*--again/, "Apply again", ""],
  [/^%%dataset rebuild/, "By a query over its rows", REBUILD],
  [/^%dataset rename/, "Rename", DATASET],
  [/^--rebuild$/, "Save with a rebuild", ""],
  [/^--erase$/, "Erase", ""],
  [/^--exempt$/, "Exempt", ""],
  [/^--exempt (.+)/, "Exempt", REBUILD],
  [/^%lineage/, "Only its lineage", GRAPH],
  [/^%dataset set/, "Metadata", DATASET],
  [/^%variable set/, "Set a variable", SIDEBAR],
  [/^%connection add/, "Add a connection", SIDEBAR],
  [/^--type text$/, "Type", ": `text`"],
  [/^%cluster add/, "Add a cluster", SIDEBAR],
  [/^(?:%cluster edit \S+ )?--(?:no-)?conf\b ?(.*)/, "Spark settings", CLUSTER],
  [/^(?:%cluster edit \S+ )?--spark\b ?(.*)/, "Spark", CLUSTER],
  [/^(?:%cluster edit \S+ )?--memory\b ?(.*)/, "Memory", CLUSTER],
  [/^(?:%cluster edit \S+ )?--threads\b ?(.*)/, "Threads", CLUSTER],
  [/^(?:%cluster edit \S+ )?--python (.+)/, "Python", CLUSTER],
  [/^%cluster(?: (?:use|list|edit)\b|$)/, "Cluster", SIDEBAR],
  [/^%alert allow/, "Allow a place", " under Alerts in the sidebar"],
  [/^%alert list/, "Alerts", SIDEBAR],
  [/^%merge submit/, "Submit", SIDEBAR],
  [/^%merge list/, "Requests", SIDEBAR],
  [/^%merge revert/, "Revert", " on the request"],
  [/^--break-readers$/, "Break these readers", ""],
  [/^%library$/, "Library", SIDEBAR],
];

export function forScreens(text: string): Words[] {
  return split(text.replace(FOR_TYPING, "")).flatMap(
    (words) => (words.as === "code" && (command(words.text) ?? option(words.text))) || words,
  );
}

/** The same for a tooltip or a toast, which has no styles. */
export function plain(text: string | null | undefined): string | undefined {
  return text
    ? forScreens(text)
        .map((words) => (words.as === "control" ? `“${words.text}”` : words.text))
        .join("")
    : undefined;
}

function split(text: string): Words[] {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 ? { text: part, as: "code" } : { text: part }));
}

/** A value after `before`, unless it only stands for one, as NAME does. */
function valued(before: string, value = ""): Words[] {
  return /^(?:NAME|PATH|URL|)$/.test(value) ? [] : [{ text: before }, { text: value, as: "code" }];
}

function command(typed: string): Words[] | undefined {
  for (const [pattern, control, where] of CONTROLS) {
    const match = pattern.exec(typed);
    if (match) {
      const subject = valued(where === GRAPH ? " on " : ": ", match[1]);
      // A flag alone is named by the form that has it, which needs no directions.
      const place = where === CLUSTER && typed.startsWith("--") && !match[1] ? "" : where;
      return [{ text: control, as: "control" }, ...subject, ...split(place)];
    }
  }
  return undefined;
}

function option(typed: string): Words[] | undefined {
  const [, negated, name, value = ""] = /^--(no-)?(\S+) ?(.*)/.exec(typed) ?? [];
  const options = [...TRANSFORM_OPTIONS, ...IMPORT_OPTIONS, ...CHECK_OPTIONS, ...WATCH_OPTIONS];
  const found = options.find(({ flags }) => flags.includes(`--${name}`));
  if (!found || !name) {
    return undefined;
  }
  const control: Words = { text: found.label, as: "control" };
  if (negated || value === "auto") {
    return [{ text: "an empty " }, control];
  }
  return [control, ...valued(": ", found.choice_labels[name] ?? value.replace(/^(["'])(.*)\1$/, "$2"))];
}
