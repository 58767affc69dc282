import { useState } from "preact/hooks";

import { WATCH_OPTIONS } from "../../api/options";
import type { BranchRef, MetadataEdit, Saved } from "../../api/types";
import { TextField } from "../controls/Form";
import { Prompt } from "../controls/Prompt";
import { fittedToMode } from "../options/modes";
import { OptionFields } from "../options/OptionFields";
import { argumentsOf, isSet, type Values } from "../options/values";
import { useClient } from "../useCall";

const OF_THE_WATCH = WATCH_OPTIONS.filter(({ within }) => within !== "metadata");
/** It must be chosen before the rows arrive, so it is not folded away. */
const OF_A_NEW_SOURCE = WATCH_OPTIONS.map((each) =>
  each.name === "sensitivity"
    ? { ...each, group: null }
    : each.name === "mode"
      ? { ...each, placeholder: "Default (append)" }
      : each,
);

interface Props {
  readonly on: BranchRef;
  /** With none, the form asks for it, and for what a new source needs. */
  readonly name?: string;
  /** The watch as it is. */
  readonly values?: Values;
  readonly onSaved: (saved: Saved) => unknown;
  readonly onClose: () => void;
}

export function WatchForm({ on, name: given, values: first = {}, onSaved, onClose }: Props) {
  const client = useClient();
  const [name, setName] = useState(given ?? "");
  const [values, setValues] = useState(first);
  const options = given ? OF_THE_WATCH : OF_A_NEW_SOURCE;
  const save = async () => {
    // A watch is stated whole, so what is empty is left out.
    const set = Object.entries(fittedToMode(values, {})).filter(([, value]) => isSet(value));
    const { metadata, ...watch } = argumentsOf(options, Object.fromEntries(set), {}) as {
      metadata?: MetadataEdit;
    };
    await onSaved(await client.call("dataset.watch", { on, name: name.trim(), watch, metadata }));
  };
  return (
    <Prompt
      title="Watch a folder"
      button="Watch"
      ready={isSet(values.watch) && name.trim() !== ""}
      perform={save}
      onClose={onClose}
    >
      {!given && <TextField label="Source" help="New, or one to add to." value={name} onChange={setName} />}
      <OptionFields
        options={options}
        values={values}
        onChange={(more) => setValues({ ...values, ...more })}
      />
    </Prompt>
  );
}
