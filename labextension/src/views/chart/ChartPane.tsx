import type { ChartChoice, ChartPlan, EarlierRows, Filter, RowSet } from "../../api/types";
import { OWN_KEYS } from "../controls/Form";
import { Picker } from "../controls/Picker";
import { capitalized } from "../format";
import { Loading, ProblemNotice } from "../Notice";
import { useCall } from "../useCall";
import { ChartCanvas } from "./ChartCanvas";
import type { Drawing } from "./charts";

const KINDS = ["bar", "line", "scatter"] as const;
const MEASURES = ["count", "sum", "mean", "min", "max"] as const;

interface Props {
  readonly rows: RowSet;
  readonly filters?: readonly Filter[];
  /** Rows to draw beside them, and the names of both. */
  readonly before?: EarlierRows;
  readonly sides?: Drawing["sides"];
  readonly choice: ChartChoice;
  readonly onChoose: (choice: ChartChoice) => void;
}

/** A chart of all the rows that pass a grid's filters. The service fills in whatever the user has not chosen. */
export function ChartPane({ rows, filters, before, sides, choice, onChoose }: Props) {
  const {
    result: chart,
    problem,
    loading,
    retry,
  } = useCall("rows.chart", { token: rows.token, choice, filters, before });
  return (
    <div class="bf-Chart" aria-busy={loading}>
      <Choices choice={choice} plan={chart?.plan} onChoose={onChoose} />
      <div class="bf-Chart-area">
        {problem ? (
          <ProblemNotice problem={problem} onRetry={problem.kind === "Invalid" ? undefined : retry} />
        ) : !chart ? (
          <Loading />
        ) : chart.points.length === 0 && !chart.before?.length ? (
          <div class="bf-Empty">There is nothing to draw.</div>
        ) : (
          <ChartCanvas
            chart={chart}
            xKind={rows.columns.find(({ name }) => name === chart.plan.x)?.kind}
            yTitle={titleOfY(chart.plan)}
            sides={sides}
          />
        )}
      </div>
      <div class="bf-Chart-notes" aria-live="polite">
        {chart?.notes.join(" ")}
      </div>
    </div>
  );
}

function Choices(props: Pick<Props, "choice" | "onChoose"> & { plan?: ChartPlan }) {
  const { choice, onChoose } = props;
  const kind = choice.kind ?? props.plan?.kind;
  // The last plan may be for another kind of chart, which takes other columns.
  const plan = props.plan?.kind === kind ? props.plan : undefined;
  const measure = choice.measure ?? plan?.measure;
  const change = (changed: ChartChoice) => onChoose({ ...choice, kind, ...changed });
  return (
    <div {...OWN_KEYS} class="bf-Chart-choices">
      <Picker
        label="Kind of chart"
        value={kind ?? ""}
        options={KINDS}
        nameOf={capitalized}
        onChange={(next) => onChoose({ kind: next, y: choice.y })}
      />
      {plan && (
        <>
          of
          {measure && (
            <Picker
              label="Measure"
              value={measure}
              options={plan.y_options.length > 0 ? MEASURES : ["count"]}
              onChange={(next) => change({ measure: next })}
            />
          )}
          {measure !== "count" && (
            <Picker
              label="Y axis"
              value={choice.y ?? plan.y ?? ""}
              options={plan.y_options}
              onChange={(y) => change({ y })}
            />
          )}
          by
          <Picker
            label="X axis"
            value={choice.x ?? plan.x}
            options={plan.x_options}
            onChange={(x) => change({ x })}
          />
        </>
      )}
    </div>
  );
}

function titleOfY({ y, measure }: ChartPlan): string {
  return y === null ? "rows" : measure ? `${measure} of ${y}` : y;
}
