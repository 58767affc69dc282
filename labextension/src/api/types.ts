// Generated from `branchflow_jupyter.api`. To update it: uv run scripts/generate_types.py

export interface AccessInfo {
  readonly dataset: string;
  readonly sources: ReadonlyArray<SourceAccess>;
  readonly may_grant: boolean;
  readonly enforced: boolean;
}

export type Action = "execute" | "import" | "try" | "partition" | "rebuild" | "check" | "keep" | "block";

export interface AlertInfo {
  readonly id: number;
  readonly destination: string;
  readonly occasions: ReadonlyArray<Occasion>;
  readonly user: string;
  readonly link: string;
  readonly sent: string | null;
  readonly waiting: number;
  readonly problem: string | null;
  readonly retry: string | null;
}

export interface AlertPlaces {
  readonly enforced: boolean;
  readonly allowed: ReadonlyArray<string>;
  readonly editable: boolean;
}

export interface Applied {
  readonly branch: string;
  readonly version: number;
  readonly done: boolean;
  readonly faults: ReadonlyArray<Fault>;
  readonly changes: ReadonlyArray<Change>;
  readonly variables: ReadonlyArray<FieldChange>;
  readonly columns: ReadonlyArray<FieldChange>;
  readonly descriptions: ReadonlyArray<FieldChange>;
  readonly overwritten: ReadonlyArray<string>;
  readonly rows_lost: ReadonlyArray<LostRows>;
  readonly notes: ReadonlyArray<string>;
  readonly failing: ReadonlyArray<Fault>;
  readonly updated: boolean;
}

export interface ArrivingRows {
  readonly dataset: string;
  readonly row_count: number;
}

export interface BranchDiff {
  readonly on: BranchRef;
  readonly against: string;
  readonly tolerance: number;
  readonly changes: ReadonlyArray<Change>;
  readonly datasets: ReadonlyArray<DiffInfo>;
  readonly identical: ReadonlyArray<string>;
  readonly not_run: ReadonlyArray<string>;
  readonly closed: ReadonlyArray<string>;
}

export interface BranchInfo {
  readonly dataflow: string;
  readonly name: string;
  readonly owner: string;
  readonly role: "draft" | "production" | "branch";
  readonly version: number;
  readonly created: string;
}

export interface BranchRef {
  readonly dataflow: string;
  readonly branch: string;
}

export interface BranchStatus {
  readonly branch: BranchInfo;
  readonly changes: ReadonlyArray<Change>;
  readonly behind: ReadonlyArray<Change>;
  readonly datasets: ReadonlyArray<DatasetSummary>;
  readonly left_out: ReadonlyArray<LeftOut>;
}

export interface CatalogTable {
  readonly location: string;
  readonly metadata: string;
  readonly config: Readonly<Record<string, string>>;
}

export interface Change {
  readonly kind: string;
  readonly name: string;
  readonly action: "added" | "changed" | "deleted";
  readonly language: string | null;
  readonly before: string | null;
  readonly after: string | null;
  readonly diff: string;
  readonly fields: ReadonlyArray<FieldChange>;
}

export interface Chart {
  readonly plan: ChartPlan;
  readonly points: ReadonlyArray<ChartPoint>;
  readonly notes: ReadonlyArray<string>;
  readonly step: number | null;
  readonly before: ReadonlyArray<ChartPoint> | null;
}

export interface ChartChoice {
  readonly kind?: "bar" | "line" | "scatter" | null;
  readonly x?: string | null;
  readonly y?: string | null;
  readonly measure?: "count" | "sum" | "mean" | "min" | "max" | null;
}

export interface ChartPlan {
  readonly kind: "bar" | "line" | "scatter";
  readonly x: string;
  readonly y: string | null;
  readonly measure: "count" | "sum" | "mean" | "min" | "max" | null;
  readonly x_options: ReadonlyArray<string>;
  readonly y_options: ReadonlyArray<string>;
}

export interface ChartPoint {
  readonly x: number;
  readonly y: number;
  readonly rows: number;
  readonly label: string | null;
}

export interface CheckEdit {
  readonly code?: string;
  readonly on?: string | null;
  readonly warn?: boolean | null;
  readonly not_null?: ReadonlyArray<string> | null;
  readonly unique?: ReadonlyArray<string> | null;
  readonly column?: string | null;
  readonly accepted?: ReadonlyArray<string> | null;
  readonly references?: string | null;
  readonly parent_column?: string | null;
}

export interface CheckWarning {
  readonly check: string;
  readonly dataset: string;
  readonly message: string;
  readonly rows: RowSet | null;
}

export type Classification = "bronze" | "silver" | "gold";

export interface ClusterInfo {
  readonly name: string;
  readonly kind: "python" | "spark";
  readonly summary: string;
  readonly built_in: boolean;
  readonly python: string | null;
  readonly spark: string | null;
  readonly memory: string | null;
  readonly threads: number | null;
  readonly conf: Readonly<Record<string, string>>;
  readonly used_by: ReadonlyArray<BranchRef>;
}

export interface CodeInfo {
  readonly name: string;
  readonly code: string;
  readonly cell: string;
  readonly used_by: ReadonlyArray<string>;
  readonly options: Readonly<Record<string, boolean | string | ReadonlyArray<string> | ReadonlyArray<readonly [string, string]>>>;
  readonly generated: boolean;
}

export interface ColumnInfo {
  readonly name: string;
  readonly type: string;
  readonly kind: Kind;
  readonly description: string | null;
  readonly retired: boolean;
  readonly undeletable: string | null;
}

export interface ColumnProfile {
  readonly column: string;
  readonly ordered: boolean;
  readonly bins: ReadonlyArray<string>;
  readonly histogram: Histogram;
  readonly beside: Histogram | null;
}

export interface Comment {
  readonly author: string;
  readonly created: string;
  readonly text: string;
}

export interface ComparedColumn {
  readonly name: string;
  readonly changed: number;
  readonly before: number;
  readonly after: number;
}

export interface Completion {
  readonly text: string;
  readonly kind: "dataset" | "column" | "macro" | "variable";
}

export interface Completions {
  readonly typed: string;
  readonly options: ReadonlyArray<Completion>;
}

