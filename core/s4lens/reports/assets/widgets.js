// Components shared by the views. Report text is never parsed as HTML.

const PAGE_SIZE = 100;
const NUMBER_FORMAT = new Intl.NumberFormat("en");

/** Create an element, hyperscript style: `selector` is "tag.class.class", and `children` may start with an attributes object. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return populateElement(document.createElement(tag), classes, children);
}

function createSvgElement(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

function populateElement(element, classes, children) {
  element.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element[name] = value;
      else if (value !== null && value !== false) element.setAttribute(name, value);
    }
  }
  element.append(...flattenChildren(children));
  return element;
}

const flattenChildren = (children) => children.flat(Infinity).filter(Boolean);
const formatNumber = (value) => NUMBER_FORMAT.format(value);
const formatCount = (value, noun) => `${formatNumber(value)} ${noun}${value === 1 ? "" : "s"}`;
const formatIdentifier = (identifier) => identifier.replaceAll("_", " ");
const insertSeparators = (items, separator) => items.flatMap((item, index) => (index ? [separator, item] : [item]));
const buildUrlHash = (view, query = {}) => `#${view}?${new URLSearchParams(query)}`;
const renderLink = (view, query, ...content) => h("a", { href: buildUrlHash(view, query) }, ...content);
const renderObjectLink = (object) => renderLink("object", { id: object.id }, h("span.name", object.name));
const renderBadge = (className, text = className) => h(`span.badge.${className}`, text);
const renderCountCell = (value, className) => h(`span.${value ? className : "muted"}`, value ? formatNumber(value) : "–");
const renderExternalLink = (href, text) => h("a", { href, target: "_blank", rel: "noopener" }, text);
const renderNames = (names) => insertSeparators(names.map((name) => h("span.name", name)), ", ");

function createActivationAttributes(onActivate) {
  const onkeydown = (event) => {
    if (event.target !== event.currentTarget || (event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    onActivate();
  };
  return { tabindex: 0, onclick: (event) => event.target.closest("a") || onActivate(), onkeydown };
}

function renderCard(title, headerExtra, ...content) {
  return h("section.card", h("div.card-head", h("h2", title), headerExtra), ...content);
}

function renderNoteLinks(notes) {
  const links = notes.map((note) => renderExternalLink(`https://me.sap.com/notes/${encodeURIComponent(note)}`, note));
  return notes.length > 0 && [notes.length > 1 ? "SAP Notes " : "SAP Note ", insertSeparators(links, ", ")];
}

function renderQuote(id) {
  const { quote, source, url, date } = evidence[id];
  const citation = /^https?:\/\//.test(url) ? renderExternalLink(url, source) : source;
  return h("blockquote", h("p", quote), h("cite", citation, date && `, ${date}`));
}

/** Render a bar with one segment per entry of `classNames`, each as wide as its value in `counts` relative to `total`. */
function renderStackedBar(counts, classNames, total) {
  const segments = classNames.filter((className) => counts[className]).map((className) => {
    const style = `width:${(100 * counts[className]) / total}%`;
    return h(`span.${className}`, { style });
  });
  return h("div.bar", { "aria-hidden": "true" }, segments);
}

/**
 * Render `rows` as a paginated table. Each of `columns` is {title, renderCell, getSortKey?, className?};
 * `getSortKey` makes it sortable, numbers descending. `renderDetails` returns the content of an
 * expanded row, and `pageSize` is the row count of the first page.
 */
function renderTable(columns, rows, { renderDetails, pageSize = PAGE_SIZE } = {}) {
  const body = h("tbody");
  const showMoreButton = h("button.more", { onclick: () => appendPage() });
  let [sortedRows, renderedCount] = [rows, 0];

  function appendPage() {
    body.append(...sortedRows.slice(renderedCount, (renderedCount += renderedCount ? PAGE_SIZE : pageSize)).map((row) => renderTableRow(columns, row, renderDetails)));
    showMoreButton.hidden = renderedCount >= rows.length;
    showMoreButton.textContent = `Show more (${formatNumber(rows.length - renderedCount)} left)`;
  }

  function sortBy({ getSortKey }) {
    const keyedRows = rows.map((row) => [getSortKey(row), row]);
    keyedRows.sort(([a], [b]) => (typeof a === "number" ? b - a : a < b ? -1 : a > b ? 1 : 0));
    [sortedRows, renderedCount] = [keyedRows.map(([, row]) => row), 0];
    body.replaceChildren();
    appendPage();
  }

  const headings = columns.map((column) => {
    const sortButton = column.getSortKey && h("button", { onclick: () => sortBy(column), title: "Sort" }, column.title);
    return h(`th.${column.className ?? ""}`, { scope: "col" }, sortButton || column.title);
  });
  if (!rows.length) return h("p.empty", "Nothing here.");
  appendPage();
  return h("div", h("div.scroll", h("table", h("thead", h("tr", headings)), body)), showMoreButton);
}

function renderTableRow(columns, row, renderDetails) {
  const cells = columns.map((column) => h(`td.${column.className ?? ""}`, [column.renderCell(row)]));
  if (!renderDetails) return h("tr", cells);
  const toggleDetails = () => {
    const isExpanding = element.getAttribute("aria-expanded") === "false";
    element.setAttribute("aria-expanded", isExpanding);
    if (isExpanding) element.after(h("tr.details", h("td", { colspan: columns.length }, renderDetails(row))));
    else element.nextElementSibling.remove();
  };
  const element = h("tr", { "aria-expanded": "false", ...createActivationAttributes(toggleDetails) }, cells);
  return element;
}

function createCountColumn(title, key, className = key) {
  const getSortKey = (row) => row.counts[key];
  return { title, className: "number", getSortKey, renderCell: (row) => renderCountCell(getSortKey(row), className) };
}

/**
 * Render a search box and a dropdown per entry of `filterOptions` above the result of `render(query)`.
 * The URL hash stores `query`, so that the view can be bookmarked.
 */
function renderFilteredList(view, query, placeholder, filterOptions, render) {
  const resultContainer = h("div", render(query));
  const createChangeHandler = (key) => (event) => {
    event.target.value ? (query[key] = event.target.value) : delete query[key];
    history.replaceState(null, "", buildUrlHash(view, query));
    resultContainer.replaceChildren(...flattenChildren([render(query)]));
  };
  const selects = Object.entries(filterOptions).map(([key, [label, options]]) => {
    const entries = [["", label], ...options].map(([value, text]) =>
      h("option", { value, selected: String(value) === query[key] }, text));
    return h("select", { "aria-label": label, onchange: createChangeHandler(key) }, entries);
  });
  const searchInput = h("input", { type: "search", placeholder, "aria-label": placeholder, value: query.q ?? "", oninput: createChangeHandler("q") });
  return h("section.card", h("div.filters", searchInput, selects), resultContainer);
}

/** Return a predicate that tests whether the result of `getText` contains every word of `search`. */
function createSearchPredicate(search = "") {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return (getText) => {
    const text = words.length ? getText().toLowerCase() : "";
    return words.every((word) => text.includes(word));
  };
}
