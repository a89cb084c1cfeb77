// Decides which objects and problems the state lets through, and which cards show them.

function hasWords(words, ...texts) {
  return words.every((word) => texts.some((text) => text.includes(word)));
}

function fitsOutcome({ outcome }) {
  return !state.show || state.show === outcome || (state.show === "failed" && outcomes[outcome].isFailure);
}

// findMatches applies the filters that also narrow the tree, which are all but the app and the object.
function findMatches() {
  const words = searchWords();
  const fitsKind = (item) => !state.kind || state.kind === item.kind;
  const fits = (item, ...texts) => fitsOutcome(item) && fitsKind(item) && hasWords(words, ...texts);
  return {
    problems: report.problems.filter((problem) => fits(problem, problem.text.toLowerCase())),
    objects: report.objects.filter((object) => fits(object, object.names, object.changedText)),
  };
}

// narrow keeps the matches of the chosen object, or of the chosen app and the apps below it.
function narrow({ problems, objects }) {
  if (state.object) {
    return { problems: [], objects: objects.filter((object) => object.id === state.object) };
  }
  const isInApp = (item) => !state.app || lineage(item.app).some((app) => app.name === state.app);
  return { problems: problems.filter(isInApp), objects: objects.filter(isInApp) };
}

// planCards returns the cards for some objects, in the report's order. A card with no section shows one object with all its edits.
// That is how an object is shown if it shares no edit with another of these objects.
function planCards(objects) {
  const words = searchWords();
  const wanted = new Set(objects);
  const fits = (object, section) => wanted.has(object) && hasWords(words, object.names, section.changedText);
  const parts = report.sections.map((section) => ({ section, objects: section.objects.filter((object) => fits(object, section)) }));
  const folded = new Set(state.unfolded ? [] : parts.filter((part) => part.objects.length > 1).flatMap((part) => part.objects));

  const plans = [];
  const planned = new Set();
  const planWhole = (object) => {
    if (!planned.has(object)) plans.push({ id: object.id, objects: [object] });
    planned.add(object);
  };
  for (const part of parts) {
    if (folded.has(part.objects[0])) {
      plans.push({ id: part.section.id ?? part.objects[0].id, ...part });
    } else {
      part.objects.forEach(planWhole);
    }
  }
  // The words of a search may be spread over several of an object's sections.
  objects.filter((object) => !folded.has(object)).forEach(planWhole);
  return plans;
}
