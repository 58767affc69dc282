import type { RebuildInfo, RequestInfo } from "../../api/types";
import { Badge } from "../Badge";
import { CodeText } from "../code/CodeText";
import { Section } from "../controls/Section";
import { Notice, Prose } from "../Notice";

/** The datasets that a request rebuilds or renames. */
export function Corrections({ request: { rebuilds, renames } }: { request: RequestInfo }) {
  return (
    <>
      {rebuilds.length > 0 && (
        <Section title="What it rebuilds">
          <ul class="bf-Entries">
            {rebuilds.map((rebuild) => (
              <Rebuild key={rebuild.dataset} rebuild={rebuild} />
            ))}
          </ul>
        </Section>
      )}
      {renames.length > 0 && (
        <Section title="What it renames" facts="rows and history follow">
          <ul class="bf-Card bf-List">
            {renames.map(({ before, after }) => (
              <li key={before} aria-label={`Rename of ${before}`}>
                <strong>{before}</strong> becomes <strong>{after}</strong>
              </li>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}

function Rebuild({ rebuild: { dataset, erase, how, queries, effects, warnings } }: { rebuild: RebuildInfo }) {
  return (
    <li
      class="bf-Card bf-Rebuilt"
      aria-label={`Rebuild of ${dataset}`}
      data-tone={erase ? "error" : "warning"}
    >
      <div class="bf-Line">
        <strong>{dataset}</strong>
        {erase && <Badge tone="error">erases</Badge>}
        <span>
          <Prose text={how} />
        </span>
      </div>
      {queries.map((query, index) => (
        <CodeText key={index} text={query} language="sql" label={`Query ${index + 1} of ${dataset}`} />
      ))}
      {effects.length > 0 && (
        <div class="bf-Rebuilt-effects">
          {effects.map((effect) => (
            <div key={effect}>{effect}</div>
          ))}
        </div>
      )}
      {warnings.length > 0 && (
        <Notice tone={erase ? "error" : "info"}>
          <Warnings warnings={warnings} />
        </Notice>
      )}
    </li>
  );
}

export function Warnings({ warnings }: { warnings: readonly string[] }) {
  return (
    <>
      {warnings.map((warning) => (
        <div key={warning}>
          <Prose text={warning} />
        </div>
      ))}
    </>
  );
}
