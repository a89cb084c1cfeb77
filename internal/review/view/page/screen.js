// Fits the page to the screen's width, and keeps the reader's place in the list when that width changes.

// A wide screen has room for diffs side by side. A narrow screen has none for the tree, and has the same limit in the style sheets.
const wideScreen = matchMedia("(min-width: 68rem)");
const narrowScreen = matchMedia("(max-width: 50rem)");

function screenSize() {
  if (wideScreen.matches) return "wide";
  return narrowScreen.matches ? "narrow" : "medium";
}

function followScreen() {
  let size = screenSize();
  // place is the id of the card at the top. By the time that the width has changed, another card may be there.
  let place = "";
  addEventListener("scroll", () => {
    if (size === screenSize()) place = scrollY > 0 ? topCard()?.dataset.id ?? "" : "";
  });
  const refit = () => {
    // Paper has another width too, and drawing for it would undo openForPrint.
    if (size === screenSize() || matchMedia("print").matches) return;
    size = screenSize();
    placeSidebar();
    select(place);
    draw();
  };
  wideScreen.addEventListener("change", refit);
  narrowScreen.addEventListener("change", refit);
  placeSidebar();
}

function placeSidebar() {
  byId("sidebar").open = !narrowScreen.matches;
}
