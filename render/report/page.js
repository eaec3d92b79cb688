"use strict";

const query = /** @type {HTMLInputElement} */ (document.getElementById("query"));
const tool = /** @type {HTMLSelectElement} */ (document.getElementById("tool"));
const shortenedOnly = /** @type {HTMLInputElement} */ (document.getElementById("shortened"));
const count = /** @type {HTMLOutputElement} */ (document.getElementById("count"));
const articles = [...document.querySelectorAll("article")];

// Marking and unfolding every match of a one-letter search would stall the page.
const mostMarked = 300;

/** @type {HTMLDetailsElement[]} */
let unfolded = [];

/**
 * Marks the matches in an article, and unfolds the lines that hold them.
 * @param {HTMLElement} article
 * @param {RegExp} pattern
 * @param {Range[]} ranges
 */
function reveal(article, pattern, ranges) {
  const walker = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    for (const match of (node.nodeValue ?? "").matchAll(pattern)) {
      if (ranges.length >= mostMarked) return;
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      ranges.push(range);
      const fold = node.parentElement?.closest("pre")?.closest("details");
      if (fold && !fold.open) {
        fold.open = true;
        unfolded.push(fold);
      }
    }
  }
}

function filter() {
  for (const fold of unfolded) fold.open = false;
  unfolded = [];
  const pattern = query.value && new RegExp(query.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
  /** @type {Range[]} */
  const ranges = [];
  let shown = 0;
  for (const article of articles) {
    article.hidden =
      (tool.value !== "" && article.dataset.tool !== tool.value) ||
      (shortenedOnly.checked && !article.classList.contains("shortened")) ||
      (pattern !== "" && (article.textContent ?? "").search(pattern) < 0);
    if (article.hidden) continue;
    shown++;
    if (pattern && ranges.length < mostMarked) reveal(article, pattern, ranges);
  }
  CSS.highlights.set("found", new Highlight(...ranges));
  count.value = shown === articles.length ? "" : `${shown} of ${articles.length}`;
}

/** @param {boolean} forward */
function stepToShortened(forward) {
  const here = articles.findIndex((article) => article.contains(document.activeElement));
  const ahead = forward ? articles.slice(here + 1) : articles.slice(0, Math.max(here, 0)).toReversed();
  const next = ahead.find((article) => !article.hidden && article.classList.contains("shortened"));
  next?.focus({ preventScroll: true });
  next?.scrollIntoView();
}

/** @param {HTMLButtonElement} button */
async function copyCommand(button) {
  const command = /** @type {HTMLElement} */ (button.previousElementSibling);
  getSelection()?.selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
}

for (const control of [query, tool, shortenedOnly]) control.addEventListener("input", filter);

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLButtonElement) void copyCommand(target);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") query.blur();
  if (event.target === query || event.target === tool || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") stepToShortened(event.key === "j");
  if (event.key === "/") {
    event.preventDefault();
    query.select();
  }
});