export interface ConflictInfo {
  readonly kind: string;
  readonly name: string;
  readonly cause: string;
  readonly language: string | null;
  readonly mine: string | null;
  readonly theirs: string | null;
  readonly diff: string;
  readonly fields: ReadonlyArray<FieldChange>;
  readonly basis: string;
  readonly editable: boolean;
  readonly resolution: "mine" | "theirs" | "edited" | null;
  readonly resolved_text: string | null;
  readonly lines: ConflictingLines | null;
  readonly combined: string | null;
  readonly earlier_text: string | null;
}

export interface ConflictingLines {
  readonly mine: ReadonlyArray<number>;
  readonly theirs: ReadonlyArray<number>;
}

export interface ConnectionInfo {
  readonly name: string;
  readonly url: string | null;
  readonly used_by: ReadonlyArray<string>;
}

export interface DataflowInfo {
  readonly name: string;
  readonly owner: string;
  readonly deployed: boolean;
  readonly sandbox: boolean;
  readonly branches: ReadonlyArray<string>;
  readonly approvers: ReadonlyArray<string>;
}

export interface DatasetInfo {
  readonly name: string;
  readonly source: boolean;
  readonly orphaned: boolean;
  readonly mode: Mode;
  readonly classification: Classification | null;
  readonly sensitivity: Sensitivity;
  readonly freshness: Freshness;
  readonly origin: Origin;
  readonly row_count: number;
  readonly inputs: ReadonlyArray<string>;
  readonly reason: string | null;
  readonly fetches: boolean;
  readonly watch: string | null;
  readonly on: BranchRef;
  readonly columns: ReadonlyArray<ColumnInfo>;
  readonly rows: RowSet | null;
  readonly title: string | null;
  readonly description: string | null;
  readonly owner: string;
  readonly labels: ReadonlyArray<string>;
  readonly key: ReadonlyArray<string>;
  readonly referenced: boolean;
  readonly chooses_sensitivity: boolean;
  readonly refusals: DatasetRefusals;
  readonly columns_return: string | null;
  readonly latest_by: string | null;
  readonly deleted_when: string | null;
  readonly close_missing: boolean;
  readonly partition_by: ReadonlyArray<string>;
  readonly partitioned_by: ReadonlyArray<string>;
  readonly partitions: number;
  readonly can_undo_rebuild: boolean;
  readonly awaits: "rebuild" | "update" | null;
  readonly closed: Problem | null;
}

export interface DatasetRef {
  readonly on: BranchRef;
  readonly name: string;
}

export interface DatasetRefusals {
  readonly edit: string | null;
  readonly describe: string | null;
  readonly reference: string | null;
  readonly reset: string | null;
  readonly restore: string | null;
  readonly clone: string | null;
}

export interface DatasetSummary {
  readonly name: string;
  readonly source: boolean;
  readonly orphaned: boolean;
  readonly mode: Mode;
  readonly classification: Classification | null;
  readonly sensitivity: Sensitivity;
  readonly freshness: Freshness;
  readonly origin: Origin;
  readonly row_count: number;
  readonly inputs: ReadonlyArray<string>;
  readonly reason: string | null;
  readonly fetches: boolean;
  readonly watch: string | null;
}

export interface DatasetVersion {
  readonly number: number;
  readonly row_count: number;
  readonly columns: number;
  readonly kind: RunKind;
  readonly run: number;
  readonly user: string;
  readonly created: string;
}

export interface DebugKit {
  readonly name: string;
  readonly code: string;
  readonly modules: Readonly<Record<string, string>>;
  readonly inputs: Readonly<Record<string, RowSet>>;
  readonly origins: ReadonlyArray<Origin>;
  readonly variables: Readonly<Record<string, Value>>;
  readonly withheld: ReadonlyArray<string>;
  readonly branch_id: string;
  readonly state: string;
}

export interface DiffInfo {
  readonly dataset: string;
  readonly before: Origin;
  readonly after: Origin;
  readonly key: ReadonlyArray<string>;
  readonly note: string | null;
  readonly tolerance: number;
  readonly added: number;
  readonly removed: number;
  readonly changed: number;
  readonly unchanged: number;
  readonly added_columns: ReadonlyArray<ColumnInfo>;
  readonly removed_columns: ReadonlyArray<ColumnInfo>;
  readonly columns: ReadonlyArray<ComparedColumn>;
  readonly rows: RowSet;
  readonly before_rows: RowSet | null;
  readonly after_rows: RowSet | null;
  readonly closed: Problem | null;
}

export interface DiffRow {
  readonly side: "missing" | "unexpected";
  readonly cells: ReadonlyArray<string>;
  readonly differing: ReadonlyArray<number>;
}

export interface Drafted {
  readonly name: string;
  readonly step: string;
  readonly code: string;
  readonly cell: string;
  readonly notes: ReadonlyArray<string>;
}

export interface EarlierRows {
  readonly token: string;
  readonly columns: ReadonlyArray<string>;
}

export interface Effect {
  readonly dataset: string;
  readonly added: number;
  readonly removed: number;
  readonly changed: number;
  readonly keyed: boolean;
  readonly added_columns: ReadonlyArray<string>;
  readonly removed_columns: ReadonlyArray<string>;
}

export interface Event {
  readonly id: number;
  readonly at: string;
  readonly user: string;
  readonly action: string;
  readonly dataflow: string | null;
  readonly branch: string | null;
  readonly subject: string;
}

export interface Events {
  readonly latest: number;
  readonly events: ReadonlyArray<Event>;
}

export interface ExpectedColumn {
  readonly name: string;
  readonly type: string;
}

export interface ExpectedColumns {
  readonly columns: ReadonlyArray<ExpectedColumn>;
  readonly known: boolean;
}

export interface Exported {
  readonly rows: number;
  readonly notes: ReadonlyArray<string>;
}

export interface Failure {
  readonly run: number;
  readonly problem: Problem | null;
}

export interface Fault {
  readonly path: string;
  readonly line: number;
  readonly message: string;
  readonly hint: string | null;
}

export interface Field {
  readonly name: string;
  readonly type: Type;
  readonly id: number;
}

export interface FieldChange {
  readonly field: string;
  readonly before: string | null;
  readonly after: string | null;
}

export interface FileOptions {
  readonly separator?: string | null;
  readonly quote?: string | null;
  readonly encoding?: string | null;
  readonly header?: number | string | null;
  readonly footer?: number | string | null;
  readonly decimal?: string | null;
  readonly dates?: string | null;
  readonly nulls?: ReadonlyArray<string> | null;
  readonly sheet?: string | null;
  readonly records?: string | null;
  readonly member?: string | null;
  readonly escape?: string | null;
  readonly century?: number | string | null;
  readonly renames?: ReadonlyArray<string> | null;
  readonly layout?: string | null;
  readonly filename_column?: string | null;
}

