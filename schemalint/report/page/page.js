// Draws the matrix of tools by targets, and the details of a cell. __init__.py writes the data.
// All text goes in through `element`, which makes text nodes, so none can become markup.
"use strict";

const CELLS_AT_ONCE = 1200; // few enough to redraw at each key press
const MOST_ROWS_AT_ONCE = 200;
const MOST_LABELLED_COLUMNS = 6; // with more, a cell has room for its symbol alone
const CONTEXT_LINES = 3;
const LARGEST_COMPARISON = 4e6; // pairs of lines

const byId = (id) => document.getElementById(id);
const readData = (id) => JSON.parse(byId(id).textContent);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

const { statuses, targets, sources, tools } = readData("matrix-data");
const matrix = byId("matrix");
// The details are large, so they come last in the file, and are parsed when a cell is opened.
const pageLoaded = new Promise((done) => addEventListener("DOMContentLoaded", done));
let details;
let matching = []; // the indexes of the tools that pass the filters
let columns = []; // the indexes of the targets that are shown
let drawn = 0;

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

// The matrix

function applyFilters() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const least = Number(byId("least").value);
  columns = byId("target").value ? [Number(byId("target").value)] : [...targets.keys()];
  matching = [...tools.keys()].filter((index) => {
    const tool = tools[index];
    const text = `${tool.name} ${sources[tool.source].name}`.toLowerCase();
    const hasStatus = columns.some((column) => tool.statuses[column] >= least);
    return hasStatus && words.every((word) => text.includes(word));
  });
  const titles = ["tool", ...columns.map((column) => targets[column])];
  const headers = titles.map((title) => element("th", { scope: "col" }, element("span", {}, title)));
  matrix.replaceChildren(element("thead", {}, element("tr", {}, headers)));
  matrix.classList.toggle("many", columns.length > MOST_LABELLED_COLUMNS);
  byId("count").textContent = `${number(matching.length)} of ${counted(tools.length, "tool")}.`;
  byId("matrix-scroller").scrollTop = 0;
  drawn = 0;
  drawMore();
  matrix.querySelector("button")?.setAttribute("tabindex", 0);
}

function drawMore() {
  const rows = Math.min(Math.ceil(CELLS_AT_ONCE / columns.length), MOST_ROWS_AT_ONCE);
  for (const index of matching.slice(drawn, drawn + rows)) {
    const source = tools[index].source;
    if (matrix.lastChild.dataset.source !== String(source)) matrix.append(sourceGroup(source));
    matrix.lastChild.append(toolRow(index));
    drawn += 1;
  }
  const left = matching.length - drawn;
  byId("more").hidden = !left;
  byId("more").textContent = `Show ${Math.min(left, rows)} more of ${number(left)}`;
}

function sourceGroup(index) {
  const { name, isServer, tools: count, size } = sources[index];
  const facts = ` ${isServer ? "server, " : ""}${counted(count, "tool")}, ${counted(size, "byte")}`;
  const title = element("span", {}, name, element("small", {}, facts));
  const header = element("th", { scope: "rowgroup", colspan: columns.length + 1 }, title);
  return element("tbody", { "data-source": index }, element("tr", {}, header));
}

function toolRow(index) {
  const tool = tools[index];
  const cells = columns.map((column) => {
    const { id, label, symbol } = statuses[tool.statuses[column]];
    const attributes = {
      class: id,
      tabindex: -1,
      title: `${tool.name} on ${targets[column]}: ${label}`,
      "aria-label": `${tool.name} on ${targets[column]}: ${label}`,
      "data-target": column,
    };
    const text = columns.length > MOST_LABELLED_COLUMNS ? symbol : `${symbol} ${label}`;
    return element("td", {}, element("button", attributes, text));
  });
  const name = element("th", { scope: "row" }, element("span", {}, tool.name));
  return element("tr", { "data-tool": index }, name, cells);
}

