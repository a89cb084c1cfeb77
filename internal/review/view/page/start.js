// Starts the page, and draws it again whenever the state changes.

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
  followScreen();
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
