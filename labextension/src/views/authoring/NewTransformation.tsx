import { useState } from "preact/hooks";

import type { BranchRef, Language } from "../../api/types";
import { Field, TextField } from "../controls/Form";
import { Picker } from "../controls/Picker";
import { Prompt } from "../controls/Prompt";
import { useNavigation } from "../navigation";
import { useClient } from "../useCall";
import { LANGUAGES, openSubject } from "./subject";

export function NewTransformation({ on, onClose }: { on: BranchRef; onClose: () => void }) {
  const client = useClient();
  const { open } = useNavigation();
  const [name, setName] = useState("");
  const [language, setLanguage] = useState<Language>("sql");
  const perform = async () => {
    const at = { on, name: name.trim(), language };
    // Opening it as steps has the service check the name now, before any code is written under it.
    await openSubject(client, { ...at, language: "steps" });
    open({ view: "code", at });
  };
  return (
    <Prompt
      title="New transformation"
      button="Start writing"
      ready={name.trim() !== ""}
      perform={perform}
      onClose={onClose}
    >
      <TextField label="Name" help="Its dataset has the same name." value={name} onChange={setName} />
      <Field label="Written in">
        <Picker
          label="Written in"
          value={language}
          options={Object.keys(LANGUAGES) as Language[]}
          nameOf={(each) => LANGUAGES[each]}
          onChange={setLanguage}
        />
      </Field>
    </Prompt>
  );
}
