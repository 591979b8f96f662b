"use strict";

// Everything is on the page already. This only hides, shows and reorders it.

function setUpTree(tree) {
  const rows = [...tree.querySelectorAll("tbody tr")];
  const buttons = rows.map((row) => row.querySelector("button"));

  function showOpenBranches() {
    let closedDepth = Infinity;
    rows.forEach((row, at) => {
      const depth = Number(row.dataset.depth);
      const isHidden = depth > closedDepth;
      if (row.hidden !== isHidden) row.hidden = isHidden;
      if (!isHidden) closedDepth = buttons[at]?.getAttribute("aria-expanded") === "false" ? depth : Infinity;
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

function setUpRules(section) {
  const body = section.querySelector("tbody");
  const filter = section.querySelector("input");
  const more = section.querySelector(".more");
  const page = Number(section.dataset.page);
  const wordsOf = (row) => [...row.querySelectorAll(".text")].map((cell) => cell.textContent).join(" ");
  const entries = [...body.rows].map((row) => ({ row, words: wordsOf(row).toLowerCase() }));
  const collator = new Intl.Collator(undefined, { numeric: true });
  let limit = page;

  function showMatches() {
    const wanted = filter.value.toLowerCase().split(/\s+/);
    let matches = 0;
    for (const { row, words } of entries) {
      const isHidden = !wanted.every((word) => words.includes(word)) || ++matches > limit;
      if (row.hidden !== isHidden) row.hidden = isHidden;
    }
    const shown = Math.min(limit, matches).toLocaleString("en");
    section.querySelector("output").value = `${shown} of ${matches.toLocaleString("en")}`;
    more.hidden = matches <= limit;
  }

  function sortBy(heading) {
    const isText = heading.classList.contains("text");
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

  section.querySelector("thead").addEventListener("click", (event) => sortBy(event.target.closest("th")));
  filter.addEventListener("input", () => {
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
  const points = [...panel.querySelectorAll(".point")];
  const slider = panel.querySelector("input");

  function choose(at) {
    slider.value = at;
    points.forEach((point, other) => point.classList.toggle("chosen", other === at));
    panel.querySelector("code span").textContent = points[at].dataset.threshold;
    panel.querySelector("output").value = points[at].textContent;
  }

  slider.addEventListener("input", () => choose(slider.valueAsNumber));
  points.forEach((point, at) => point.addEventListener("click", () => choose(at)));
  const distances = points.map((point) => Math.abs(point.dataset.recall - slider.dataset.recall));
  choose(distances.lastIndexOf(Math.min(...distances)));
}

document.querySelectorAll(".tree").forEach(setUpTree);
document.querySelectorAll("#rules").forEach(setUpRules);
document.querySelectorAll("#tradeoff").forEach(setUpTradeoff);
