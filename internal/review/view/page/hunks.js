// Draws a diff as hunks, with gaps between them that the reader can expand.

const expandStep = 20;

// A diff has its lines, the hunks that are shown, and the gaps. The gap at an index is above the hunk at that index.
function drawDiff(lines, hunks, isSplit) {
  const diff = { lines, isSplit, hunks: hunks.map((hunk) => ({ ...hunk })), gaps: [] };
  const parts = diff.hunks.flatMap((hunk, i) => [drawGap(diff, i), drawHunk(diff, i)]);
  return element("div", "diff", parts, drawGap(diff, hunks.length));
}

function drawHunk(diff, index) {
  const hunk = diff.hunks[index];
  // Hunks that touch read as one text, so they must have the same margin.
  const touches = diff.hunks[index - 1]?.to === hunk.from || diff.hunks[index + 1]?.from === hunk.to;
  const lines = drawLines(diff.lines.slice(hunk.from, hunk.to), diff.isSplit, touches);
  hunk.element = element("div", "hunk", hunk.fields && element("div", "path", breakable(hunk.fields)), lines);
  return hunk.element;
}

// breakable lets a long path wrap at its dots.
function breakable(path) {
  return path.split(/(?=\.)/).flatMap((step) => [step, element("wbr")]);
}

function drawGap(diff, index) {
  const above = diff.hunks[index - 1];
  const below = diff.hunks[index];
  const hidden = diff.lines.slice(above?.to ?? 0, below?.from ?? diff.lines.length);
  // A hunk can grow as far as the first line that the page does not hold.
  const isLeftOut = (line) => line.op === "@";
  const isWhole = !hidden.some(isLeftOut);
  const down = !above ? 0 : isWhole ? hidden.length : hidden.findIndex(isLeftOut);
  const up = !below ? 0 : hidden.length - 1 - hidden.findLastIndex(isLeftOut);

  const expander = (label, description, growth) => button(label, description, () => expand(diff, index, growth));
  const buttons = [
    down > expandStep && expander(`↓ ${expandStep}`, "Show the next lines", { down: expandStep }),
    up > expandStep && expander(`↑ ${expandStep}`, "Show the previous lines", { up: expandStep }),
    down + up > 0 && expander("Expand", "Show all the lines here that the page holds", { down, up: isWhole && down ? 0 : up }),
  ];
  const gap = element("div", "gap", buttons, describeGap(hidden, down + up > 0));
  gap.hidden = hidden.length === 0;
  diff.gaps[index] = gap;
  return gap;
}

function describeGap(hidden, canExpand) {
  const size = count(hidden.reduce((sum, line) => sum + line.size, 0), "line");
  const changed = hidden.filter((line) => line.op === "-" || line.op === "+").length;
  if (changed) return `${size}, ${changed.toLocaleString("en")} of them changed`;
  return canExpand ? size : `${size} left out: the page holds ${report.context} on each side of a change`;
}

function expand(diff, index, { down = 0, up = 0 }) {
  const gap = diff.gaps[index];
  const label = document.activeElement.textContent;
  const title = gap.closest(".card").querySelector("summary");
  if (down) diff.hunks[index - 1].to += down;
  if (up) diff.hunks[index].from -= up;
  for (const i of [index - 1, index]) diff.hunks[i]?.element.replaceWith(drawHunk(diff, i));
  gap.replaceWith(drawGap(diff, index));
  const buttons = [...diff.gaps[index].querySelectorAll("button")];
  (buttons.find((each) => each.textContent === label) ?? buttons[0] ?? title).focus({ preventScroll: true });
}

// hunksAroundMatches cuts a long diff down to the changed lines that the search finds. If it finds none, the diff stays whole.
function hunksAroundMatches(lines, hunks) {
  const context = 3;
  const cut = [];
  for (const hunk of hunks) {
    for (let i = hunk.from; i < hunk.to; i++) {
      if (lines[i].op === " " || !searchRanges(lines[i].text).length) continue;
      const from = Math.max(i - context, hunk.from);
      if (!(cut.at(-1)?.to >= from)) cut.push({ from, fields: hunk.fields });
      cut.at(-1).to = Math.min(i + 1 + context, hunk.to);
    }
  }
  return cut.length ? cut : hunks;
}
