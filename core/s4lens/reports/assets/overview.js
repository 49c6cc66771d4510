// The overview: totals, findings by topic and package, automatic fixes and priority objects.

const OVERVIEW_PAGE_SIZE = 8;

function renderOverviewView() {
  const counts = countFindings(findings);
  if (!findings.length) return [renderSummaryPanel(), renderMetrics(counts)];
  return [
    renderSummaryPanel(),
    renderMetrics(counts),
    h("div.two-column",
      h("div.stack",
        renderRankingCard("topic", topics, (topic) => renderLink("topics", { id: topic.id }, topic.title)),
        renderFixesCard(counts)),
      h("div.stack",
        renderRankingCard("package", packages, ({ name }) => renderLink("findings", { package: name }, name)),
        renderPriorityCard())),
  ];
}

function renderSummaryPanel() {
  const groups = groupBy(objects, getImpactLevel);
  const counts = Object.fromEntries(Object.keys(IMPACT_LEVEL_LABELS).map((key) => [key, groups.get(key)?.length ?? 0]));
  const affectedCount = counts.error + counts.inherited;
  const target = data.target === "cloud" ? "ABAP Cloud" : "S/4HANA";
  const totalLabel = formatCount(objects.length, "custom object");
  const headline = affectedCount
    ? [h("span.error", formatNumber(affectedCount)), ` of ${totalLabel} ${affectedCount === 1 ? "is" : "are"} hit by errors on ${target}`]
    : objects.length ? `No errors ${data.caveats ? "reported " : ""}for ${target} in ${totalLabel}` : "No ABAP source was found";
  const legend = Object.entries(IMPACT_LEVEL_LABELS).map(([key, text]) =>
    renderLink("objects", { standing: key }, h(`i.dot.${key}`), h("b", formatNumber(counts[key])), ` ${text}`));
  return h("section.summary",
    h("p.muted", `${formatCount(data.fileCount, "file")} · ${formatCount(data.lineCount, "line")} · ${data.date}`),
    h("h1", headline),
    renderStackedBar(counts, Object.keys(IMPACT_LEVEL_LABELS), objects.length),
    h("div.legend", legend),
    data.caveats && h("p.caveats", renderLink("skipped", {}, data.caveats)));
}

function renderMetrics(counts) {
  const renderMetric = (className, value, title, caption, view, query) =>
    h("a.card.metric", { href: buildUrlHash(view, query) },
      h("span", title), h(`b.${value ? className : "muted"}`, formatNumber(value)), h("small", caption));
  return h("div.metrics",
    renderMetric("error", counts.error, "Errors", "certain to fail or give wrong data", "findings", { severity: "error" }),
    renderMetric("warning", counts.warning, "Warnings", "depend on data or configuration", "findings", { severity: "warning" }),
    counts.hint && renderMetric("hint", counts.hint, "Hints", "harmless uses", "findings", { severity: "hint" }),
    renderMetric("safe", counts.safe + counts.unsafe, "Automatic fixes", `${formatNumber(counts.safe)} safe, ${formatNumber(counts.unsafe)} to review`, "findings", { remedy: "automatic" }),
    renderMetric("plain", objects.filter((object) => object.inherited).length, "Hit through calls", "objects that call affected code", "objects", { standing: "through" }),
    renderMetric("incomplete", omissions.length, "Not judged", "unread files, dynamic names, suppressed findings", "skipped"));
}

function renderRankingCard(noun, rows, renderLabel) {
  const maxCount = rows.reduce((maximum, row) => Math.max(maximum, row.counts.error + row.counts.warning), 1);
  const columns = [
    { title: noun, renderCell: renderLabel, className: "wide" },
    { title: "", renderCell: (row) => renderStackedBar(row.counts, ["error", "warning"], maxCount), className: "chart" },
    createCountColumn("Errors", "error"),
    createCountColumn("Warnings", "warning"),
  ];
  return renderCard(`By ${noun}`, h("span.muted", formatCount(rows.length, noun)), renderTable(columns, rows, { pageSize: OVERVIEW_PAGE_SIZE }));
}

function renderFixesCard(counts) {
  const countAutomaticFixes = ({ counts }) => counts.safe + counts.unsafe;
  const fixableTopics = topics.filter(countAutomaticFixes).sort((a, b) => countAutomaticFixes(b) - countAutomaticFixes(a));
  const columns = [
    { title: "Topic", className: "wide", renderCell: (topic) => renderLink("findings", { topic: topic.id, remedy: "automatic" }, topic.title) },
    createCountColumn("Safe", "safe"),
    createCountColumn("To review", "unsafe"),
    createCountColumn("By hand", "hand", "plain"),
  ];
  const legend = Object.entries(REMEDY_LABELS).map(([remedy, text]) =>
    renderLink("findings", { remedy }, h(`i.dot.${remedy}`), `${text}: `, h("b", formatNumber(counts[remedy]))));
  return renderCard("What can be fixed automatically", null,
    renderStackedBar(counts, Object.keys(REMEDY_LABELS), counts.all - counts.none),
    h("div.legend", legend),
    fixableTopics.length && [
      renderTable(columns, fixableTopics, { pageSize: OVERVIEW_PAGE_SIZE }),
      h("p.caption", h("code", "s4lens check --fix"), " applies the safe ones. Add ", h("code", "--unsafe-fixes"),
        " for the others, and ", h("code", "--preview"), " to see the changes first."),
    ]);
}

function renderPriorityCard() {
  const severity = objects.some((object) => object.severity === "error") ? "error" : "warning";
  const sortedObjects = objects
    .filter((object) => object.severity === severity)
    .sort((a, b) => b.callers.length - a.callers.length || compareBySeverity(a, b));
  const columns = [
    { title: "Custom object", className: "wide", renderCell: (object) => [renderObjectLink(object), " ", h("small", object.kind)] },
    { title: "Callers", className: "number", getSortKey: (object) => object.callers.length, renderCell: (object) => renderCountCell(object.callers.length, "plain") },
    createCountColumn("Errors", "error"),
    createCountColumn("Warnings", "warning"),
  ];
  return renderCard("Where to start", h("span.muted", `${severity}s in the most widely used code`), renderTable(columns, sortedObjects, { pageSize: OVERVIEW_PAGE_SIZE }));
}
