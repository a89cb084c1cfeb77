// Holds the page's one state, which the address's fragment mirrors. The controls and the list are both drawn from the state.

const emptyState = {
  search: "",
  kind: "",
  // show is a key of outcomes, or "failed".
  show: "",
  app: "",
  // object is the id of the only object to show.
  object: "",
  // These two are "1" if their box is ticked.
  unchanged: "",
  unfolded: "",
  // at is the id of the selected card.
  at: "",
};

let state = emptyState;

function addressOf(values) {
  const pairs = Object.keys(emptyState).filter((name) => values[name]).map((name) => [name, values[name]]);
  return "#" + String(new URLSearchParams(pairs)).replaceAll("%2F", "/");
}

function readAddress() {
  const values = new URLSearchParams(location.hash.slice(1));
  state = Object.fromEntries(Object.keys(emptyState).map((name) => [name, values.get(name) ?? ""]));
}

// changedState returns the state with other filters, and with nothing selected.
function changedState(filters) {
  return { ...state, object: "", at: "", ...filters };
}

function setFilter(name, value) {
  // The letters of one search make one step of the history.
  const continuesSearch = name === "search" && state.search !== "" && value !== "";
  state = changedState({ [name]: value });
  draw();
  if (continuesSearch) {
    history.replaceState(null, "", addressOf(state));
  } else {
    history.pushState(null, "", addressOf(state));
  }
}

function select(id) {
  if (state.at === id || state.object) return;
  state = { ...state, at: id };
  markSelected();
  history.replaceState(null, "", addressOf(state));
}

function isFiltered() {
  return Boolean(searchWords().length || state.kind || state.show || state.app || state.object);
}

function searchWords() {
  return state.search.toLowerCase().split(/\s+/).filter(Boolean);
}
