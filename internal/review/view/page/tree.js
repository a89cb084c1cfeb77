// Draws the tree of apps. An app's totals count what matches the filters, in the app and in the apps below it.

function drawTree({ problems, objects }) {
  const everything = { name: "", children: report.topApps };
  const totals = new Map();
  // An app may have a failure on each side, and counts once.
  const failedApps = new Map(problems.map((problem) => [`${problem.outcome} ${problem.app}`, problem]));
  for (const { app, outcome } of [...failedApps.values(), ...objects]) {
    for (const counted of [everything, ...lineage(app)]) {
      const own = totals.get(counted) ?? {};
      own[outcome] = (own[outcome] ?? 0) + 1;
      totals.set(counted, own);
    }
  }
  const items = [element("li", "", appLink(everything, totals)), ...appItems(everything, totals)];
  byId("tree").replaceChildren(linkList(element("ul", "", items)));
  byId("tree").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

function appItems(parent, totals) {
  const words = searchWords();
  return parent.children.flatMap((app) => {
    const below = appItems(app, totals);
    const isAskedFor = state.app === app.name || (state.unchanged && hasWords(words, app.name.toLowerCase()));
    if (!totals.has(app) && !below.length && !isAskedFor) return [];
    return element("li", "", appLink(app, totals), below.length > 0 && element("ul", "", below));
  });
}

function appLink(app, totals) {
  const own = totals.get(app) ?? {};
  const counts = Object.keys(outcomes).filter((outcome) => own[outcome]).map((outcome) => appTotal(app, outcome, own[outcome]));
  const name = element("span", "name", app.name ? highlighted(app.name) : "All apps");
  const made = link(changedState({ app: app.name }), "", name, counts.flatMap((total) => [" ", total]));
  if (app.name === state.app && !state.object) made.setAttribute("aria-current", "true");
  return made;
}

function appTotal(app, outcome, n) {
  const { label, sign } = outcomes[outcome];
  const words = `${n} ${label}`;
  const total = element("span", `total ${outcome}`, sign ? sign + n : app.children.length ? words : label);
  total.title = words;
  return total;
}
