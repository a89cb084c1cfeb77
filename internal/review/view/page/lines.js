// Draws the lines of a diff, in one column or side by side.

// The browser lays out only the blocks of rows that are near the screen.
const rowsPerBlock = 100;

// parseLines gives each line of an excerpt its number on each side. The lines of a shared edit have no numbers.
function parseLines(texts, isNumbered) {
  let before = 1;
  let after = 1;
  return texts.map((text) => {
    const line = { op: text[0], text: text.slice(1), ...(isNumbered && { before, after }) };
    line.size = line.op === "@" ? Number(line.text) : 1;
    if (line.op !== "+") before += line.size;
    if (line.op !== "-") after += line.size;
    return line;
  });
}

function indentationOf(line) {
  return line.text.search(/[^ ]|$/);
}

// rowsOf returns each row's cells. A cell holds a line, the line that it is compared with, and the side whose number it shows.
function rowsOf(lines, isSplit) {
  const rows = [];
  for (let i = 0; i < lines.length;) {
    if (lines[i].op === " ") {
      const line = lines[i++];
      rows.push((isSplit ? ["before", "after"] : ["after"]).map((side) => ({ line, side })));
      continue;
    }
    const run = { "-": [], "+": [] };
    for (; i < lines.length && lines[i].op !== " "; i++) run[lines[i].op].push(lines[i]);
    const removed = run["-"].map((line, n) => ({ line, side: "before", other: run["+"][n] }));
    const added = run["+"].map((line, n) => ({ line, side: "after", other: run["-"][n] }));
    if (isSplit) {
      for (let n = 0; n < Math.max(removed.length, added.length); n++) rows.push([removed[n], added[n]]);
    } else {
      for (const cell of [...removed, ...added]) rows.push([cell]);
    }
  }
  return rows;
}

// drawLines leaves out the indentation that all the lines share, unless keepsMargin is set. The field's path stands in for it.
function drawLines(lines, isSplit, keepsMargin) {
  const indentations = lines.filter((line) => line.text.trim()).map(indentationOf);
  const margin = keepsMargin ? 0 : indentations.reduce((a, b) => Math.min(a, b), indentations[0] ?? 0);
  const rows = rowsOf(lines, isSplit);
  const blocks = [];
  for (let i = 0; i < rows.length; i += rowsPerBlock) {
    blocks.push(drawBlock(rows.slice(i, i + rowsPerBlock), margin));
  }
  return element("div", isSplit ? "lines split" : "lines", blocks);
}

function drawBlock(rows, margin) {
  const cells = rows.flat();
  const block = element("div", "block", cells.map((cell) => cell ? drawCell(cell, margin) : element("div", "line absent")));
  block.style.setProperty("--rows", rows.length);
  block.style.setProperty("--deepest", Math.max(...cells.map((cell) => cell ? indentationOf(cell.line) : 0), margin) - margin);
  return block;
}

function drawCell({ line, side, other }, margin) {
  const text = line.text.slice(margin);
  const content = line.op === " " ? text : highlighted(text, other && differingRange(text, other.text.slice(margin)));
  const cell = element("div", { " ": "line", "-": "line old", "+": "line new" }[line.op], content);
  // A long first word would otherwise go to the next row, and leave its indentation behind.
  cell.classList.toggle("longWord", /^[ -]*\S{20}/.test(text));
  cell.dataset.number = line[side] ?? "";
  cell.style.setProperty("--indent", Math.max(indentationOf(line) - margin, 0));
  return cell;
}