export type FileState = "taken" | "empty" | "repeat" | "skipped" | "new" | "being written" | "changed" | "late" | "unreadable";

export interface Filter {
  readonly column: string;
  readonly test: "contains" | "=" | "!=" | "<" | "<=" | ">" | ">=" | "is null" | "is not null";
  readonly value?: string;
}

export interface FolderExport {
  readonly branch: string;
  readonly version: number;
  readonly write: Readonly<Record<string, string>>;
  readonly remove: ReadonlyArray<string>;
  readonly unapplied: ReadonlyArray<string>;
  readonly kept: ReadonlyArray<string>;
  readonly unchanged: number;
}

export type Freshness = "up to date" | "stale" | "not run" | "waiting";

export interface Grantee {
  readonly name: string;
  readonly on: string;
  readonly here: boolean;
  readonly met: boolean;
}

export interface GraphInfo {
  readonly on: BranchRef;
  readonly role: "draft" | "production" | "branch";
  readonly nodes: ReadonlyArray<Node>;
  readonly running: number | null;
  readonly left_out: ReadonlyArray<LeftOut>;
}

export interface Histogram {
  readonly rows: number;
  readonly nulls: number;
  readonly counts: ReadonlyArray<number>;
}

export interface Identity {
  readonly user: string;
  readonly project: string;
  readonly inbox: ReadonlyArray<RequestSummary>;
  readonly notices: ReadonlyArray<string>;
  readonly verified: boolean;
  readonly admin: boolean;
  readonly groups: ReadonlyArray<string>;
}

export type Kind = "Integer" | "Long" | "Float" | "Double" | "Decimal" | "Boolean" | "String" | "Date" | "Timestamp" | "Timestamp with time zone" | "Binary" | "Array" | "Struct" | "Map" | "Null";

export interface LabelInfo {
  readonly name: string;
  readonly datasets: ReadonlyArray<string>;
}

export type Language = "sql" | "python" | "steps";

export interface LeftOut {
  readonly name: string;
  readonly reason: string;
  readonly waiting: boolean;
}

export interface LibraryEntry {
  readonly name: string;
  readonly title: string | null;
  readonly description: string | null;
  readonly owner: string;
  readonly classification: Classification | null;
  readonly sensitivity: Sensitivity;
  readonly labels: ReadonlyArray<string>;
  readonly row_count: number;
  readonly orphaned: boolean;
  readonly referenced: boolean;
}

export interface LineageInfo {
  readonly column: string | null;
  readonly upstream: ReadonlyArray<TracedColumn>;
  readonly downstream: ReadonlyArray<TracedColumn>;
  readonly checks: ReadonlyArray<string>;
  readonly writers: ReadonlyArray<string>;
  readonly python: ReadonlyArray<string>;
  readonly notes: ReadonlyArray<string>;
  readonly on: BranchRef;
  readonly dataset: string;
}

export type Link = "value" | "rows" | "check" | "python" | "assumed";

export interface LostRows {
  readonly dataset: string;
  readonly rows: number;
  readonly in_production: boolean;
}

export interface LowCodeStep {
  readonly kind: "from" | "filter" | "select" | "rename" | "derive" | "cast" | "join" | "union" | "aggregate" | "deduplicate" | "fill_nulls";
  readonly dataset: string;
  readonly expression: string;
  readonly columns: ReadonlyArray<string>;
  readonly pairs: ReadonlyArray<readonly [string, string]>;
  readonly how: string;
  readonly order: string;
}

export interface MetadataEdit {
  readonly mode?: Mode | null;
  readonly key?: ReadonlyArray<string> | null;
  readonly latest_by?: string | null;
  readonly deleted_when?: string | null;
  readonly close_missing?: boolean | null;
  readonly partition_by?: ReadonlyArray<string> | null;
  readonly title?: string | null;
  readonly description?: string | null;
  readonly owner?: string | null;
  readonly classification?: Classification | null;
  readonly labels?: ReadonlyArray<string> | null;
  readonly sensitivity?: Sensitivity | null;
  readonly remove?: ReadonlyArray<string>;
}

export type Mode = "replace" | "append" | "upsert" | "history";

export interface Names {
  readonly dataflows: ReadonlyArray<string>;
  readonly branches: ReadonlyArray<string>;
  readonly datasets: ReadonlyArray<string>;
  readonly transformations: ReadonlyArray<string>;
  readonly variables: ReadonlyArray<string>;
  readonly modules: ReadonlyArray<string>;
  readonly macros: ReadonlyArray<string>;
  readonly checks: ReadonlyArray<string>;
  readonly tests: ReadonlyArray<string>;
  readonly labels: ReadonlyArray<string>;
  readonly library: ReadonlyArray<string>;
  readonly clusters: ReadonlyArray<string>;
  readonly connections: ReadonlyArray<string>;
  readonly renamed: ReadonlyArray<readonly [string, string]>;
}

export interface Node {
  readonly name: string;
  readonly kind: "source" | "output" | "orphan" | "writer" | "external";
  readonly language: Language | null;
  readonly inputs: ReadonlyArray<string>;
  readonly freshness: Freshness;
  readonly reason: string | null;
  readonly inherited: boolean;
  readonly changed: boolean;
  readonly failed: Failure | null;
  readonly blocked: string | null;
  readonly mode: Mode;
  readonly classification: Classification | null;
  readonly row_count: number | null;
  readonly referenced: boolean;
  readonly rows_lost_with_it: number;
  readonly fetches: boolean;
  readonly watch: string | null;
}

export type Occasion = "failure" | "warning" | "request" | "decision";

export interface OpenedRows {
  readonly rows: RowSet;
  readonly origin: Origin;
}

export interface Origin {
  readonly dataset: string;
  readonly branch: string;
  readonly inherited: boolean;
  readonly stale: string | null;
}

export type Outcome = "waiting" | "running" | "computed" | "reused" | "current" | "failed" | "cancelled" | "skipped" | "blocked";

export interface Page {
  readonly rows: ReadonlyArray<ReadonlyArray<string | null>>;
  readonly offset: number;
  readonly total: number;
}

