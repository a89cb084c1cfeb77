// Draws one card: an object, an edit that several objects share, or an app's problem.

// A card with more lines than this starts closed.
const longEdit = 400;
const longObject = 60;
// A list of objects that is longer than this starts closed.
const fewObjects = 3;

function card(id, outcome, startsOpen, title, ...children) {
  const made = disclosure(`${state.object} ${state.search} ${id}`, startsOpen, `card ${outcome}`, title, ...children);
  made.dataset.id = id;
  return made;
}

function badge(outcome, label) {
  return element("span", `badge ${outcome}`, label);
}

function problemCard({ id, app, outcome, text }) {
  const title = [badge(outcome, outcomes[outcome].label), " ", link({ app }, "name", highlighted(app))];
  return card(id, outcome, true, title, element("pre", "", highlighted(text)));
}

// changeCard draws a plan from planCards. Many deletions start closed, so that they do not push the edits out of sight.
function changeCard({ id, section, objects }, hasManyDeletions) {
  const [first] = objects;
  const isShared = Boolean(section?.id);
  const excerpt = (isShared ? section.excerpt : first.excerpt) ?? { lines: [] };
  const lines = parseLines(excerpt.lines, !isShared);
  let hunks = (section && !isShared ? excerpt.ownHunks : excerpt.hunks) ?? [];
  if (sizeOf(hunks) > longObject) hunks = hunksAroundMatches(lines, hunks);

  const isEdit = first.verb === "changed" || first.verb === "may change";
  const isShort = sizeOf(hunks) <= (isEdit ? longEdit : longObject);
  const startsOpen = Boolean(state.object) || (isShort && !(hasManyDeletions && first.outcome === "deleted"));
  const name = objects.length > 1 ? sharedName(objects) : objectName(first);
  const title = [badge(first.outcome, first.verb), " ", name, !startsOpen && element("span", "size", " " + count(sizeOf(hunks), "line"))];
  return card(
    id, first.outcome, startsOpen, title,
    drawNotes((section ?? first).notes ?? [], objects),
    hunks.length > 0 && drawDiff(lines, hunks, isEdit && wideScreen.matches),
    objects.length > 1 && objectList(id, objects),
  );
}

function sizeOf(hunks) {
  return hunks.reduce((sum, hunk) => sum + hunk.to - hunk.from, 0);
}

function objectName(object) {
  const place = object.cluster ? `(${object.app}) in cluster ${object.cluster}` : `(${object.app})`;
  const address = { object: object.id, unchanged: state.unchanged, unfolded: state.unfolded };
  return element("span", "", link(address, "name", highlighted(object.name)), " ", element("span", "place", highlighted(place)));
}

function sharedName(objects) {
  const distinct = (field) => [...new Set(objects.map((object) => object[field]))];
  const some = (names) => names.slice(0, fewObjects).join(", ") + (names.length > fewObjects ? ", …" : "");
  const name = `in ${count(objects.length, "object")} of ${count(distinct("app").length, "app")}`;
  return element("span", "", element("span", "name", name), " ", element("span", "place", some(distinct("kind"))));
}

// A warning is about a whole object, so a shared edit shows it only if all its objects have it.
function drawNotes(notes, objects) {
  const { warning } = objects[0];
  const isCommon = warning && objects.every((object) => object.warning === warning);
  const all = isCommon ? [warning, ...notes] : notes;
  return all.map((note) => element("p", note === warning || note.startsWith("warning:") ? "note urgent" : "note", note));
}

function objectList(id, objects) {
  const list = linkList(element("ul", "", objects.map((object) => element("li", "", objectName(object)))));
  return disclosure(`objects ${id}`, objects.length <= fewObjects, "objects", `The ${count(objects.length, "object")}`, list);
}