// Tab stops once in the matrix, and the arrow keys move from there.
function moveFocus(event) {
  const rows = [...matrix.querySelectorAll("tr[data-tool]")];
  const row = rows.indexOf(event.target.closest("tr"));
  const column = event.target.parentNode.cellIndex;
  const moves = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    Home: [row, 1],
    End: [row, columns.length],
    PageUp: [Math.max(row - 10, 0), column],
    PageDown: [Math.min(row + 10, rows.length - 1), column],
  };
  if (!(event.key in moves) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [toRow, toColumn] = moves[event.key];
  rows[toRow]?.cells[toColumn]?.querySelector("button")?.focus();
}

function rememberFocus(event) {
  matrix.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  event.target.setAttribute("tabindex", 0);
}

// A cell's details. Its data are indexes into a pool of values that cells share.

function openCell(toolIndex, column) {
  details ??= readData("details-data");
  const { pool } = details;
  const tool = tools[toolIndex];
  const { schema, cells } = details.tools[toolIndex];
  const [cause, findings, changes, sentSchema] = cells[column];
  const { id, label, symbol } = statuses[tool.statuses[column]];
  const reason = id === "converted" ? `as written: ${pool[cause]}` : pool[cause];
  const body = [
    element("p", {}, badge(id, `${symbol} ${label}`), " ", reason),
    element("p", { class: "quiet" }, `From ${sources[tool.source].name}`),
    element("h3", {}, findings.length ? counted(findings.length, "finding") : "No findings"),
    findings.map((indexes) => findingView(...indexes.map((index) => pool[index]))),
  ];
  if (changes.length) {
    const items = changes.map((index) => changeView(pool[index]));
    body.push(element("h3", {}, "What conversion changes"), element("ul", {}, items));
  }
  if (schema !== null) {
    const before = linesOf(pool[schema]);
    const view =
      sentSchema === null
        ? element("pre", {}, before.join("\n"))
        : diffView(before, linesOf(pool[sentSchema]));
    body.push(element("h3", {}, "Schema"), view);
  }
  byId("dialog-title").textContent = `${tool.name} on ${targets[column]}`;
  byId("dialog-body").replaceChildren(element("div", {}, ...body));
  byId("dialog").showModal();
  byId("dialog-body").scrollTop = 0;
}

const badge = (kind, text) => element("span", { class: `badge ${kind}` }, text);
const place = (pointer) => pointer && [" at ", element("code", {}, pointer)];
const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

function findingView([severity, rule, subject, pointer, help], start, ...evidence) {
  const items = element("ul", {}, evidence.map(evidenceView));
  return element(
    "div",
    { class: `finding ${severity}` },
    element("p", {}, badge(severity, severity), " ", element("strong", {}, start + subject)),
    element("p", { class: "quiet" }, element("code", {}, rule), place(pointer)),
    element("p", {}, "Help: ", withCode(help)),
    evidence.length && element("details", {}, element("summary", {}, "Evidence"), items),
  );
}

function evidenceView([statement, grade, date, source, note, wordings]) {
  const isAddress = /^https?:\/\/\S+$/.test(source);
  const link = isAddress ? element("a", { href: source, rel: "noreferrer" }, source) : source;
  return element(
    "li",
    {},
    element("p", {}, [statement, grade, date].filter(Boolean).join(" · "), link && [" · ", link]),
    wordings.map((text) => element("p", {}, "The provider says: ", element("code", {}, text))),
    note && element("p", {}, note),
  );
}

function changeView([kind, pointer, message]) {
  return element("li", {}, message, place(pointer), element("small", {}, ` (${kind})`));
}

// The schema before and after

// Indents compact JSON as text. Parsing it would round large numbers.
function linesOf(json) {
  const lines = [""];
  let depth = 0;
  const startLine = () => lines.push("  ".repeat(depth));
  for (const [token] of json.matchAll(/"(?:[^"\\]|\\.)*"|\{\}|\[\]|[^"{}[\],:]+|./gs)) {
    if (token === "}" || token === "]") {
      depth -= 1;
      startLine();
    }
    lines[lines.length - 1] += token === ":" ? ": " : token;
    if (token === "{" || token === "[") depth += 1;
    if (token === "{" || token === "[" || token === ",") startLine();
  }
  return lines;
}