export interface ParquetFiles {
  readonly schema: string;
  readonly sizes: ReadonlyArray<number>;
}

export interface Passage {
  readonly saved: string;
  readonly whole: string;
}

export interface PlanInfo {
  readonly branch: string;
  readonly steps: ReadonlyArray<PlannedStepInfo>;
  readonly warnings: ReadonlyArray<string>;
  readonly left_out: ReadonlyArray<LeftOut>;
}

export interface PlannedStepInfo {
  readonly name: string;
  readonly action: Action;
  readonly reason: string;
  readonly how: string;
}

export interface Problem {
  readonly kind: string;
  readonly message: string;
  readonly hint: string | null;
  readonly discreet: string | null;
  readonly detail: string | null;
  readonly quotes: ReadonlyArray<string> | null;
}

export interface QueryInfo {
  readonly rows: RowSet;
  readonly origins: ReadonlyArray<Origin>;
}

export interface ReachedInfo {
  readonly kind: "transformation" | "check";
  readonly name: string;
  readonly problem: string | null;
  readonly presumed: boolean;
  readonly undecided: boolean;
  readonly owner: string | null;
}

export interface RebuildInfo {
  readonly dataset: string;
  readonly erase: boolean;
  readonly how: string;
  readonly effects: ReadonlyArray<string>;
  readonly warnings: ReadonlyArray<string>;
  readonly query_ids: ReadonlyArray<string>;
  readonly queries: ReadonlyArray<string>;
}

export interface Rehearsal {
  readonly run: RunInfo;
  readonly effects: ReadonlyArray<Effect>;
  readonly outdated: boolean;
  readonly unknown: ReadonlyArray<string>;
  readonly impure: ReadonlyArray<string>;
  readonly closed: Problem | null;
}

export interface RequestInfo {
  readonly id: number;
  readonly dataflow: string;
  readonly source: string;
  readonly target: string;
  readonly title: string;
  readonly author: string;
  readonly approver: string;
  readonly status: RequestStatus;
  readonly created: string;
  readonly reverted_by: number | null;
  readonly description: string;
  readonly delete_branch: boolean;
  readonly changes: ReadonlyArray<Change>;
  readonly conflicts: ReadonlyArray<ConflictInfo>;
  readonly schemas: ReadonlyArray<SchemaChange>;
  readonly promoted: ReadonlyArray<FieldChange>;
  readonly arriving: ReadonlyArray<ArrivingRows>;
  readonly plan: ReadonlyArray<PlannedStepInfo>;
  readonly obstacle: Problem | null;
  readonly run: RunInfo | null;
  readonly resolved: ReadonlyArray<ConflictInfo>;
  readonly comments: ReadonlyArray<Comment>;
  readonly rehearsal: Rehearsal | null;
  readonly differing: ReadonlyArray<string>;
  readonly unknown_rows: ReadonlyArray<UnknownRows>;
  readonly undone: ReadonlyArray<UndoneWork>;
  readonly staying: ReadonlyArray<StayingRows>;
  readonly returning: ReadonlyArray<ReturningColumn>;
  readonly reached: ReadonlyArray<ReachedInfo>;
  readonly rebuilds: ReadonlyArray<RebuildInfo>;
  readonly renames: ReadonlyArray<FieldChange>;
  readonly tests: ReadonlyArray<string>;
  readonly rights: Rights;
  readonly referenced: ReadonlyArray<string>;
  readonly identity: string;
  readonly warnings: ReadonlyArray<CheckWarning>;
}

export type RequestStatus = "open" | "conflict" | "approved" | "rejected" | "closed";

export interface RequestSummary {
  readonly id: number;
  readonly dataflow: string;
  readonly source: string;
  readonly target: string;
  readonly title: string;
  readonly author: string;
  readonly approver: string;
  readonly status: RequestStatus;
  readonly created: string;
  readonly reverted_by: number | null;
}

export interface ReturningColumn {
  readonly dataset: string;
  readonly column: string;
}

export interface Rights {
  readonly approve: boolean;
  readonly rehearse: boolean;
  readonly resolve: boolean;
  readonly close: boolean;
  readonly revert: boolean;
}

export interface RowDiff {
  readonly columns: ReadonlyArray<string>;
  readonly rows: ReadonlyArray<DiffRow>;
  readonly missing: number;
  readonly unexpected: number;
  readonly matched: number;
}

export interface RowSet {
  readonly token: string;
  readonly columns: ReadonlyArray<ColumnInfo>;
  readonly row_count: number;
  readonly sensitivity: Sensitivity;
}

export interface RunInfo {
  readonly id: number;
  readonly dataflow: string;
  readonly branch: string;
  readonly kind: RunKind;
  readonly user: string;
  readonly status: RunStatus;
  readonly created: string;
  readonly seconds: number | null;
  readonly revision: number;
  readonly published: boolean;
  readonly steps: ReadonlyArray<StepInfo>;
  readonly problem: Problem | null;
  readonly left_out: ReadonlyArray<LeftOut>;
}

export type RunKind = "run" | "schedule" | "import" | "deploy" | "approval" | "rehearsal" | "reset" | "clone" | "discard" | "restore" | "drop-column" | "delete" | "rebuild" | "rename";

export type RunStatus = "queued" | "running" | "succeeded" | "failed" | "cancelled" | "interrupted";

export interface Saved {
  readonly name: string;
  readonly branch: string;
  readonly version: number;
  readonly changes: ReadonlyArray<Change>;
  readonly notes: ReadonlyArray<string>;
}

export interface ScheduleInfo {
  readonly branch: string;
  readonly cron: string;
  readonly timezone: string;
  readonly meaning: string;
  readonly due: string;
  readonly last: RunInfo | null;
  readonly served: boolean;
  readonly targets: ReadonlyArray<string>;
}

export interface SchemaChange {
  readonly dataset: string;
  readonly added: ReadonlyArray<string>;
  readonly retired: ReadonlyArray<string>;
}

export type Sensitivity = "public" | "internal" | "confidential" | "restricted";

export interface Settlement {
  readonly name: string;
  readonly choice: "mine" | "theirs" | "edited";
  readonly text?: string | null;
  readonly basis?: string | null;
  readonly drop_edits?: boolean;
}

export interface Snippet {
  readonly tool: string;
  readonly language: string;
  readonly code: string;
}

export interface Sort {
  readonly column: string;
  readonly descending?: boolean;
}

