"use strict";
// The report data, with array indexes resolved to object references.

const SEVERITIES = ["error", "warning", "hint"];
const REMEDY_LABELS = { safe: "Safe fix", unsafe: "Fix to review", hand: "By hand" };
const IMPACT_LEVEL_LABELS = {
  error: "have errors",
  inherited: "call code with errors",
  warning: "have or call code with warnings",
  incomplete: "have or call unchecked or suppressed code",
  clear: "show no problem",
};
const OMISSION_LABELS = { unread: "Not read", unjudged: "Not judged", suppressed: "Suppressed" };

const data = JSON.parse(document.getElementById("data").textContent);
const evidence = data.evidence.map(([quote, source, url, date]) => ({ quote, source, url, date }));
const topics = data.topics.map((topic, id) => ({ ...topic, id, findings: [] }));
const objects = data.objects.map((object, id) => ({ ...object, id, findings: [], callers: [] }));
const files = data.files.map(([path, owner]) => ({ path, owner: objects[owner] }));
const omissions = data.omissions.map(([category, path, line, reason, owner]) => ({ category, path, line, reason, owner: objects[owner] }));

const causes = data.causes.map(
  ([topic, severity, rule, name, message, successors, notes, quotes, fix, safe, pseudoComment, successorLabel]) => ({
    topic: topics[topic], severity, rule, name, message, successors, notes, quotes, fix, pseudoComment, successorLabel,
    remedy: fix ? (safe ? "safe" : "unsafe") : severity === "hint" ? "none" : "hand",
  }),
);

const findings = [...groupBy(data.findings, ([cause]) => causes[cause].severity)]
  .sort(([a], [b]) => SEVERITIES.indexOf(a) - SEVERITIES.indexOf(b))
  .flatMap(([, rows]) => rows)
  .map(([cause, file, line, start, end, code]) => ({
    cause: causes[cause], file: files[file], owner: files[file].owner, line, start, end, code,
  }));

for (const finding of findings) {
  finding.cause.topic.findings.push(finding);
  finding.owner.findings.push(finding);
}
for (const object of objects) {
  object.calls = object.calls.map((id) => objects[id]);
  for (const callee of object.calls) callee.callers.push(object);
}
for (const group of [...objects, ...topics]) group.counts = countFindings(group.findings);

const packages = [...groupBy(findings, (finding) => finding.owner.package)]
  .map(([name, groupFindings]) => ({ name, counts: countFindings(groupFindings) }))
  .sort(compareBySeverity);

function groupBy(items, getKey) {
  const groups = new Map();
  for (const item of items) {
    const key = getKey(item);
    groups.has(key) ? groups.get(key).push(item) : groups.set(key, [item]);
  }
  return groups;
}

function countFindings(groupFindings) {
  const counts = { error: 0, warning: 0, hint: 0, safe: 0, unsafe: 0, hand: 0, none: 0, all: groupFindings.length };
  for (const { cause } of groupFindings) {
    counts[cause.severity]++;
    counts[cause.remedy]++;
  }
  return counts;
}

function compareBySeverity(a, b) {
  return b.counts.error - a.counts.error || b.counts.warning - a.counts.warning || b.counts.hint - a.counts.hint;
}

function getImpactLevel(object) {
  if (object.severity === "error") return "error";
  if (object.inherited === "error") return "inherited";
  if (object.severity || object.inherited) return "warning";
  return object.is_incomplete ? "incomplete" : "clear";
}

/** Return the callees on the path from `object` to the findings that it inherits. */
function getCallChain(object) {
  const callChain = [];
  for (let current = object; current.through !== null && current.severity !== object.inherited; ) {
    callChain.push((current = objects[current.through]));
  }
  return callChain;
}

/** Return every object that calls `object` directly or indirectly. */
function findTransitiveCallers(object) {
  const visited = new Set([object]);
  for (const callee of visited) for (const caller of callee.callers) visited.add(caller);
  visited.delete(object);
  return [...visited];
}
