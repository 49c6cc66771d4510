// The custom object views, with the call chains through which objects inherit findings.

function renderObjectsView(query) {
  const impactLevels = Object.keys(IMPACT_LEVEL_LABELS);
  const sortedObjects = [...objects].sort((a, b) => impactLevels.indexOf(getImpactLevel(a)) - impactLevels.indexOf(getImpactLevel(b)) || compareBySeverity(a, b));
  const filterOptions = {
    standing: ["All objects", [["through", "Objects hit through calls"], ...impactLevels.map((key) => [key, `Objects that ${IMPACT_LEVEL_LABELS[key]}`])]],
    package: ["All packages", [...new Set(objects.map((object) => object.package))].sort().map((name) => [name, name])],
  };
  return renderFilteredList("objects", query, "Search names", filterOptions, (filters) => {
    const matchesSearch = createSearchPredicate(filters.q);
    const rows = sortedObjects.filter((object) =>
      (!filters.standing || (filters.standing === "through" ? object.inherited : getImpactLevel(object) === filters.standing)) &&
      (!filters.package || object.package === filters.package) &&
      matchesSearch(() => `${object.name} ${object.kind}`));
    return [h("p.total", { role: "status" }, formatCount(rows.length, "custom object")), renderObjectTable(rows)];
  });
}

function renderObjectTable(rows, pageSize) {
  return renderTable([
    { title: "Custom object", getSortKey: (object) => object.name, renderCell: (object) => [h(`i.dot.${getImpactLevel(object)}`), renderObjectLink(object), " ", h("small", object.kind)] },
    { title: "Package", getSortKey: (object) => object.package, renderCell: (object) => object.package },
    createCountColumn("Errors", "error"),
    createCountColumn("Warnings", "warning"),
    { title: "Callers", className: "number", getSortKey: (object) => object.callers.length, renderCell: (object) => renderCountCell(object.callers.length, "plain") },
    { title: "Hit through", renderCell: renderCallChain },
  ], rows, { pageSize });
}

function renderCallChain(object) {
  if (!object.inherited) return null;
  const callChain = getCallChain(object);
  // A transaction often has the name of the program that it starts.
  const renderCalleeLink = (callee) => [callee.kind === "transaction" && h("small", "transaction "), renderObjectLink(callee)];
  const visibleLinks = callChain.length > 4 ? [renderCalleeLink(callChain[0]), "…", renderCalleeLink(callChain.at(-1))] : callChain.map(renderCalleeLink);
  return [insertSeparators(visibleLinks, " → "), " ", renderBadge(object.inherited, formatCount(callChain.at(-1).counts[object.inherited], object.inherited))];
}

function renderObjectView(query) {
  const object = objects[query.id];
  if (!object) return renderObjectsView({});
  const transitiveCallers = findTransitiveCallers(object);
  const isAffected = object.severity || object.inherited;
  const objectOmissions = omissions.filter(({ owner }) => owner === object);
  return [
    h("section.card",
      h("h1.name", object.name),
      h("p.metadata", h("span", `${object.kind} in `, renderLink("objects", { package: object.package }, object.package)),
        SEVERITIES.map((severity) => object.counts[severity] && renderBadge(severity, formatCount(object.counts[severity], severity))),
        object.is_incomplete && renderBadge("incomplete", "has or calls unchecked or suppressed code"),
        object.inherited && h("span", "hit through ", renderCallChain(object))),
      object.callers.length + object.calls.length > 0 && renderCallGraph(object)),
    object.findings.length && renderCard("Findings", null, renderFindingTable(object.findings)),
    objectOmissions.length && renderCard("Not judged or suppressed", null, renderOmissionTable(objectOmissions)),
    transitiveCallers.length && renderCard(isAffected ? "Hit through this object" : "Depending on this object",
      h("span.muted", formatCount(transitiveCallers.length, "custom object")), renderObjectTable(transitiveCallers, 20)),
  ];
}

function renderCallGraph(object) {
  const impactLevels = Object.keys(IMPACT_LEVEL_LABELS);
  const createNodes = (neighbors) => {
    const sortedObjects = [...neighbors].sort((a, b) => impactLevels.indexOf(getImpactLevel(a)) - impactLevels.indexOf(getImpactLevel(b)));
    return sortedObjects.slice(0, MAX_GRAPH_ROWS).map((neighbor) => createObjectNode(neighbor, neighbor.kind));
  };
  const [callers, callees] = [createNodes(object.callers), createNodes(object.calls)];
  const centerNode = { ...createObjectNode(object), isSelected: true, onActivate: null };
  return renderGraph([
    { title: callers.length ? "Called by" : "", nodes: appendOverflowNode(callers, object.callers.length) },
    { title: "", nodes: [centerNode] },
    { title: callees.length ? "Calls or includes" : "", nodes: appendOverflowNode(callees, object.calls.length) },
  ], [...callers.map((from) => ({ from, to: centerNode, isHighlighted: true })), ...callees.map((to) => ({ from: centerNode, to, isHighlighted: true }))]);
}
