import { useState } from "preact/hooks";

import type { BranchRef, ClusterInfo } from "../../api/types";
import { Badge } from "../Badge";
import { TextField } from "../controls/Form";
import { IconButton } from "../controls/IconButton";
import { Picker } from "../controls/Picker";
import { Prompt } from "../controls/Prompt";
import { useOpened } from "../controls/useOpened";
import { ProblemNotice } from "../Notice";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { Item, Listing } from "./Listing";
import { useLive } from "../live";
import { Removal } from "./Removal";

export function Clusters({ on }: { on: BranchRef }) {
  const client = useClient();
  const action = useAction();
  const clusters = useLive("cluster.list", {});
  const current = useLive("cluster.current", { on });
  const editing = useOpened<{ cluster?: ClusterInfo }>("The cluster's form", ({ cluster }, close) => (
    <ClusterForm cluster={cluster} onClose={close} />
  ));
  const use = (name: string) =>
    action.perform(() => client.call("cluster.use", { on, name }).then(current.retry));
  const problem = action.problem ?? current.problem;

  return (
    <section aria-label="Cluster">
      <div class="bf-Sidebar-heading">Cluster</div>
      <div class="bf-Sidebar-row">
        <Picker
          label="Cluster of this branch"
          value={current.result?.name ?? ""}
          placeholder="Loading…"
          options={clusters.result?.map(({ name }) => name) ?? []}
          onChange={use}
        />
        <IconButton icon="add" label="Add a cluster" onClick={() => editing.open({})} />
      </div>
      {problem && <ProblemNotice problem={problem} />}
      <Listing answer={clusters} empty="There are no clusters.">
        {(cluster) => (
          <Item
            key={cluster.name}
            title={cluster.name}
            mark={cluster.name === current.result?.name && <Badge tone="info">in use</Badge>}
            facts={cluster.summary}
            onOpen={cluster.built_in ? undefined : () => editing.open({ cluster })}
          >
            {!cluster.built_in && (
              <Removal
                what={cluster.name}
                consequence="Its settings are removed from the project."
                perform={() => client.call("cluster.remove", { name: cluster.name })}
              />
            )}
          </Item>
        )}
      </Listing>
      {editing.form}
    </section>
  );
}

function settingsOf(text: string): Record<string, string> {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => line.split("=")).map(([key = "", ...value]) => [key.trim(), value.join("=").trim()]),
  );
}

function ClusterForm({ cluster, onClose }: { cluster?: ClusterInfo; onClose: () => void }) {
  const client = useClient();
  const before = cluster?.conf ?? {};
  const first = {
    name: cluster?.name ?? "",
    spark: cluster?.spark ?? "",
    python: cluster?.python ?? "",
    memory: cluster?.memory ?? "",
    threads: String(cluster?.threads ?? ""),
    conf: Object.entries(before)
      .map((entry) => entry.join("="))
      .join("\n"),
  };
  const [answers, setAnswers] = useState(first);
  const field = (which: keyof typeof first) => ({
    value: answers[which],
    onChange: (value: string) => setAnswers({ ...answers, [which]: value }),
  });

  const perform = () => {
    // Credentials arrive hidden, so whatever was not changed must not be sent back.
    const changed = (which: keyof typeof first) =>
      answers[which] === first[which] ? undefined : answers[which].trim();
    const conf = settingsOf(answers.spark.trim() ? answers.conf : "");
    const threads = changed("threads");
    const settings = {
      name: answers.name.trim(),
      spark: changed("spark"),
      python: changed("python"),
      memory: changed("memory"),
      threads: threads === undefined ? undefined : Number(threads),
      conf: Object.fromEntries(Object.entries(conf).filter(([key, value]) => before[key] !== value)),
    };
    return cluster
      ? client.call("cluster.edit", {
          ...settings,
          remove_conf: Object.keys(before).filter((key) => !(key in conf)),
        })
      : client.call("cluster.add", settings);
  };
  const counts = /^\d*$/.test(answers.threads.trim());

  return (
    <Prompt
      title={cluster ? `Cluster ${cluster.name}` : "New cluster"}
      button="Save"
      ready={answers.name.trim() !== "" && counts}
      perform={perform}
      onClose={onClose}
    >
      {!cluster && <TextField label="Name" {...field("name")} />}
      <TextField
        label="Spark"
        placeholder="local[4], spark://… or sc://…"
        help="Leave it empty for the embedded engine."
        {...field("spark")}
      />
      <TextField label="Python" placeholder="Another interpreter's path" {...field("python")} />
      <TextField label="Memory" placeholder="4GB" {...field("memory")} />
      <TextField label="Threads" help={counts ? undefined : "Give a whole number."} {...field("threads")} />
      {answers.spark && (
        <TextField
          label="Spark settings"
          placeholder="key=value, one a line"
          multiline
          wide
          {...field("conf")}
        />
      )}
    </Prompt>
  );
}
