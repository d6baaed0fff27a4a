// `make generated` writes this from the dataclasses in nofluke/views. Do not edit it.

declare namespace View {
  interface Alert {
    tone: "good" | "bad" | "open" | "plain";
    title: string;
    text: string;
  }
  interface Answer {
    trial: number;
    letters: string;
  }
  interface Badge {
    tone: "good" | "bad" | "open" | "plain";
    sign: string;
    words: string;
  }
  interface Bar {
    height: number;
    text: string;
  }
  interface BarSeries {
    name: string;
    bars: Array<Bar>;
  }
  interface CallPart {
    label: string;
    text: RichText;
  }
  interface CanariesPage {
    rollouts: Array<RolloutView>;
  }
  interface CaseFailure {
    output: string | null;
    why: string;
  }
  interface CaseResults {
    target: string;
    kind: "never" | "not_yet" | "sometimes" | "incomplete" | "scored" | "always";
    tally: string;
    letters: string;
    rank?: number;
    attempts?: number;
    reruns?: number;
    not_run?: number;
    failed_a_blocker?: boolean;
    checks?: Record<string, string>;
    scores?: Record<string, Figure>;
    cost?: Figure;
    latency?: Figure;
    run?: string;
    trials?: Array<number>;
    worst?: number;
    answers?: Array<Answer>;
    other_answers?: number;
  }
  interface CaseRow {
    id: string;
    results: Array<CaseResults>;
    is_blocker?: boolean;
    is_held_back?: boolean;
    input?: string;
    expected?: string;
    tags?: Array<string>;
  }
  interface CaseSide {
    name: string;
    results: CaseResults | null;
    trial: number | null;
  }
  interface ChangeGroup {
    title: string;
    is_loss: boolean;
    cases: Array<ChangedCase>;
    more: string;
  }
  interface ChangeRow {
    name: string;
    badge: Badge;
    text: string;
    chart: IntervalChart;
  }
  interface ChangedCase {
    id: string;
    change: string;
    sides: Array<CaseSide>;
  }
  interface ChartNote {
    number: number;
    text: string;
    time?: string;
  }
  interface CheckRow {
    name: string;
    rate: string;
    share: number;
    trials: string;
  }
  interface Column {
    target: string;
    is_baseline: boolean;
  }
  interface ComparisonView {
    title: string;
    chart_title: string;
    caveats: Array<string>;
    rows: Array<ChangeRow>;
    labels: Array<LabelChangesView>;
    groups: Array<ChangeGroup>;
    notes: Array<string>;
    distribution: Histogram | null;
  }
  interface CopiesOffer {
    size: number;
    words: string;
    cost: string;
  }
  interface CriterionProgressView {
    name: string;
    failures: number;
    passes: number;
  }
  interface Difference {
    expected: Array<Piece>;
    actual: Array<Piece>;
  }
  interface DocumentView {
    title: string;
    text: RichText;
    metadata?: string;
  }
  interface Excerpt {
    output?: string;
    why?: string;
    opening?: string;
    exchange?: ExchangeView;
  }
  interface ExchangeView {
    turn: number;
    asked?: string;
    reply?: string;
  }
  interface Fact {
    label: string;
    text: string;
  }
  interface FailureGroupView {
    check: string;
    code: string;
    counts: string;
    share: number;
    notes: Array<string>;
    example: Array<Fact>;
    trials: TrialSet;
  }
  interface FailureMark {
    label: string;
    reason?: string;
  }
  interface FailuresView {
    title: string;
    groups: Array<FailureGroupView>;
    more_groups: string;
    patterns: Array<PatternView>;
  }
  interface FieldExample {
    case: string;
    trial: number;
  }
  interface FieldRow {
    name: string;
    trials: string;
    chart: IntervalChart | null;
    missing: number;
    invented: number;
    wrong: number;
    example: FieldExample | null;
  }
  interface FieldsView {
    title: string;
    starts_open: boolean;
    rows: Array<FieldRow>;
    more_rows: Array<FieldRow>;
    more_title: string;
  }
  interface Figure {
    value: number;
    text: string;
  }
  interface FileContent {
    form: "picture" | "drawing" | "text" | "download" | "none";
    base64?: string;
    media_type?: string;
    text?: RichText;
    note?: string;
  }
  interface FileView {
    name: string;
    saved_as: string;
    size?: string;
    digest?: string;
  }
  interface GateView {
    heading: string;
    target: string;
    badge: Badge;
    reason: string;
    notes: Array<string>;
    cases: Array<string>;
    chart: IntervalChart | null;
    slices_title?: string;
    slices?: Array<SliceView>;
    fails_on_a_slice?: boolean;
  }
  interface Histogram {
    title: string;
    series: Array<BarSeries>;
    x_title: string;
    x_ticks: Array<Tick>;
    y_ticks: Array<Tick>;
  }
  interface HistoryPage {
    case: string;
    charts: Array<LineChart>;
    rows: Array<HistoryRow>;
  }
  interface HistoryRow {
    run: string;
    started: string;
    target: string;
    passed: string;
    badge: Badge;
    events: string;
  }
  interface IntervalChart {
    text: string;
    tone: "good" | "bad" | "open" | "plain";
    at: number;
    ticks: Array<Tick>;
    low?: number;
    high?: number;
    limit?: Tick;
    bad_side?: "below" | "above";
  }
  interface ItemView {
    id: string;
    criterion: string;
    task: string;
    pass_examples: Array<string>;
    fail_examples: Array<string>;
    sections: Array<Section>;
    screenshot: Screenshot | null;
    votes: Array<Badge>;
    passed?: boolean;
    files?: Record<string, Array<FileView>>;
    counts_for?: string;
  }
  interface JudgeView {
    name: string;
    badge: Badge;
    lines: Array<string>;
    agreement: TextTable | null;
  }
  interface JudgesView {
    judges: Array<JudgeView>;
    more: string;
  }
  interface KeyFigure {
    label: string;
    value: string;
    details: Array<string>;
    tone?: "good" | "bad" | "open" | "plain";
  }
  interface KeyFigures {
    target: string;
    figures: Array<KeyFigure>;
  }
  interface LabelChangeRow {
    label: string;
    badge: Badge;
    figures: Array<string>;
    note?: string;
  }
  interface LabelChangesView {
    summary: string;
    rows: Array<LabelChangeRow>;
    others: string;
  }
  interface LabelRow {
    cells: Array<string>;
    f1: number;
    f1_low: number;
    f1_high: number;
  }
  interface LabelsView {
    title: string;
    size: string;
    macro_figures: Array<Fact>;
    head: Array<string>;
    labels: Array<LabelRow>;
    mix_ups: Array<MixUpView>;
    matrix: Matrix;
    whole_matrix: Matrix | null;
    sets: Array<TrialSet>;
  }
  interface LineChart {
    title: string;
    points: Array<Point>;
    y_ticks: Array<Tick>;
    x_title: string;
    x_ticks?: Array<Tick>;
    limit?: Tick;
    legend?: Array<Badge>;
    notes?: Array<ChartNote>;
    caption?: string;
  }
  interface MarkdownElement {
    tag: "p" | "heading" | "aside" | "blockquote" | "pre" | "code" | "hr" | "strong" | "em" | "s" | "ul" | "ol" | "li" | "table" | "thead" | "tbody" | "tr" | "th" | "td";
    children: Array<MarkdownElement | string>;
    start?: number;
  }
  interface Matrix {
    title: string;
    columns: Array<string>;
    rows: Array<MatrixRow>;
  }
  interface MatrixCell {
    column: number;
    text: string;
    share: number;
    is_right?: boolean;
    trials?: string;
  }
  interface MatrixRow {
    label: string;
    cells: Array<MatrixCell>;
  }
  interface MixUpView {
    mistake: string;
    counts: string;
    example: Array<Fact>;
    trials: string | null;
  }
  interface MutationView {
    headline: string;
    byline: string;
    survivors: Array<SurvivorView>;
    survivors_badge: Badge;
    caught: Array<Fact>;
    notes: Array<string>;
  }
  interface NewCase {
    id: string;
    input: string | null;
    expected: string | null;
    holdout: boolean;
    needs: Array<string>;
    problem: string | null;
    failure?: CaseFailure;
  }
  interface NewCasesPage {
    lead: string;
    notices?: Array<string>;
    cases?: Array<NewCase>;
  }
  interface NextStep {
    text: string;
    command?: string;
  }
  interface PackedTrial {
    view: TrialView;
    instructions?: number;
  }
  interface PatternView {
    seen: string;
    meaning: string;
    trials: TrialSet;
  }
  interface Piece {
    text: string;
    differs?: boolean;
  }
  interface Point {
    x: number;
    y: number;
    text: string;
    low?: number;
    high?: number;
    badge?: Badge;
    is_apart?: boolean;
    note?: number;
    run?: string;
    time?: string;
  }
  interface ProgressView {
    criteria: Array<CriterionProgressView>;
    needed: number;
    next_lines: Array<string>;
    offer: CopiesOffer | null;
  }
  interface PromptChangeView {
    title: string;
    lines: Array<string>;
  }
  interface PromptRulesView {
    headline: string;
    byline: string;
    groups: Array<RuleGroup>;
    notes: Array<string>;
  }
  interface ReportFile {
    page: RunPage;
    excerpts: Record<string, Excerpt>;
    trials: Record<string, PackedTrial>;
    instructions: Array<string>;
    unsearchable: string;
    files: Record<string, FileContent>;
  }
  interface ResultView {
    check: string;
    badge: Badge;
    reason?: string;
    is_blocker?: boolean;
  }
  interface ResultsTable {
    columns: Array<Column>;
    rows: Array<CaseRow>;
    kinds: Record<"never" | "not_yet" | "sometimes" | "incomplete" | "scored" | "always", Badge>;
    letters: Record<string, Badge>;
    note?: string;
  }
  interface ReviewPage {
    lead: string;
    notice?: string;
    items?: Array<ItemView>;
    total?: number;
    row_sizes?: Array<number>;
    progress?: ProgressView;
  }
  interface RichText {
    raw: string;
    is_json?: boolean;
    markdown?: Array<MarkdownElement | string>;
    more_characters?: number;
  }
  interface RolloutView {
    id: string;
    subject: string;
    started: string;
    badge: Badge;
    reason: string;
    alerts: Array<Alert>;
    chart: LineChart | null;
    versions: TextTable;
    failures_title: string;
    failures: Array<Array<Fact>>;
  }
  interface RuleGroup {
    badge: Badge;
    meaning: string;
    rules: Array<RuleView>;
  }
  interface RuleView {
    rule: string;
    text: string;
    chart: IntervalChart | null;
  }
  interface RunAnswer {
    version?: string;
    page?: RunPage;
    choose?: Array<string>;
  }
  interface RunPage {
    run: string;
    suite: string;
    is_live: boolean;
    is_comparison: boolean;
    may_have_new_cases: boolean;
    verdict: Verdict;
    sign_offs: SignOffsView;
    key_figures: Array<KeyFigures>;
    side_by_side: TargetsView | null;
    blockers: Array<GateView>;
    gates: Array<GateView>;
    failures: Array<FailuresView>;
    labels: Array<LabelsView>;
    fields: Array<FieldsView>;
    variations: Array<VariationsView>;
    prompt_changes: Array<PromptChangeView>;
    comparisons: Array<ComparisonView>;
    mutation: MutationView | null;
    prompt_rules: Array<PromptRulesView>;
    table: ResultsTable;
    targets: Array<TargetView>;
    tolerance: Tolerance | null;
    trends: Array<LineChart>;
    judges: JudgesView;
    usage: TextTable | null;
    not_assessed: Array<string>;
    warnings: Array<string>;
  }
  interface RunRow {
    id: string;
    short_id: string;
    suite: string;
    started: string;
    badge: Badge;
    remark: string;
    trials: string;
    targets: Array<TargetFigures>;
    commit: string;
    sign_off: string;
    can_be_compared: boolean;
  }
  interface RunsPage {
    rows: Array<RunRow>;
    newer: number | null;
    older: number | null;
    note?: string;
  }
  interface Screenshot {
    png: string;
    description: string;
  }
  interface Section {
    title: string;
    text: RichText;
    is_folded?: boolean;
  }
  interface SignOffChoice {
    verdict: "ship" | "hold" | "canary";
    words: string;
  }
  interface SignOffView {
    text: string;
    stands: boolean;
    is_withdrawn: boolean;
  }
  interface SignOffsView {
    decision: string;
    given: Array<SignOffView>;
    choices: Array<SignOffChoice>;
  }
  interface SliceView {
    name: string;
    badge: Badge;
    cases: string;
    chart: IntervalChart | null;
  }
  interface Span {
    at: number;
    low: number;
    high: number;
  }
  interface StepView {
    index: number;
    kind: "user" | "assistant" | "instructions" | "tool";
    name: string;
    text?: RichText;
    summary?: string;
    parts?: Array<CallPart>;
    failures?: Array<FailureMark>;
    files?: Array<FileView>;
  }
  interface SuggestionCard {
    id: string;
    version: string;
    kind: string;
    origin: string;
    facts: Array<SuggestionFact>;
  }
  interface SuggestionFact {
    label: string;
    text: string;
  }
  interface SuggestionsPage {
    lead: string;
    cards?: Array<SuggestionCard>;
    notices?: Array<string>;
    outcome?: string;
    person?: string;
  }
  interface SurvivorView {
    name: string;
    text: string;
    case: string;
    example: Difference | null;
    add: string;
    advice: string;
  }
  interface TargetFigures {
    target: string;
    rate: string;
    cost: string;
  }
  interface TargetPoint {
    name: string;
    amount: string;
    text: string;
    badge: Badge;
    x: number;
    y: number;
    low: number;
    high: number;
    label_y: number;
  }
  interface TargetRowView {
    name: string;
    value: string;
    details: Array<string>;
    span: Span | null;
    cost: string;
    latency: string;
    change: Badge | null;
    gate_result: Badge | null;
    unmet_gates: string;
  }
  interface TargetView {
    title: string;
    facts: Array<Fact>;
    checks: Array<CheckRow>;
    other_checks: string;
  }
  interface TargetsView {
    measure: string;
    cost_heading: string;
    change_heading: string;
    ticks: Array<Tick>;
    rows: Array<TargetRowView>;
    notes: Array<string>;
    plot: TradeOffPlot | null;
  }
  interface TextTable {
    head: Array<string>;
    rows: Array<Array<string>>;
  }
  interface Tick {
    at: number;
    label: string;
  }
  interface Tolerance {
    percent: number;
    failures: Array<number>;
  }
  interface TradeOffPlot {
    title: string;
    points: Array<TargetPoint>;
    label_rows: number;
    x_title: string;
    x_ticks: Array<Tick>;
    y_ticks: Array<Tick>;
    legend: Array<Badge>;
    caption: string;
  }
  interface TrialSet {
    id: string;
    title: string;
    trials: Array<number>;
  }
  interface TrialView {
    usage?: string;
    notices?: Array<string>;
    results?: Array<ResultView>;
    input?: RichText;
    expected?: RichText;
    output?: RichText;
    difference?: Difference;
    instructions?: string;
    turns?: Array<TurnView>;
    documents?: Array<DocumentView>;
    screenshots?: Array<Screenshot>;
    sections?: Array<Section>;
    has_more_steps?: boolean;
    attachments?: Array<FileView>;
    output_files?: Array<FileView>;
  }
  interface TurnView {
    steps: Array<StepView>;
    number?: number;
    latency?: string;
    failures?: Array<FailureMark>;
  }
  interface VariationView {
    kind: string;
    badge: Badge;
    text: string;
    note: string;
    chart: IntervalChart | null;
    example: VariedExample | null;
    cases_title: string;
    cases: Array<VariedCase>;
  }
  interface VariationsView {
    target: string;
    title: string;
    rows: Array<VariationView>;
    blocked_as_written: Array<VariedCase>;
  }
  interface VariedCase {
    id: string;
    input: string;
    results: CaseResults;
  }
  interface VariedExample {
    case: string;
    inputs: Difference;
    outputs: Difference;
    reason: string;
  }
  interface Verdict {
    badge: Badge;
    subject: string;
    lead: string;
    reasons: Array<string>;
    notices: Array<string>;
    started: string;
    facts: Array<Fact>;
    steps?: Array<NextStep>;
    progress?: number;
  }
}
