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

// drawCards draws at least this many cards now, and the others later.
function drawCards(least) {
  clearTimeout(nextBatch);
  for (let drawn = 0; drawn < least && undrawn.length; drawn += cardsPerBatch) {
    byId("cards").append(element("div", "batch", undrawn.splice(0, cardsPerBatch).map((each) => each.draw())));
  }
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

// topCard returns the first card that has not scrolled out of sight. Measuring a card in a distant batch would lay that batch out.
function topCard() {
  const top = headerBottom();
  const reachesScreen = (each) => each.getBoundingClientRect().bottom > top;
  return [...byId("cards").children].filter(reachesScreen).slice(0, 2).flatMap((batch) => [...batch.children]).find(reachesScreen);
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
