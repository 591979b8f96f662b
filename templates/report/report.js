"use strict";

// Everything is on the page already. This only hides, shows and reorders it. A "folded" row is still printed.
// No control is filled in again after Back, since the browser would do it without telling this script.

function setUpTree(tree) {
  const rows = [...tree.querySelectorAll("tbody tr")];
  const buttons = rows.map((row) => row.querySelector("button"));

  function showOpenBranches() {
    let closedDepth = Infinity;
    rows.forEach((row, at) => {
      const depth = Number(row.dataset.depth);
      if (row.classList.toggle("folded", depth > closedDepth)) return;
      closedDepth = buttons[at]?.getAttribute("aria-expanded") === "false" ? depth : Infinity;
    });
  }

  tree.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    if (button.dataset.open) {
      buttons.forEach((each, at) => each?.setAttribute("aria-expanded", at ? button.dataset.open : "true"));
    } else {
      button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") === "false");
    }
    showOpenBranches();
  });
}

// The names, levels and numbers of a condition or a query. One in quotes can hold spaces.
function wordsOf(text) {
  const words = text.match(/"(?:[^"\\]|\\.)*"|[^\s,{}()"]+/g) ?? [];
  return words.map((word) => word.replace(/^"(.*)"$/, "$1"));
}

// What a word asks for: a class, an id, or a word of a condition, if it is one, even in other letter case.
// The filter looks for it inside the conditions' words only if it is none of these.
function exactFilter(entries, word) {
  const lower = word.toLowerCase();
  for (const equals of [(text) => text === word, (text) => text.toLowerCase() === lower]) {
    const filters = [
      { says: `class ${word}`, keeps: (entry) => equals(entry.label) },
      { says: `id ${word}`, keeps: (entry) => equals(entry.id) },
      { says: `${word} in the condition`, keeps: (entry) => entry.words.some(equals) },
    ];
    const found = filters.find((filter) => entries.some(filter.keeps));
    if (found) return found;
  }
}

function partFilter(word) {
  const lower = word.toLowerCase();
  return { says: `${word} in the condition`, keeps: (entry) => entry.condition.toLowerCase().includes(lower) };
}

function setUpRules(section) {
  const body = section.querySelector("tbody");
  const search = section.querySelector("input");
  const choices = [...section.querySelectorAll("select")];
  const [more, filtered] = [".more", ".filtered"].map((selector) => section.querySelector(selector));
  const headings = [...section.querySelectorAll("th")].map((heading) => heading.textContent);
  const entries = [...body.rows].map((row) => {
    const cells = ["id", "class", "condition"].map((name) => row.cells[headings.indexOf(name)]);
    const [id, label, condition] = cells.map((cell) => cell?.textContent ?? "");
    return { row, id, label, condition, words: wordsOf(condition) };
  });
  const classes = [...(section.querySelector("select[aria-label=Class]")?.options ?? [])];
  // A class that no rule gives is still a class.
  const known = [...entries, ...classes.map(({ value }) => ({ id: "", label: value, words: [] }))];
  const collator = new Intl.Collator(undefined, { numeric: true });
  const page = Number(section.dataset.page);
  const count = (number) => number.toLocaleString("en");
  let limit = page;

  function filters() {
    const query = search.value.trim();
    const whole = query && exactFilter(known, query);
    const typed = whole ? [whole] : wordsOf(query).map((word) => exactFilter(known, word) ?? partFilter(word));
    const chosen = choices.filter((choice) => choice.selectedIndex).map(({ dataset, value }) => ({
      says: `${headings[dataset.column]} ${value}`,
      keeps: (entry) => entry.row.cells[dataset.column].textContent === value,
    }));
    return [...typed, ...chosen];
  }

  function showMatches() {
    const wanted = filters();
    let matches = 0;
    for (const entry of entries) {
      const isKept = wanted.every((filter) => filter.keeps(entry));
      entry.row.toggleAttribute("hidden", !isKept);
      entry.row.classList.toggle("folded", isKept && ++matches > limit);
    }
    section.querySelector("output").value = `${count(Math.min(limit, matches))} of ${count(matches)}`;
    filtered.textContent = `${count(matches)} of ${count(entries.length)} have ${wanted.map((filter) => filter.says).join(" and ")}.`;
    filtered.hidden = !wanted.length;
    more.hidden = matches <= limit;
  }

  function sortBy(heading) {
    const isText = !entries.some(({ row }) => row.cells[heading.cellIndex].dataset.n);
    const before = heading.getAttribute("aria-sort");
    const sign = (before ? before === "descending" : isText) ? 1 : -1;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    for (const entry of entries) {
      const cell = entry.row.cells[heading.cellIndex];
      // A figure that is not known comes last either way.
      entry.key = isText ? cell.textContent : Number(cell.dataset.n ?? sign * Number.MAX_VALUE);
    }
    entries.sort((a, b) => sign * (isText ? collator.compare(a.key, b.key) : a.key - b.key));
    body.replaceChildren();
    for (const { row } of entries) body.append(row);
    showMatches();
  }

  for (const heading of section.querySelectorAll("th")) heading.addEventListener("click", () => sortBy(heading));
  section.querySelector(".tools").addEventListener("input", () => {
    limit = page;
    showMatches();
  });
  more.querySelector("button").addEventListener("click", () => {
    limit *= 4;
    showMatches();
  });
  showMatches();
}

function setUpTradeoff(panel) {
  const dots = [...panel.querySelectorAll(".dot")];
  const slider = panel.querySelector("input");

  function choose(at) {
    slider.value = at;
    dots.forEach((dot, other) => dot.classList.toggle("chosen", other === at));
    panel.querySelector("code span").textContent = dots[at].dataset.threshold;
    panel.querySelector("output").value = dots[at].textContent;
  }

  slider.addEventListener("input", () => choose(slider.valueAsNumber));
  dots.forEach((dot, at) => dot.addEventListener("click", () => choose(at)));
  choose(slider.valueAsNumber);
}

document.querySelectorAll(".tree").forEach(setUpTree);
document.querySelectorAll("#rules").forEach(setUpRules);
document.querySelectorAll("#tradeoff").forEach(setUpTradeoff);
