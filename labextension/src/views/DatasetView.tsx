import { useState } from "preact/hooks";

import type { DatasetInfo } from "../api/types";
import { Button } from "./controls/Button";
import { TabPanel, Tabs } from "./controls/Tabs";
import { RebuildStatus } from "./correcting/RebuildStatus";
import { useCorrections, type Correction } from "./correcting/useCorrections";
import { Access } from "./dataset/Access";
import { Columns } from "./dataset/Columns";
import { DatasetHeader } from "./dataset/DatasetHeader";
import { DeedQuestion } from "./dataset/DeedQuestion";
import { clone, discard, reference, reset, type Deed } from "./dataset/deeds";
import { Elsewhere } from "./dataset/Elsewhere";
import { Files } from "./dataset/Files";
import { History } from "./dataset/History";
import { MetadataForm } from "./dataset/MetadataForm";
import { Preview } from "./dataset/Preview";
import { Refreshing } from "./dataset/Refreshing";
import { useNavigation } from "./navigation";
import { Notice, ProblemNotice, Prose } from "./Notice";
import { useProfiles } from "./profile/Profiles";
import { useName } from "./renames";
import { useMakeTest } from "./tests/useMakeTest";

const TABS = ["Rows", "Columns", "Metadata", "History", "Access", "Files", "Use it elsewhere"] as const;

export function DatasetView({ dataset, refresh }: { dataset: DatasetInfo; refresh: () => Promise<void> }) {
  const { name, rows, origin, refusals } = dataset;
  const { open } = useNavigation();
  const profiles = useProfiles(rows?.row_count && !dataset.closed ? rows.token : undefined);
  const [tab, setTab] = useState<(typeof TABS)[number]>("Rows");
  const [deed, setDeed] = useState<Deed>();
  const [done, setDone] = useState("");
  const ask = (next?: Deed) => {
    setDone("");
    setDeed(next);
  };
  const finish = async (words: string) => {
    await refresh();
    setDeed(undefined);
    setDone(words);
  };
  const corrections = useCorrections(finish, dataset);
  const correct = (kind: Correction["kind"]) => {
    ask();
    corrections.open({ kind, dataset });
  };
  const [making, makeTest] = useMakeTest(dataset.on, name);
  useName(dataset.on, name, "metadata", "rebuild");

  return (
    <section class="bf-View bf-Dataset" aria-label={`Dataset ${name}`}>
      <DatasetHeader dataset={dataset} />
      <Refreshing dataset={dataset} />
      <RebuildStatus dataset={dataset} onAsk={ask} />
      {rows && origin.stale && !dataset.awaits && (
        <Notice tone="warning">These rows are stale: {origin.stale}.</Notice>
      )}
      {dataset.freshness === "waiting" && (
        <Notice tone="warning">
          <div>
            <Prose text={`Data waits: ${dataset.reason}.`} />
          </div>
        </Notice>
      )}
      <div class="bf-Toolbar">
        <Tabs
          names={TABS.filter((each) => each !== "Files" || dataset.source)}
          current={tab}
          onChange={(next) => {
            setDone("");
            setTab(next);
          }}
        />
        <span class="bf-Header-end">
          {rows && (
            <Button
              look="plain"
              title="Ask about these rows in SQL"
              onClick={() => open({ view: "sql", at: { on: dataset.on, dataset: name } })}
            >
              Query
            </Button>
          )}
          {!dataset.source && !dataset.orphaned && (
            <Button
              look="plain"
              title="Draft a test of its step from a few real rows"
              disabled={making.busy}
              onClick={makeTest}
            >
              {making.busy ? "Drafting…" : "Make a test"}
            </Button>
          )}
          {!dataset.referenced && (
            <Button
              look="plain"
              title={refusals.reference ?? "List it in the library"}
              onClick={() => ask(reference(dataset))}
            >
              Reference
            </Button>
          )}
          {refusals.clone === null && (
            <Button
              look="plain"
              title="Give this branch production's rows and state"
              onClick={() => ask(clone(dataset))}
            >
              Clone
            </Button>
          )}
          {refusals.clone === null && rows && !origin.inherited && (
            <Button look="plain" title="Read production's rows again" onClick={() => ask(discard(dataset))}>
              Discard
            </Button>
          )}
          <Button
            look="plain"
            title={refusals.edit ?? "Correct its rows, columns, types or mode"}
            onClick={() => correct("rebuild")}
          >
            Rebuild
          </Button>
          <Button
            look="plain"
            title={refusals.edit ?? "Give it another name"}
            onClick={() => correct("rename")}
          >
            Rename
          </Button>
          <Button
            look="plain"
            title={refusals.reset ?? "Empty it, and keep its columns"}
            onClick={() => ask(reset(dataset))}
          >
            Reset data
          </Button>
        </span>
      </div>
      {deed && <DeedQuestion key={deed.question} deed={deed} onDone={finish} onClose={() => ask()} />}
      {corrections.form}
      {making.problem && <ProblemNotice problem={making.problem} />}
      <div aria-live="polite">
        {done && (
          <Notice tone="success">
            <div>
              <Prose text={done} />
            </div>
          </Notice>
        )}
      </div>
      <TabPanel name="Rows" current={tab}>
        <Preview dataset={dataset} profiles={profiles} onAsk={ask} />
      </TabPanel>
      <TabPanel name="Columns" current={tab}>
        <Columns dataset={dataset} profiles={profiles} onAsk={ask} onSaved={refresh} />
      </TabPanel>
      <TabPanel name="Metadata" current={tab}>
        <MetadataForm dataset={dataset} onSaved={finish} />
      </TabPanel>
      <TabPanel name="History" current={tab}>
        <History dataset={dataset} onAsk={ask} />
      </TabPanel>
      <TabPanel name="Files" current={tab}>
        <Files dataset={dataset} onSaved={finish} />
      </TabPanel>
      <TabPanel name="Access" current={tab}>
        <Access dataset={dataset} />
      </TabPanel>
      <TabPanel name="Use it elsewhere" current={tab}>
        <Elsewhere dataset={dataset} />
      </TabPanel>
    </section>
  );
}
