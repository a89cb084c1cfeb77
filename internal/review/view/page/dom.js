// Makes elements. The report's strings only ever become text, never markup.

function byId(id) {
  return document.getElementById(id);
}

// A child may be a node, a string or a list of them. Empty children are left out.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) {
    if (child) made.append(child);
  }
  return made;
}

function link(filters, className, ...children) {
  const made = element("a", className, ...children);
  made.href = addressOf(filters);
  return made;
}

function button(label, description, onClick) {
  const made = element("button", "", label);
  made.type = "button";
  made.title = description;
  made.addEventListener("click", onClick);
  return made;
}

// opened holds what the reader has opened or closed, so that drawing the page again does not undo it.
const opened = new Map();

function disclosure(key, startsOpen, className, title, ...children) {
  const summary = element("summary", "", title);
  const details = element("details", className, summary, ...children);
  details.open = opened.get(key) ?? startsOpen;
  summary.addEventListener("click", (event) => {
    if (!event.target.closest("a")) opened.set(key, !details.open);
  });
  return details;
}

// linkList makes a list's links one stop for the Tab key. The arrow keys move between them.
function linkList(list) {
  const links = [...list.querySelectorAll("a")];
  const stop = list.querySelector("[aria-current]") ?? links[0];
  for (const each of links) each.tabIndex = each === stop ? 0 : -1;
  list.addEventListener("keydown", (event) => {
    const at = links.indexOf(event.target);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: links.length - 1 }[event.key];
    if (at < 0 || !links[to]) return;
    event.preventDefault();
    for (const each of links) each.tabIndex = -1;
    links[to].tabIndex = 0;
    links[to].focus();
  });
  return list;
}

function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}
