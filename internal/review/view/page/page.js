"use strict";
const $ = (id) => document.getElementById(id);
// A character that reorders text could disguise a change, so it is written out.
const visible = (text) => text.replace(/\p{Bidi_Control}/gu, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));
const report = JSON.parse($("report").textContent, (_, value) => typeof value === "string" ? visible(value) : value);
// Objects are drawn a batch at a time, and a long diff only when it is opened.
const batch = 30;
const longDiff = 20000;
let app = "";
let matching = [];

// Children that are strings become text, never markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) made.append(child);
  return made;
}

// marked returns a line with the words that the other side lacks marked.
function marked(text, other) {
  if (other === undefined) return [text];
  const [a, b] = [text, other].map((line) => line.match(/\w+|\W/gu) ?? []);
  let start = 0;
  let end = 0;
  while (start < Math.min(a.length, b.length) && a[start] === b[start]) start++;
  while (start + end < Math.min(a.length, b.length) && a.at(-1 - end) === b.at(-1 - end)) end++;
  const part = (from, to) => a.slice(from, to).join("");
  return [part(0, start), element("mark", "", part(start, a.length - end)), part(a.length - end)];
}

function sideBySide(diff) {
  const table = element("table", "", ...["number", "", "number", ""].map((name) => element("col", name)));
  const next = { old: 0, new: 0 };
  let pending = { old: [], new: [] };
  let rowClass = "";
  const cells = (side, text, className, other) => text === undefined
    ? [element("td"), element("td")]
    : [element("td", "number", String(next[side]++)), element("td", className, ...marked(text, other))];
  const row = (...all) => {
    table.append(element("tr", rowClass, ...all));
    rowClass = "";
  };
  const flush = () => {
    for (let i = 0; i < Math.max(pending.old.length, pending.new.length); i++) {
      row(...cells("old", pending.old[i], "old", pending.new[i]), ...cells("new", pending.new[i], "new", pending.old[i]));
    }
    pending = { old: [], new: [] };
  };
  for (const line of diff.split("\n")) {
    const text = line.slice(1);
    if (line[0] === "-" || line[0] === "+") {
      pending[line[0] === "-" ? "old" : "new"].push(text);
      continue;
    }
    flush();
    if (line[0] === "@") {
      [, next.old, next.new] = line.match(/-(\d+),\d+ \+(\d+)/).map(Number);
      rowClass = "gap";
    } else if (line) {
      row(...cells("old", text), ...cells("new", text));
    }
  }
  return table;
}

function card(c) {
  const name = `${c.kind} ${c.namespace ? `${c.namespace}/` : ""}${c.name}`;
  const notes = [
    c.renamedFrom && `Renamed from ${c.renamedFrom}`,
    c.danger && `Warning: ${c.danger}`,
    c.immutable && `Immutable, so the sync will fail: ${c.immutable.join(", ")}`,
    c.unstable && `Differs on every render: ${c.unstable.join(", ")}`,
  ].filter(Boolean);
  const title = element("summary", "", element("span", c.action, c.action), element("span", "", name), element("span", "app", c.app));
  const details = element("details", "", title, ...notes.map((note) => element("p", "", note)));
  const draw = () => details.querySelector("table") ?? details.append(sideBySide(c.diff));
  details.addEventListener("toggle", draw);
  if (c.diff.length < longDiff) {
    details.open = true;
    draw();
  }
  return details;
}

function showMore() {
  const shown = $("changes").childElementCount;
  $("changes").append(...matching.slice(shown, shown + batch).map(card));
  $("more").hidden = shown + batch >= matching.length;
}

// Changes at the top of the tree belong to a file, which is listed as an app is.
const apps = new Map(report.apps.map((a) => [a.name, { ...a }]));
for (const c of report.changes) {
  if (!apps.has(c.app)) apps.set(c.app, { name: c.app });
  apps.get(c.app)[c.action] = (apps.get(c.app)[c.action] ?? 0) + 1;
  c.text = [c.app, c.kind, c.namespace, c.name, c.diff].join(" ").toLowerCase();
}
for (const f of report.failures) apps.get(f.app).failed = true;
const children = Map.groupBy(apps.values(), (a) => (apps.has(a.parent) ? a.parent : ""));
const isUnder = (name) => name === app || (apps.has(name) && isUnder(apps.get(name).parent));

function filter() {
  const words = $("search").value.toLowerCase().split(/\s+/);
  const fits = (id, value) => !$(id).value || $(id).value === value;
  matching = report.changes.filter((c) =>
    (!app || isUnder(c.app)) && fits("kind", c.kind) && fits("action", c.action) && words.every((word) => c.text.includes(word)));
  $("count").textContent = `${matching.length} of ${report.changes.length} objects. j and k move between them.`;
  $("changes").replaceChildren();
  showMore();
}

function appButton(a) {
  const counts = [["deleted", "−"], ["changed", "~"], ["added", "+"]].filter(([action]) => a[action]);
  const button = element("button", "", element("span", "", a.name || "All apps"), ...counts.map(([action, sign]) => element("span", action, sign + a[action])));
  if (a.failed) button.append(element("span", "urgent", "failed"));
  button.setAttribute("aria-pressed", a.name === app);
  button.addEventListener("click", () => {
    $("apps").querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
    button.setAttribute("aria-pressed", true);
    app = a.name;
    filter();
  });
  return button;
}

function appList(parent) {
  const list = element("ul");
  for (const a of children.get(parent) ?? []) {
    const below = appList(a.name);
    if ($("unchanged").checked || a.deleted || a.changed || a.added || a.failed || below.firstChild) {
      list.append(element("li", "", appButton(a), below));
    }
  }
  return list;
}

const drawApps = () => $("apps").replaceChildren(appButton({ name: "" }), appList(""));

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

function move(step) {
  const titles = () => [...document.querySelectorAll("#changes summary")];
  const to = Math.max(0, titles().indexOf(document.activeElement) + step);
  if (to >= titles().length) showMore();
  titles()[to]?.focus();
  titles()[to]?.scrollIntoView();
}

const keys = { "/": () => $("search").focus(), j: () => move(1), k: () => move(-1), t: switchTheme };
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") event.target.blur();
  if (Object.hasOwn(keys, event.key) && !event.ctrlKey && !event.metaKey && !event.altKey && !event.target.matches("#search, select")) {
    event.preventDefault();
    keys[event.key]();
  }
});

$("revision").textContent = report.revision;
$("summary").append(element("h2", "", report.totals));
for (const { title, urgent, lines } of [...report.summary, { title: "Warnings", urgent: true, lines: report.warnings }]) {
  if (lines.length && title !== "Apps") {
    $("summary").append(element("h3", urgent ? "urgent" : "", title), element("ul", "", ...lines.map((line) => element("li", "", line))));
  }
}
for (const kind of [...new Set(report.changes.map((c) => c.kind))].sort()) $("kind").append(new Option(kind, kind));
for (const id of ["search", "kind", "action"]) $(id).addEventListener("input", filter);
$("unchanged").addEventListener("change", drawApps);
$("theme").addEventListener("click", switchTheme);
$("more").addEventListener("click", showMore);
new IntersectionObserver(([seen]) => seen.isIntersecting && showMore()).observe($("more"));
drawApps();
filter();