export interface SourceAccess {
  readonly name: string;
  readonly level: Sensitivity;
  readonly owners: ReadonlyArray<string>;
  readonly grantees: ReadonlyArray<Grantee>;
}

export interface StayingRows {
  readonly dataset: string;
  readonly row_count: number | null;
}

export interface StepInfo {
  readonly name: string;
  readonly outcome: Outcome;
  readonly reason: string;
  readonly rows: number | null;
  readonly seconds: number | null;
  readonly inputs: ReadonlyArray<Origin>;
  readonly notes: ReadonlyArray<string>;
  readonly problem: Problem | null;
  readonly has_log: boolean;
  readonly offending: RowSet | null;
  readonly live_only: boolean;
  readonly detail: string | null;
  readonly kept_batch: readonly [string, number] | null;
  readonly how: string;
  readonly warnings: ReadonlyArray<CheckWarning>;
  readonly read_files: boolean;
}

export interface StepsForm {
  readonly on: BranchRef;
  readonly name: string;
  readonly steps: ReadonlyArray<LowCodeStep>;
}

export interface StepsPreview {
  readonly code: string;
  readonly sql: string;
  readonly columns: ReadonlyArray<ReadonlyArray<ColumnInfo>>;
  readonly problem: Problem | null;
  readonly rows: RowSet | null;
}

export interface TracedColumn {
  readonly dataset: string;
  readonly column: string;
  readonly link: Link;
}

export interface TransformationEdit {
  readonly code: string;
  readonly language?: Language;
  readonly pure?: boolean | null;
  readonly inputs?: Readonly<Record<string, string>> | null;
  readonly types?: Readonly<Record<string, string>> | null;
  readonly feed?: string | null;
  readonly writer?: boolean | null;
  readonly unsafe?: boolean | null;
  readonly main_only?: boolean | null;
  readonly allow_branch_inputs?: boolean | null;
  readonly connection?: string | null;
  readonly cursor?: string | null;
  readonly lookback?: string | null;
  readonly to_connection?: string | null;
  readonly table?: string | null;
  readonly metadata?: MetadataEdit;
}

export interface TransformationInfo {
  readonly name: string;
  readonly language: Language;
  readonly code: string;
  readonly cell: string;
  readonly options: Readonly<Record<string, boolean | string | ReadonlyArray<string> | ReadonlyArray<readonly [string, string]>>>;
  readonly inputs: ReadonlyArray<string>;
  readonly variables: ReadonlyArray<string>;
  readonly mode: Mode;
  readonly pure: boolean;
  readonly writer: boolean;
  readonly fetches: boolean;
  readonly freshness: Freshness;
  readonly reason: string | null;
  readonly blocked: string | null;
  readonly sql: string | null;
  readonly rows_lost_with_it: number;
}

export interface Tried {
  readonly files: number;
  readonly faults: ReadonlyArray<Fault>;
  readonly tests: ReadonlyArray<Verdict>;
  readonly notes: ReadonlyArray<string>;
}

export interface Type {
  readonly kind: Kind;
  readonly fields: ReadonlyArray<Field>;
  readonly precision: number;
  readonly scale: number;
}

export interface UndoneWork {
  readonly request: number;
  readonly title: string;
  readonly author: string;
  readonly names: ReadonlyArray<string>;
}

export interface UnitTestEdit {
  readonly code: string;
  readonly on?: string | null;
}

export interface UnknownRows {
  readonly dataset: string;
  readonly reason: string;
}

export interface UpdateInfo {
  readonly on: BranchRef;
  readonly status: "updated" | "up to date" | "conflict" | "unconfirmed";
  readonly changes: ReadonlyArray<Change>;
  readonly variables: ReadonlyArray<FieldChange>;
  readonly conflicts: ReadonlyArray<ConflictInfo>;
  readonly resolved: ReadonlyArray<ConflictInfo>;
  readonly may_resolve: boolean;
  readonly rows_lost: ReadonlyArray<LostRows>;
}

export interface Value {
  readonly type: VariableType;
  readonly text: string;
  readonly secret: boolean;
}

export interface VariableInfo {
  readonly name: string;
  readonly type: VariableType;
  readonly shown: string;
  readonly scope: "global" | "local";
  readonly hides: string | null;
  readonly secret: boolean;
  readonly text: string;
}

export type VariableType = "text" | "number" | "boolean" | "date" | "list";

export interface Verdict {
  readonly name: string;
  readonly step: string;
  readonly outcome: "passed" | "failed" | "blocked" | "waiting";
  readonly problem: Problem | null;
  readonly diff: RowDiff | null;
  readonly log: string;
}

export interface Verdicts {
  readonly verdicts: ReadonlyArray<Verdict>;
}

export interface VersionInfo {
  readonly number: number;
  readonly branch: string;
  readonly author: string;
  readonly created: string;
  readonly message: string;
}

export interface Watch {
  readonly watch?: string;
  readonly settle?: number | string | null;
  readonly types?: Readonly<Record<string, string>>;
  readonly options?: FileOptions;
}

export interface WatchInfo {
  readonly on: BranchRef;
  readonly name: string;
  readonly pattern: string;
  readonly options: Readonly<Record<string, boolean | string | ReadonlyArray<string> | ReadonlyArray<readonly [string, string]>>>;
  readonly counts: Readonly<Record<string, number>>;
  readonly files: ReadonlyArray<WatchedFile>;
  readonly takes_unasked: boolean;
  readonly trouble: string | null;
}

export interface WatchedFile {
  readonly name: string;
  readonly size: number;
  readonly state: FileState;
  readonly why: string;
}

