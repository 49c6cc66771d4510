// The list views: findings, omissions, and ATC result rows.

function renderFindingsView(query) {
  const filterOptions = {
    severity: ["All severities", SEVERITIES.map((severity) => [severity, severity])],
    topic: ["All topics", topics.map((topic) => [topic.id, topic.title])],
    subject: ["All SAP objects", [...new Set(causes.map((cause) => cause.name ?? cause.rule))].sort().map((name) => [name, name])],
    package: ["All packages", packages.map(({ name }) => name).sort().map((name) => [name, name])],
    remedy: ["Any remedy", [["automatic", "Any automatic fix"], ...Object.entries(REMEDY_LABELS)]],
  };
  return renderFilteredList("findings", query, "Search code, files and notes", filterOptions, (filters) => {
    const matchingCauses = new Set(causes.filter((cause) => matchesCauseFilters(cause, filters)));
    const matchesSearch = createSearchPredicate(filters.q);
    const rows = findings.filter(({ cause, owner, file, code }) =>
      matchingCauses.has(cause) &&
      (!filters.package || owner.package === filters.package) &&
      matchesSearch(() => `${file.path} ${owner.name} ${code} ${cause.message} ${cause.rule} ${cause.notes}`));
    return [h("p.total", { role: "status" }, formatCount(rows.length, "finding")), renderFindingTable(rows)];
  });
}

function matchesCauseFilters(cause, { severity, topic, subject, remedy }) {
  return (!severity || cause.severity === severity) &&
    (!topic || String(cause.topic.id) === topic) &&
    (!subject || (cause.name ?? cause.rule) === subject) &&
    (!remedy || (remedy === "automatic" ? cause.fix : cause.remedy === remedy));
}

function renderFindingTable(rows) {
  return renderTable([
    { title: "Severity", renderCell: ({ cause }) => renderBadge(cause.severity), getSortKey: ({ cause }) => -SEVERITIES.indexOf(cause.severity) },
    { title: "Where", getSortKey: ({ owner }) => owner.name, renderCell: ({ owner, line }) => [renderObjectLink(owner), h("small.secondary-line", `${packages.length > 1 ? `${owner.package}, ` : ""}line ${line}`)] },
    { title: "Finding", className: "wide", getSortKey: ({ cause }) => cause.message, renderCell: (finding) => [finding.cause.message, renderExcerpt(finding)] },
    { title: "Remedy", getSortKey: ({ cause }) => cause.remedy, renderCell: ({ cause }) => renderBadge(cause.fix ? cause.remedy : "plain", REMEDY_LABELS[cause.remedy] ?? "None needed") },
  ], rows, { renderDetails: renderFindingDetails });
}

function renderExcerpt({ code, start, end }) {
  const sliceCode = (from, to) => [...code].slice(from, to).join("");
  return h("code.secondary-line", sliceCode(0, start - 1).trimStart(), h("mark", sliceCode(start - 1, end - 1)), sliceCode(end - 1));
}

function renderFindingDetails({ cause, file, line }) {
  const entries = [
    ["File", h("span.name", `${file.path}:${line}`)],
    ["Topic", renderLink("topics", { id: cause.topic.id }, cause.topic.title)],
    [cause.successorLabel, cause.successors.length && renderNames(cause.successors)],
    ["Read", renderNoteLinks(cause.notes)],
    ["Fix", cause.fix],
    ["To accept it", cause.pseudoComment && h("code", cause.pseudoComment)],
    ["Rule", h("code", `s4lens rule ${cause.rule}`)],
  ];
  return h("div.two-column", renderDefinitionList(entries), h("div", cause.quotes.map(renderQuote)));
}

function renderDefinitionList(entries) {
  return h("dl", entries.filter(([, value]) => value).map(([term, value]) => [h("dt", term), h("dd", [value])]));
}

function renderSkippedView(query) {
  const filterOptions = { category: ["All categories", Object.entries(OMISSION_LABELS)] };
  return renderFilteredList("skipped", query, "Search files and reasons", filterOptions, (filters) => {
    const matchesSearch = createSearchPredicate(filters.q);
    const rows = omissions.filter(({ category, path, line, reason }) =>
      (!filters.category || category === filters.category) && matchesSearch(() => `${path}:${line ?? ""} ${reason}`));
    return [h("p.total", { role: "status" }, formatCount(rows.length, "item")), renderOmissionTable(rows)];
  });
}

function renderOmissionTable(rows) {
  return renderTable([
    { title: "Category", renderCell: ({ category }) => renderBadge("incomplete", OMISSION_LABELS[category]), getSortKey: ({ category }) => category },
    { title: "Where", renderCell: ({ path, line }) => h("span.name", line ? `${path}:${line}` : path), getSortKey: ({ path }) => path },
    { title: "Why", className: "wide", renderCell: ({ reason }) => reason, getSortKey: ({ reason }) => reason },
  ], rows);
}

function renderAtcView(query) {
  const getAdvice = (row) => data.atc.advice[row[1]];
  const evidenceFilter = ["All rows", [["yes", "With evidence"], ["no", "Without evidence"]]];
  return renderFilteredList("atc", query, "Search the ATC result", { known: evidenceFilter }, (filters) => {
    const matchesSearch = createSearchPredicate(filters.q);
    return data.atc.sheets.map(({ header, rows }) => {
      const matchingRows = rows.filter((row) =>
        (!filters.known || Boolean(getAdvice(row)) === (filters.known === "yes")) && matchesSearch(() => row[0].join(" ")));
      const columns = [
        { title: "Use instead", renderCell: (row) => renderNames(getAdvice(row)?.successors ?? []) },
        { title: "Topic", className: "wide", renderCell: (row) => getAdvice(row)?.topic ?? getAdvice(row)?.status ?? h("span.muted", "nothing known") },
        ...header.map((title, index) => ({ title, className: "atc-column", renderCell: ([cells]) => cells[index], getSortKey: ([cells]) => cells[index] ?? "" })),
      ];
      return [h("p.total", formatCount(matchingRows.length, "row")), renderTable(columns, matchingRows, { renderDetails: (row) => renderAtcDetails(getAdvice(row)) })];
    });
  });
}

function renderAtcDetails(advice) {
  if (!advice) return h("p.caption", "No source that s4lens has read covers this row.");
  return h("div.two-column", renderDefinitionList([["Verdict", advice.status], ["What to do", advice.guide]]), h("div", advice.evidence.map(renderQuote)));
}
