// Marks parts of a text: the words of the search, and the words in which two lines differ.

// highlighted returns strings and elements in which each word of the search is marked.
function highlighted(text, differing) {
  const found = searchRanges(text);
  if (!found.length && !differing) return [text];
  const cuts = [...new Set([0, ...found.flat(), ...(differing ?? []), text.length])].sort((a, b) => a - b);
  let next = 0;
  return cuts.slice(1).map((to, i) => {
    const from = cuts[i];
    while (found[next]?.[1] <= from) next++;
    const part = text.slice(from, to);
    const shown = found[next]?.[0] <= from ? element("mark", "", part) : part;
    return differing && differing[0] <= from && to <= differing[1] ? element("b", "", shown) : shown;
  });
}

let searchPattern = { search: "" };

// searchRanges returns the start and the end of each match, in order.
function searchRanges(text) {
  if (searchPattern.search !== state.search) {
    const words = searchWords().sort((a, b) => b.length - a.length).map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
    searchPattern = { search: state.search, pattern: words.length ? new RegExp(words.join("|"), "gi") : undefined };
  }
  if (!searchPattern.pattern) return [];
  return [...text.matchAll(searchPattern.pattern)].map((match) => [match.index, match.index + match[0].length]);
}

// differingRange returns the start and the end of the words that the other line lacks. Lines with nothing in common have no such range.
function differingRange(text, other) {
  const [own, others] = [text, other].map((line) => line.match(/\w+|\W/gu) ?? []);
  const most = Math.min(own.length, others.length);
  let start = 0;
  let end = 0;
  while (start < most && own[start] === others[start]) start++;
  while (start + end < most && own.at(-1 - end) === others.at(-1 - end)) end++;
  const before = own.slice(0, start).join("");
  const after = own.slice(own.length - end).join("");
  return /\w/.test(before + after) ? [before.length, text.length - after.length] : undefined;
}
