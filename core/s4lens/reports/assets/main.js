// Router: renders the view named in the URL hash.

const VIEWS = new Map([
  ["overview", { title: "Overview", render: renderOverviewView }],
  ["topics", { title: "Topics", render: renderTopicsView }],
  ["objects", { title: "Custom objects", render: renderObjectsView }],
  ["object", { tab: "objects", render: renderObjectView }],
  ["findings", { title: "Findings", render: renderFindingsView }],
  ["skipped", { title: "Not judged", render: renderSkippedView }],
  ...(data.atc ? [["atc", { title: "ATC result", render: renderAtcView }]] : []),
]);

function renderCurrentView() {
  const [requestedView, search] = location.hash.slice(1).split("?");
  const name = VIEWS.has(requestedView) ? requestedView : "overview";
  const view = VIEWS.get(name);
  const tabs = [...VIEWS].filter(([, { title }]) => title).map(([key, { title }]) =>
    h("a", { href: `#${key}`, "aria-current": key === (view.tab ?? name) && "page" }, title));
  document.querySelector("header nav").replaceChildren(...tabs);
  const listScrollTop = document.querySelector(".topic-list")?.scrollTop ?? 0;
  const query = Object.fromEntries(new URLSearchParams(search));
  document.querySelector("main").replaceChildren(...flattenChildren([view.render(query)]));
  document.querySelector(".topic-list")?.scrollTo(0, listScrollTop);
  document.querySelector(".topic-list [aria-current]")?.scrollIntoView({ block: "nearest" });
  scrollTo(0, 0);
}

document.querySelector("footer").textContent =
  `s4lens ${data.version} read the source alone, with no SAP system. It cannot tell which code is still in use.`;
addEventListener("hashchange", renderCurrentView);
renderCurrentView();
