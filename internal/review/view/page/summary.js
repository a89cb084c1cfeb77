// Draws what is above the cards: the headline, the summary's topics, and the line that says what the filters let through.

// A topic shows this many lines, and has the others behind a click.
const linesPerTopic = 5;

function drawHeadline() {
  const headline = byId("headline");
  if (report.alarm) headline.append(element("strong", "", report.alarm), " ");
  // The line wraps only between two totals.
  for (const total of report.totals.split(/(?<=[,;]) /)) headline.append(element("span", "", total), " ");
  headline.classList.toggle("alarm", report.alarm !== "");
  if (report.alarm) document.title = `${report.alarm}: ${document.title}`;
  byId("revision").textContent = report.revision && `against ${report.revision}`;
}

function drawSummary() {
  const background = element("div", "background", report.background.map(closedTopic));
  byId("summary").append(...report.summary.map(openTopic), background);
}

function openTopic({ title, urgent, lines }) {
  const rest = lines.slice(linesPerTopic);
  return element(
    "div", urgent ? "topic urgent" : "topic",
    element("h3", "", title),
    entryList(lines.slice(0, linesPerTopic)),
    rest.length > 0 && disclosure(title, false, "", `and ${rest.length} more`, entryList(rest)),
  );
}

function closedTopic({ title, urgent, lines }) {
  return disclosure(title, false, urgent ? "urgent" : "", [title, element("span", "size", ` ${lines.length}`)], entryList(lines));
}

function entryList(lines) {
  return linkList(element("ul", "", lines.map((line) => element("li", "", line.link ? link(line.link, "", line.text) : line.text))));
}

function drawStatus({ problems, objects }) {
  const all = count(report.objects.length, "object");
  const alsoProblems = problems.length ? `, ${count(problems.length, "problem")}` : "";
  byId("count").textContent = isFiltered() ? `${objects.length.toLocaleString("en")} of ${all}${alsoProblems}` : all;
  const options = { unchanged: state.unchanged, unfolded: state.unfolded };
  byId("filters").replaceChildren(element(
    "span", "",
    state.app && link(changedState({ app: "" }), "chip", `App ${state.app} ×`),
    isFiltered() && link(options, "chip", "Show all"),
  ));
}