// The [before, after] indexes of the lines that stay, whatever their commas.
function commonLines(before, after) {
  const [a, b] = [before, after].map((lines) => lines.map((line) => line.replace(/,$/, "")));
  const isSmall = a.length * b.length <= LARGEST_COMPARISON;
  return isSmall ? longestCommon(a, b) : nearbyCommon(a, b);
}

function longestCommon(a, b) {
  const lengths = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      const skipping = Math.max(lengths[i + 1][j], lengths[i][j + 1]);
      lengths[i][j] = a[i] === b[j] ? lengths[i + 1][j + 1] + 1 : skipping;
    }
  }
  const common = [];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) common.push([i++, j++]);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  return common;
}

// The same in linear time for long schemas: compares a window, and keeps the first half of that.
function nearbyCommon(a, b) {
  const size = 400;
  const common = [];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const found = longestCommon(a.slice(i, i + size), b.slice(j, j + size));
    const kept = found.slice(0, size / 2).map(([x, y]) => [i + x, j + y]);
    common.push(...kept);
    [i, j] = kept.length ? kept.at(-1).map((index) => index + 1) : [i + size, j + size];
  }
  return common;
}

function diffView(before, after) {
  const pair = (kind, ...sides) => element("div", { class: `pair ${kind}` }, sides);
  const plain = (text) => element("span", {}, text);
  const marked = (tag, sign, lines) =>
    lines.length ? element(tag, {}, lines.map((line) => sign + line).join("\n")) : plain("");
  const view = element("div", { class: "diff" });
  view.append(pair("titles", plain("− Before: as written"), plain("+ After: as sent")));

  let unchanged = [];
  function addUnchanged() {
    const hidden = unchanged.length - 2 * CONTEXT_LINES;
    if (hidden > CONTEXT_LINES) {
      const title = element("summary", {}, counted(hidden, "unchanged line"));
      const fold = element("details", {}, title, unchanged.slice(CONTEXT_LINES, -CONTEXT_LINES));
      unchanged.splice(CONTEXT_LINES, hidden, fold);
    }
    view.append(...unchanged);
    unchanged = [];
  }

  let [i, j] = [0, 0];
  for (const [nextI, nextJ] of [...commonLines(before, after), [before.length, after.length]]) {
    if (nextI > i || nextJ > j) {
      addUnchanged();
      const [removed, added] = [before.slice(i, nextI), after.slice(j, nextJ)];
      view.append(pair("changed", marked("del", "− ", removed), marked("ins", "+ ", added)));
    }
    if (nextI < before.length) {
      unchanged.push(pair("same", plain(`  ${before[nextI]}`), plain(`  ${after[nextJ]}`)));
    }
    [i, j] = [nextI + 1, nextJ + 1];
  }
  addUnchanged();
  return view;
}

byId("filters").addEventListener("input", applyFilters);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => {
  const first = matching[drawn];
  drawMore();
  matrix.querySelector(`[data-tool="${first}"] button`).focus();
});
byId("matrix-scroller").addEventListener("scroll", ({ target: box }) => {
  if (box.scrollTop + 1.5 * box.clientHeight > box.scrollHeight) drawMore();
});
matrix.addEventListener("keydown", moveFocus);
matrix.addEventListener("focusin", rememberFocus);
matrix.addEventListener("click", async ({ target: button }) => {
  if (!button.matches("button")) return;
  await pageLoaded;
  openCell(Number(button.closest("tr").dataset.tool), Number(button.dataset.target));
});
byId("dialog").addEventListener("click", (event) => {
  if (event.target === byId("dialog")) byId("dialog").close(); // a click on the backdrop
});
applyFilters();
