import { useState } from "preact/hooks";

import type { BranchRef, Language } from "../../api/types";
import { TextField } from "../controls/Form";
import { Prompt } from "../controls/Prompt";
import { useNavigation } from "../navigation";
import { OptionFields } from "../options/OptionFields";
import { useClient } from "../useCall";
import { LANGUAGE, openSubject } from "./subject";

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
      <OptionFields
        options={LANGUAGE}
        values={{ language }}
        onChange={(changed) => setLanguage(changed.language as Language)}
      />
    </Prompt>
  );
}
