// Fills the list of cards. Every card gets into the document, so that the browser can find and print all of them.

// Cards are drawn a batch at a time, so that the page answers keys while a long list fills.
const cardsPerBatch = 50;
let undrawn = [];
let nextBatch;

function drawList({ problems, objects }) {
  const plans = planCards(objects);
  const hasManyDeletions = plans.filter((plan) => plan.objects[0].outcome === "deleted").length > fewObjects;
  // Without a filter, the summary shows the problems.
  undrawn = [
    ...(isFiltered() ? problems : []).map((problem) => ({ id: problem.id, draw: () => problemCard(problem) })),
    ...plans.map((plan) => ({ id: plan.id, draw: () => changeCard(plan, hasManyDeletions) })),
  ];
  byId("cards").replaceChildren();
  if (!undrawn.length && isFiltered()) byId("cards").append(element("p", "empty", "Nothing in this report matches."));
  drawCards(cardsPerBatch + undrawn.findIndex((each) => each.id === state.at));
}

function drawCards(most) {
  clearTimeout(nextBatch);
  byId("cards").append(element("div", "", undrawn.splice(0, most).map((each) => each.draw())));
  byId("cards").setAttribute("aria-busy", undrawn.length > 0);
  if (undrawn.length) nextBatch = setTimeout(drawCards, 0, cardsPerBatch);
}

function allCards() {
  return [...document.querySelectorAll(".card")];
}

function markSelected() {
  document.querySelector(".card.selected")?.classList.remove("selected");
  const selected = allCards().find((each) => each.dataset.id === state.at);
  selected?.classList.add("selected");
  return selected;
}

// headerBottom is where the part of the screen that shows the list starts.
function headerBottom() {
  return Math.max(document.querySelector("header").getBoundingClientRect().bottom, 0);
}

function goToCard(target) {
  target.querySelector("summary").focus({ preventScroll: true });
  target.scrollIntoView();
}

function selectCardOf(event) {
  const target = event.target.closest(".card");
  if (target) select(target.dataset.id);
}

// openForPrint opens everything until the printing ends.
function openForPrint() {
  drawCards(Infinity);
  const closed = document.querySelectorAll("main details:not([open])");
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => details.removeAttribute("open")), { once: true });
}
