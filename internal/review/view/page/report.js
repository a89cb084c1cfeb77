// Reads the report, whose form is pageData in diff_page.go.

// outcomes describes what can happen to an app or an object, in the order of the tree's totals.
const outcomes = {
  broken: { label: "broken", isFailure: true },
  notExamined: { label: "not examined", isFailure: true },
  stillFailing: { label: "already failing", isFailure: true },
  repaired: { label: "repaired" },
  deleted: { label: "deleted", sign: "−" },
  changed: { label: "changed", sign: "~" },
  added: { label: "added", sign: "+" },
  unknown: { label: "may change", sign: "?" },
};

let report;

function readReport() {
  const data = JSON.parse(byId("report").textContent, (_, value) => typeof value === "string" ? visible(value) : value);
  report = { summary: [], background: [], apps: [], problems: [], objects: [], sections: [], ...data };
  for (const [index, problem] of report.problems.entries()) problem.id = `problem-${index}`;
  for (const object of report.objects) {
    object.names = object.names.toLowerCase();
    object.changedText = changedText(object.excerpt);
  }
  for (const section of report.sections) {
    section.objects = section.objects.map((index) => report.objects[index]);
    section.changedText = section.id ? changedText(section.excerpt) : ownText(section.objects[0].excerpt);
  }
  report.apps = appsByName();
  report.topApps = orderApps();
}

// A control character could hide or reorder text, and so disguise a change. It is written out.
function visible(text) {
  const escape = (character) => "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0");
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, escape);
}

function isChanged(line) {
  return line[0] === "-" || line[0] === "+";
}

function changedText(excerpt) {
  return (excerpt?.lines ?? []).filter(isChanged).map((line) => line.slice(1)).join("\n").toLowerCase();
}

// ownText returns the changed lines that an object's own section shows.
function ownText({ lines, ownHunks = [] }) {
  return changedText({ lines: ownHunks.flatMap((hunk) => lines.slice(hunk.from, hunk.to)) });
}

// Parents come before their children. Objects at the top of the tree belong to a file, which is listed as an app is.
function appsByName() {
  const apps = new Map();
  const others = [...report.problems, ...report.objects].map((item) => ({ name: item.app }));
  for (const { name, parent } of [...report.apps, ...others]) {
    if (!apps.has(name)) apps.set(name, { name, parent: apps.get(parent), children: [] });
  }
  return apps;
}

// orderApps gives each app its children, and returns the apps that have no parent.
// Apps come in the order of their first card, so the tree also starts with what is unusual.
function orderApps() {
  const urgent = report.problems.filter((problem) => problem.outcome !== "stillFailing");
  const items = [...urgent, ...report.sections.flatMap((section) => section.objects)];
  const topApps = [];
  for (const app of new Set([...items.flatMap((item) => lineage(item.app)), ...report.apps.values()])) {
    (app.parent?.children ?? topApps).push(app);
  }
  return topApps;
}

// lineage returns an app, its parent, and so on.
function lineage(name) {
  const apps = [];
  for (let app = report.apps.get(name); app; app = app.parent) apps.push(app);
  return apps;
}
