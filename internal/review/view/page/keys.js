// Handles the keyboard.

const shortcuts = {
  j: () => moveToCard(1),
  k: () => moveToCard(-1),
  o: openSelectedObject,
  "/": () => byId("search").focus(),
  a: goToTree,
  t: switchTheme,
};

function handleKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.id === "search") {
    handleSearchKey(event);
  } else if (event.key === "Escape") {
    event.target.blur();
  } else if (Object.hasOwn(shortcuts, event.key) && !event.target.matches("select")) {
    event.preventDefault();
    shortcuts[event.key]();
  }
}

function handleSearchKey(event) {
  if (event.key !== "Escape" && event.key !== "Enter") return;
  // Some browsers empty the box on Escape, and send no event about it.
  event.preventDefault();
  if (event.key === "Escape" && state.search) setFilter("search", "");
  byId("status").focus({ preventScroll: true });
}

// moveToCard moves from the card that has the focus if that is on the screen, and otherwise from what the reader has scrolled to.
function moveToCard(step) {
  const cards = allCards();
  const top = headerBottom();
  const isOnScreen = (box) => box.bottom > top && box.top < innerHeight;
  const focused = document.activeElement.closest(".card");
  let to;
  if (focused && isOnScreen(focused.getBoundingClientRect())) {
    to = cards.indexOf(focused) + step;
  } else {
    const first = topCard() ?? cards.at(-1);
    const isPartlyHidden = first?.getBoundingClientRect().top < top;
    const firstWhole = cards.indexOf(first) + (isPartlyHidden ? 1 : 0);
    to = step > 0 ? firstWhole : firstWhole - 1;
  }
  if (cards[to]) goToCard(cards[to]);
}

function goToFirstCard() {
  const [first] = allCards();
  if (first) goToCard(first);
}

// openSelectedObject shows an object by itself. For a shared edit, it goes to the list of objects.
function openSelectedObject() {
  const selected = document.querySelector(".card.selected");
  const list = selected?.querySelector(".objects");
  if (!list) {
    selected?.querySelector("summary a").click();
    return;
  }
  selected.open = true;
  if (!list.open) list.querySelector("summary").click();
  list.querySelector("a[tabindex='0']").focus();
}

function goToTree() {
  byId("sidebar").open = true;
  byId("tree").querySelector("a[tabindex='0']").focus();
}
