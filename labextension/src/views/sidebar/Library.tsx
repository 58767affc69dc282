import { useState } from "preact/hooks";

import { Badge } from "../Badge";
import { Button } from "../controls/Button";
import { TextInput } from "../controls/Form";
import { counted } from "../format";
import { useNavigation } from "../navigation";
import { useSettled } from "../useSettled";
import { Item, Listing } from "./Listing";
import { useLive } from "../live";

export function Library() {
  const { open } = useNavigation();
  const [search, setSearch] = useState("");
  const [labels, setLabels] = useState<readonly string[]>([]);
  const words = useSettled(search).split(/\s+/).filter(Boolean);
  const entries = useLive("library.search", { words, labels });
  const offered = [
    ...new Set([...labels, ...(entries.result?.flatMap((entry) => entry.labels) ?? [])]),
  ].sort();
  const toggle = (label: string) =>
    setLabels(labels.includes(label) ? labels.filter((one) => one !== label) : [...labels, label]);
  const empty =
    words.length + labels.length > 0
      ? "No dataset matches."
      : "The library is empty. Reference a dataset, and other dataflows can read it.";

  return (
    <>
      <div class="bf-Actions">
        <TextInput
          label="Search the library"
          placeholder="Name, label or description"
          value={search}
          onChange={setSearch}
        />
        {offered.map((label) => (
          <Button key={label} pressed={labels.includes(label)} onClick={() => toggle(label)}>
            {label}
          </Button>
        ))}
      </div>
      <Listing answer={entries} empty={empty}>
        {(entry) => {
          const [dataflow = "", name = ""] = entry.name.split(".");
          return (
            <Item
              key={entry.name}
              title={entry.name}
              mark={
                entry.orphaned ? (
                  <Badge tone="warning">orphaned</Badge>
                ) : (
                  entry.classification && <Badge>{entry.classification}</Badge>
                )
              }
              facts={[counted(entry.row_count, "row"), entry.sensitivity, entry.title ?? entry.description]
                .filter(Boolean)
                .join(" · ")}
              onOpen={() => open({ view: "dataset", at: { on: { dataflow, branch: "main" }, name } })}
            />
          );
        }}
      </Listing>
    </>
  );
}
