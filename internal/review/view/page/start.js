// Starts the page, and draws it again whenever the state changes.

// A wide screen has room for diffs side by side. The other width must be the same as in layout.css.
const wideScreen = matchMedia("(min-width: 68rem)");
const narrowScreen = matchMedia("(max-width: 50rem)");

function start() {
  readReport();
  drawHeadline();
  drawSummary();
  connectControls();
  history.scrollRestoration = "manual";
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", handleKey);
  addEventListener("beforeprint", openForPrint);
  byId("cards").addEventListener("focusin", selectCardOf);
  byId("cards").addEventListener("click", selectCardOf);
  wideScreen.addEventListener("change", changeColumns);
  narrowScreen.addEventListener("change", placeSidebar);
  placeSidebar();
  readAddress();
  draw();
}

// followAddress runs after a link, and after going back or forward.
function followAddress() {
  readAddress();
  placeSidebar();
  // The link that had the focus is about to be replaced. From here, Page Down and Tab lead into the list.
  byId("status").focus({ preventScroll: true });
  draw();
}

function draw() {
  const matches = findMatches();
  const shown = narrow(matches);
  drawControls();
  drawTree(matches);
  byId("summary").hidden = isFiltered();
  drawStatus(shown);
  drawList(shown);
  const selected = markSelected();
  if (selected) {
    goToCard(selected);
  } else {
    scrollTo(0, 0);
  }
}

// changeColumns draws the list for the screen's new width, and keeps the reader's place in it.
function changeColumns() {
  // Paper has another width too, and drawing for it would undo openForPrint.
  if (matchMedia("print").matches) return;
  const topCard = allCards().find((each) => each.getBoundingClientRect().bottom > headerBottom());
  if (topCard && scrollY > 0) select(topCard.dataset.id);
  draw();
}

function placeSidebar() {
  byId("sidebar").open = !narrowScreen.matches;
}
