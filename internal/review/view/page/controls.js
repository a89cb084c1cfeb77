// Connects the search box, the menus and the check boxes to the state. Each control has the name of its part of the state.

const menus = ["kind", "show"];
const checkBoxes = ["unchanged", "unfolded"];

function connectControls() {
  for (const kind of [...new Set(report.objects.map((object) => object.kind))].sort()) {
    byId("kind").append(new Option(kind, kind));
  }
  const present = new Set([...report.problems, ...report.objects].map((item) => item.outcome));
  if ([...present].some((outcome) => outcomes[outcome].isFailure)) byId("show").append(new Option("all failures", "failed"));
  for (const outcome of Object.keys(outcomes).filter((name) => present.has(name))) {
    byId("show").append(new Option(outcomes[outcome].label, outcome));
  }
  byId("search").addEventListener("input", (event) => setFilter("search", event.target.value));
  for (const name of menus) {
    byId(name).addEventListener("change", (event) => setFilter(name, event.target.value));
  }
  for (const name of checkBoxes) {
    byId(name).addEventListener("change", (event) => setFilter(name, event.target.checked ? "1" : ""));
  }
  byId("theme").addEventListener("click", switchTheme);
  byId("skip").addEventListener("click", goToFirstCard);
}

function drawControls() {
  // Setting the same text again would move the caret.
  if (byId("search").value !== state.search) byId("search").value = state.search;
  for (const name of menus) {
    const menu = byId(name);
    // A link from another report may ask for a value that this report lacks. The menu must still show the filter.
    if (![...menu.options].some((option) => option.value === state[name])) menu.append(new Option(state[name], state[name]));
    menu.value = state[name];
  }
  for (const name of checkBoxes) byId(name).checked = state[name] !== "";
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}