export interface Operations {
  "access.get": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: AccessInfo;
  };
  "access.grant": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly to: ReadonlyArray<string>;
    };
    result: AccessInfo;
  };
  "access.revoke": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly to: ReadonlyArray<string>;
    };
    result: AccessInfo;
  };
  "alert.add": {
    args: {
      readonly on: BranchRef;
      readonly url: string;
      readonly occasions?: ReadonlyArray<string>;
      readonly link?: string | null;
    };
    result: AlertInfo;
  };
  "alert.allow": {
    args: {
      readonly places: ReadonlyArray<string>;
      readonly allowed?: boolean;
    };
    result: AlertPlaces;
  };
  "alert.list": {
    args: {
      readonly on: BranchRef;
    };
    result: ReadonlyArray<AlertInfo>;
  };
  "alert.places": {
    args: Record<string, never>;
    result: AlertPlaces;
  };
  "alert.remove": {
    args: {
      readonly on: BranchRef;
      readonly id: number;
    };
    result: null;
  };
  "alert.test": {
    args: {
      readonly on: BranchRef;
      readonly id: number;
    };
    result: AlertInfo;
  };
  "branch.create": {
    args: {
      readonly dataflow: string;
      readonly name: string;
      readonly parent?: string | null;
      readonly again?: boolean;
    };
    result: BranchInfo;
  };
  "branch.delete": {
    args: {
      readonly on: BranchRef;
    };
    result: null;
  };
  "branch.get": {
    args: {
      readonly on: BranchRef;
    };
    result: BranchInfo;
  };
  "branch.list": {
    args: {
      readonly dataflow: string;
    };
    result: ReadonlyArray<BranchInfo>;
  };
  "branch.preview_update": {
    args: {
      readonly on: BranchRef;
    };
    result: UpdateInfo;
  };
  "branch.status": {
    args: {
      readonly on: BranchRef;
    };
    result: BranchStatus;
  };
  "branch.update": {
    args: {
      readonly on: BranchRef;
      readonly settlement?: Settlement | null;
      readonly lose_rows?: boolean;
    };
    result: UpdateInfo;
  };
  "catalog.namespaces": {
    args: {
      readonly on?: BranchRef | null;
    };
    result: ReadonlyArray<string>;
  };
  "catalog.snippets": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly uri: string;
    };
    result: ReadonlyArray<Snippet>;
  };
  "catalog.table": {
    args: {
      readonly namespace: string;
      readonly name: string;
      readonly on?: BranchRef | null;
    };
    result: CatalogTable;
  };
  "catalog.tables": {
    args: {
      readonly namespace: string;
      readonly on?: BranchRef | null;
    };
    result: ReadonlyArray<string>;
  };
  "check.delete": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: Saved;
  };
  "check.list": {
    args: {
      readonly on: BranchRef;
    };
    result: ReadonlyArray<CodeInfo>;
  };
  "check.save": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly edit: CheckEdit;
      readonly overwrite?: boolean;
    };
    result: Saved;
  };
  "cluster.add": {
    args: {
      readonly name: string;
      readonly python?: string | null;
      readonly spark?: string | null;
      readonly memory?: string | null;
      readonly threads?: number | null;
      readonly conf?: Readonly<Record<string, string>>;
    };
    result: ClusterInfo;
  };
  "cluster.current": {
    args: {
      readonly on: BranchRef;
    };
    result: ClusterInfo;
  };
  "cluster.edit": {
    args: {
      readonly name: string;
      readonly python?: string | null;
      readonly spark?: string | null;
      readonly memory?: string | null;
      readonly threads?: number | null;
      readonly conf?: Readonly<Record<string, string>>;
      readonly remove_conf?: ReadonlyArray<string>;
    };
    result: ClusterInfo;
  };
  "cluster.list": {
    args: Record<string, never>;
    result: ReadonlyArray<ClusterInfo>;
  };
  "cluster.remove": {
    args: {
      readonly name: string;
    };
    result: null;
  };
  "cluster.use": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: ClusterInfo;
  };
  "conflict.combine": {
    args: {
      readonly on: BranchRef;
      readonly into: string;
      readonly name: string;
      readonly text: string;
      readonly basis?: string | null;
    };
    result: string;
  };
  "conflict.dropped_edits": {
    args: {
      readonly on: BranchRef;
      readonly into: string;
      readonly settlement: Settlement;
    };
    result: ReadonlyArray<string>;
  };
  "connection.add": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly url: string;
      readonly directory?: string;
    };
    result: ConnectionInfo;
  };
  "connection.list": {
    args: {
      readonly on: BranchRef;
    };
    result: ReadonlyArray<ConnectionInfo>;
  };
  "connection.remove": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: null;
  };
  "connection.test": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: ConnectionInfo;
  };
  "dataflow.create": {
    args: {
      readonly name: string;
      readonly sandbox?: boolean;
    };
    result: DataflowInfo;
  };
  "dataflow.delete": {
    args: {
      readonly name: string;
    };
    result: null;
  };
  "dataflow.deploy": {
    args: {
      readonly name: string;
      readonly reference?: ReadonlyArray<string>;
      readonly reference_all?: boolean;
    };
    result: RunInfo;
  };
  "dataflow.get": {
    args: {
      readonly name: string;
    };
    result: DataflowInfo;
  };
  "dataflow.list": {
    args: Record<string, never>;
    result: ReadonlyArray<DataflowInfo>;
  };
  "dataflow.set_approvers": {
    args: {
      readonly name: string;
      readonly approvers: ReadonlyArray<string>;
    };
    result: DataflowInfo;
  };
  "dataflow.set_owner": {
    args: {
      readonly name: string;
      readonly owner: string;
    };
    result: DataflowInfo;
  };
  "dataset.clone": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: RunInfo;
  };
  "dataset.delete": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: RunInfo;
  };
  "dataset.describe": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly column: string;
      readonly text: string;
    };
    result: null;
  };
  "dataset.discard": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: RunInfo;
  };
  "dataset.drop_batch": {
    args: {
      readonly on: BranchRef;
      readonly feed: string;
      readonly id: number;
    };
    result: ReadonlyArray<string>;
  };
  "dataset.drop_column": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly column: string;
    };
    result: RunInfo;
  };
  "dataset.expected_types": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly types?: Readonly<Record<string, string>>;
    };
    result: ReadonlyArray<Field>;
  };
  "dataset.files": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly limit?: number;
    };
    result: WatchInfo;
  };
  "dataset.get": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: DatasetInfo;
  };
  "dataset.history": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly limit?: number;
    };
    result: ReadonlyArray<DatasetVersion>;
  };
  "dataset.import": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly filename?: string | null;
      readonly options?: FileOptions;
      readonly types?: Readonly<Record<string, string>>;
      readonly metadata?: MetadataEdit;
      readonly again?: boolean;
      readonly overwrite?: boolean;
      readonly accept_columns?: boolean;
      readonly break_checks?: boolean;
      readonly files?: ReadonlyArray<readonly [string, number]>;
    };
    result: RunInfo;
  };
  "dataset.import_options": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: Readonly<Record<string, boolean | string | ReadonlyArray<string> | ReadonlyArray<readonly [string, string]>>>;
  };
  "dataset.list": {
    args: {
      readonly on: BranchRef;
    };
    result: ReadonlyArray<DatasetSummary>;
  };
  "dataset.open": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly version?: number | null;
    };
    result: OpenedRows;
  };
  "dataset.rebuild": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly query?: string | null;
      readonly metadata?: MetadataEdit;
      readonly erase?: boolean;
      readonly exempt?: ReadonlyArray<string>;
      readonly again?: boolean;
    };
    result: RunInfo;
  };
  "dataset.rename": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly new_name: string;
    };
    result: RunInfo;
  };
  "dataset.reset": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: RunInfo;
  };
  "dataset.restore": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly version: number;
      readonly overwrite?: boolean;
    };
    result: RunInfo;
  };
  "dataset.set": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly edit: MetadataEdit;
    };
    result: Saved;
  };
  "dataset.settle_files": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly files: ReadonlyArray<string>;
      readonly take: boolean;
    };
    result: RunInfo;
  };
  "dataset.undo_rebuild": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: RunInfo;
  };
  "dataset.unwatch": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: Saved;
  };
  "dataset.watch": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly watch: Watch;
      readonly metadata?: MetadataEdit;
    };
    result: Saved;
  };
  "diff.branch": {
    args: {
      readonly on: BranchRef;
      readonly against?: string | null;
      readonly tolerance?: number;
      readonly reuse?: boolean;
    };
    result: BranchDiff;
  };
  "diff.dataset": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly against?: string | null;
      readonly key?: ReadonlyArray<string> | null;
      readonly tolerance?: number;
      readonly reuse?: boolean;
    };
    result: DiffInfo;
  };
  "diff.rehearsal": {
    args: {
      readonly id: number;
      readonly name: string;
      readonly key?: ReadonlyArray<string> | null;
      readonly tolerance?: number;
      readonly reuse?: boolean;
      readonly identity?: string | null;
    };
    result: DiffInfo;
  };
  "event.list": {
    args: {
      readonly dataflow?: string | null;
      readonly user?: string | null;
      readonly limit?: number;
    };
    result: ReadonlyArray<Event>;
  };
  "event.watch": {
    args: {
      readonly after?: number | null;
      readonly wait?: number;
    };
    result: Events;
  };
  "folder.apply": {
    args: {
      readonly on: BranchRef;
      readonly files: Readonly<Record<string, string | null>>;
      readonly dry_run?: boolean;
      readonly overwrite?: boolean;
      readonly lose_rows?: boolean;
      readonly message?: string;
      readonly update?: boolean;
      readonly on_disk?: boolean;
    };
    result: Applied;
  };
  "folder.dbt_imports": {
    args: {
      readonly on: BranchRef;
    };
    result: Readonly<Record<string, string>>;
  };
  "folder.export": {
    args: {
      readonly on: BranchRef;
      readonly files?: Readonly<Record<string, string | null>>;
      readonly overwrite?: boolean;
      readonly keep_edits?: boolean;
    };
    result: FolderExport;
  };
  "folder.try": {
    args: {
      readonly on: BranchRef;
      readonly files: Readonly<Record<string, string | null>>;
    };
    result: Tried;
  };
  "graph": {
    args: {
      readonly on: BranchRef;
    };
    result: GraphInfo;
  };
  "label.change": {
    args: {
      readonly old: string;
      readonly new?: string | null;
    };
    result: LabelInfo;
  };
  "label.list": {
    args: Record<string, never>;
    result: ReadonlyArray<LabelInfo>;
  };
  "library.reference": {
    args: {
      readonly on: BranchRef;
      readonly names: ReadonlyArray<string>;
    };
    result: ReadonlyArray<string>;
  };
  "library.search": {
    args: {
      readonly words?: ReadonlyArray<string>;
      readonly labels?: ReadonlyArray<string>;
    };
    result: ReadonlyArray<LibraryEntry>;
  };
  "lineage.columns": {
    args: {
      readonly on: BranchRef;
      readonly names: ReadonlyArray<string>;
    };
    result: Readonly<Record<string, ExpectedColumns>>;
  };
  "lineage.trace": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly column?: string | null;
    };
    result: LineageInfo;
  };
  "macro.delete": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: Saved;
  };
  "macro.list": {
    args: {
      readonly on: BranchRef;
    };
    result: ReadonlyArray<CodeInfo>;
  };
  "macro.save": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly code: string;
      readonly overwrite?: boolean;
    };
    result: Saved;
  };
  "module.delete": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: Saved;
  };
  "module.list": {
    args: {
      readonly on: BranchRef;
    };
    result: ReadonlyArray<CodeInfo>;
  };
  "module.save": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly code: string;
      readonly overwrite?: boolean;
    };
    result: Saved;
  };
  "names": {
    args: {
      readonly on?: BranchRef | null;
    };
    result: Names;
  };
  "names.columns": {
    args: {
      readonly on: BranchRef;
      readonly datasets: ReadonlyArray<string>;
    };
    result: Readonly<Record<string, ReadonlyArray<string>>>;
  };
  "names.sql": {
    args: {
      readonly on: BranchRef;
      readonly before: string;
      readonly after?: string;
    };
    result: Completions;
  };
  "query": {
    args: {
      readonly on: BranchRef;
      readonly sql: string;
      readonly kept?: string | null;
    };
    result: QueryInfo;
  };
  "request.approve": {
    args: {
      readonly id: number;
      readonly identity?: string | null;
      readonly break_readers?: boolean;
    };
    result: RunInfo;
  };
  "request.close": {
    args: {
      readonly id: number;
      readonly comment?: string;
    };
    result: RequestInfo;
  };
  "request.comment": {
    args: {
      readonly id: number;
      readonly text: string;
    };
    result: RequestInfo;
  };
  "request.find": {
    args: {
      readonly on: BranchRef;
    };
    result: number;
  };
  "request.list": {
    args: {
      readonly dataflow: string;
    };
    result: ReadonlyArray<RequestSummary>;
  };
  "request.rehearse": {
    args: {
      readonly id: number;
      readonly identity?: string | null;
    };
    result: RunInfo;
  };
  "request.reject": {
    args: {
      readonly id: number;
      readonly comment?: string;
    };
    result: RequestInfo;
  };
  "request.resolve": {
    args: {
      readonly id: number;
      readonly settlement: Settlement;
    };
    result: RequestInfo;
  };
  "request.revert": {
    args: {
      readonly id: number;
    };
    result: RequestInfo;
  };
  "request.show": {
    args: {
      readonly id: number;
      readonly glance?: boolean;
    };
    result: RequestInfo;
  };
  "request.submit": {
    args: {
      readonly on: BranchRef;
      readonly title: string;
      readonly into?: string | null;
      readonly description?: string | null;
      readonly approver?: string | null;
      readonly delete_branch?: boolean | null;
      readonly promote?: ReadonlyArray<string> | null;
    };
    result: RequestInfo;
  };
  "request.tests": {
    args: {
      readonly id: number;
      readonly glance?: boolean;
    };
    result: Verdicts;
  };
  "rows.chart": {
    args: {
      readonly token: string;
      readonly choice?: ChartChoice;
      readonly filters?: ReadonlyArray<Filter>;
      readonly before?: EarlierRows | null;
    };
    result: Chart;
  };
  "rows.export": {
    args: {
      readonly token: string;
      readonly filename: string;
    };
    result: Exported;
  };
  "rows.page": {
    args: {
      readonly token: string;
      readonly offset?: number;
      readonly limit?: number;
      readonly sort?: Sort | null;
      readonly filters?: ReadonlyArray<Filter>;
      readonly reveal?: boolean;
    };
    result: Page;
  };
  "rows.profile": {
    args: {
      readonly token: string;
      readonly columns: ReadonlyArray<string>;
      readonly beside?: string | null;
    };
    result: ReadonlyArray<ColumnProfile>;
  };
  "rows.read": {
    args: {
      readonly token: string;
    };
    result: ParquetFiles;
  };
  "rows.sensitive": {
    args: {
      readonly datasets: ReadonlyArray<DatasetRef>;
    };
    result: ReadonlyArray<DatasetRef>;
  };
  "run.cancel": {
    args: {
      readonly id: number;
      readonly unwanted?: boolean;
    };
    result: RunInfo;
  };
  "run.detail": {
    args: {
      readonly id: string;
    };
    result: ReadonlyArray<Passage>;
  };
  "run.list": {
    args: {
      readonly on: BranchRef;
      readonly limit?: number;
    };
    result: ReadonlyArray<RunInfo>;
  };
  "run.log": {
    args: {
      readonly id: number;
      readonly step: string;
    };
    result: string;
  };
  "run.plan": {
    args: {
      readonly on: BranchRef;
      readonly targets?: ReadonlyArray<string>;
      readonly every?: boolean;
      readonly force?: boolean;
    };
    result: PlanInfo;
  };
  "run.start": {
    args: {
      readonly on: BranchRef;
      readonly targets?: ReadonlyArray<string>;
      readonly every?: boolean;
      readonly force?: boolean;
    };
    result: RunInfo;
  };
  "run.watch": {
    args: {
      readonly id: number;
      readonly revision?: number;
      readonly wait?: number;
    };
    result: RunInfo;
  };
  "schedule.get": {
    args: {
      readonly on: BranchRef;
    };
    result: ScheduleInfo | null;
  };
  "schedule.off": {
    args: {
      readonly on: BranchRef;
    };
    result: null;
  };
  "schedule.set": {
    args: {
      readonly on: BranchRef;
      readonly cron: string;
      readonly timezone: string;
      readonly targets?: ReadonlyArray<string>;
    };
    result: ScheduleInfo;
  };
  "shared.name": {
    args: {
      readonly on: BranchRef;
      readonly kind: "test" | "check" | "macro" | "module";
      readonly name: string;
    };
    result: string;
  };
  "steps.open": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: StepsForm;
  };
  "steps.preview": {
    args: {
      readonly on: BranchRef;
      readonly steps: ReadonlyArray<LowCodeStep>;
      readonly upto?: number | null;
      readonly kept?: string | null;
    };
    result: StepsPreview;
  };
  "test.delete": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: Saved;
  };
  "test.draft": {
    args: {
      readonly on: BranchRef;
      readonly step: string;
    };
    result: Drafted;
  };
  "test.list": {
    args: {
      readonly on: BranchRef;
    };
    result: ReadonlyArray<CodeInfo>;
  };
  "test.run": {
    args: {
      readonly on: BranchRef;
      readonly names?: ReadonlyArray<string>;
      readonly steps?: ReadonlyArray<string>;
      readonly reuse?: boolean;
    };
    result: Verdicts;
  };
  "test.save": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly edit: UnitTestEdit;
      readonly overwrite?: boolean;
    };
    result: Saved;
  };
  "test.try": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly edit: UnitTestEdit;
      readonly glance?: boolean;
    };
    result: Verdict;
  };
  "transformation.debug": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: DebugKit;
  };
  "transformation.delete": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: Saved;
  };
  "transformation.get": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: TransformationInfo;
  };
  "transformation.list": {
    args: {
      readonly on: BranchRef;
    };
    result: ReadonlyArray<TransformationInfo>;
  };
  "transformation.mark_safe": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly safe?: boolean;
    };
    result: TransformationInfo;
  };
  "transformation.save": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly edit: TransformationEdit;
      readonly overwrite?: boolean;
      readonly rebuild?: boolean;
      readonly erase?: boolean;
      readonly exempt?: ReadonlyArray<string>;
    };
    result: Saved;
  };
  "variable.list": {
    args: {
      readonly on: BranchRef;
    };
    result: ReadonlyArray<VariableInfo>;
  };
  "variable.set": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly value: Value;
      readonly as_it_looks?: boolean;
    };
    result: VariableInfo;
  };
  "variable.set_secret": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
      readonly secret: string;
    };
    result: VariableInfo;
  };
  "variable.unset": {
    args: {
      readonly on: BranchRef;
      readonly name: string;
    };
    result: null;
  };
  "version.changes": {
    args: {
      readonly on: BranchRef;
      readonly number: number;
    };
    result: ReadonlyArray<Change>;
  };
  "version.list": {
    args: {
      readonly on: BranchRef;
      readonly limit?: number;
    };
    result: ReadonlyArray<VersionInfo>;
  };
  "version.restore": {
    args: {
      readonly on: BranchRef;
      readonly number: number;
    };
    result: Saved;
  };
  "whoami": {
    args: Record<string, never>;
    result: Identity;
  };
}
