import { useAnswer, useClient } from "./useCall";

/** Puts back into a text what was withheld from it under the id `detail`. That reaches no notebook from here. */
export function useWhole(detail: string | null): (saved: string) => string {
  const client = useClient();
  const { result = [] } = useAnswer(detail ?? "", () =>
    detail ? client.call("run.detail", { id: detail }) : Promise.resolve([]),
  );
  return (text) => result.reduce((so, { saved, whole }) => so.replace(saved, () => whole), text);
}
