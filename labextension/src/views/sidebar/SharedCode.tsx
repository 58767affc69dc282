import { useState } from "preact/hooks";

import type { BranchRef } from "../../api/types";
import { TextField, TextInput } from "../controls/Form";
import { IconButton } from "../controls/IconButton";
import { Prompt } from "../controls/Prompt";
import { useOpened } from "../controls/useOpened";
import { capitalized, number } from "../format";
import { useLive } from "../live";
import { useNavigation } from "../navigation";
import { KINDS, removalOf, type SharedKind } from "../sharedCode/kinds";
import { useClient } from "../useCall";
import { Item, Listing } from "./Listing";
import { Removal } from "./Removal";

const MOST_LISTED = 50;

/** A branch's tests, checks, macros and modules. */
export function SharedCode({ on }: { on: BranchRef }) {
  const [words, setWords] = useState("");
  return (
    <>
      <div class="bf-Actions">
        <TextInput label="Find by name" placeholder="Find by name" value={words} onChange={setWords} />
      </div>
      {(Object.keys(KINDS) as SharedKind[]).map((kind) => (
        <OfKind key={kind} on={on} kind={kind} words={words.trim().toLowerCase()} />
      ))}
    </>
  );
}

function OfKind({ on, kind, words }: { on: BranchRef; kind: SharedKind; words: string }) {
  const client = useClient();
  const { open } = useNavigation();
  const all = useLive(`${kind}.list`, { on });
  const adding = useOpened<true>(`The new ${kind}`, (_, close) => (
    <New on={on} kind={kind} onClose={close} />
  ));
  const found = all.result?.filter(({ name, used_by }) =>
    [name, ...used_by].some((each) => each.toLowerCase().includes(words)),
  );
  const more = (found?.length ?? 0) - MOST_LISTED;
  const title = `${capitalized(kind)}s`;
  return (
    <section aria-label={title}>
      <div class="bf-Sidebar-heading">
        {title}
        <span class="bf-Header-end">
          {kind === "test" && !!all.result?.length && (
            <IconButton
              icon="play"
              label="Run the tests"
              onClick={() => open({ view: "tests", at: { on } })}
            />
          )}
          <IconButton icon="add" label={`New ${kind}`} onClick={() => adding.open(true)} />
        </span>
      </div>
      {adding.form}
      <Listing
        answer={{ ...all, result: found?.slice(0, MOST_LISTED) }}
        empty={all.result?.length ? "None matches." : KINDS[kind].what}
      >
        {(info) => (
          <Item
            key={info.name}
            title={info.name}
            facts={KINDS[kind].facts(info)}
            onOpen={() => open({ view: "shared", at: { on, kind, name: info.name } })}
          >
            <Removal
              what={info.name}
              consequence={removalOf(kind, on)}
              perform={() => client.call(`${kind}.delete`, { on, name: info.name })}
            />
          </Item>
        )}
      </Listing>
      {more > 0 && <div class="bf-Caption">And {number(more)} more. Find them by name.</div>}
    </section>
  );
}

function New({ on, kind, onClose }: { on: BranchRef; kind: SharedKind; onClose: () => void }) {
  const client = useClient();
  const { open } = useNavigation();
  const [name, setName] = useState("");
  const perform = async () => {
    // The name is checked now, before any code is written under it.
    const proper = await client.call("shared.name", { on, kind, name: name.trim() });
    open({ view: "shared", at: { on, kind, name: proper } });
  };
  return (
    <Prompt
      title={`New ${kind}`}
      button="Start writing"
      ready={name.trim() !== ""}
      perform={perform}
      onClose={onClose}
    >
      <TextField label="Name" value={name} onChange={setName} />
    </Prompt>
  );
}
