"use strict";

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function find(selector, type) {
  const element = document.querySelector(selector);
  if (element instanceof type) return element;
  throw new TypeError(`the page has no ${selector}`);
}

const bar = find("search", HTMLElement);
const query = find("#query", HTMLInputElement);
const tool = find("#tool", HTMLSelectElement);
const markedOnly = find("#shortened", HTMLInputElement);
const count = find("#count", HTMLOutputElement);
const sections = [...document.querySelectorAll("section")];
const articles = [...document.querySelectorAll("article")];

// What the check box leaves, and where j and k stop. They pass over thinking, of which there is too much.
const comparing = document.getElementById("changes") !== null;
const marked = comparing ? ".changed" : ".shortened, .dropped";
const stops = comparing ? ".changed:not(.dropped)" : ".shortened";

// A jump must land below the bar, whose height depends on the width.
const barHeight = () => bar.offsetHeight + 8;
const keepClearOfBar = () => document.body.style.setProperty("--bar", `${barHeight()}px`);
keepClearOfBar();
new ResizeObserver(keepClearOfBar).observe(bar);

// Search

/**
 * A passage is text from the session, as opposed to the page's own words. Its start is an offset in its article's text.
 * @typedef {{ element: Element, node: Node, start: number, end: number }} Passage
 * @typedef {{ article: HTMLElement, passages: Passage[], text: string, matches: number[] }} Searchable
 */

/** @type {Searchable[]} */
const searchables = articles.map((article) => {
  /** @type {Passage[]} */
  const passages = [];
  let text = "";
  for (const element of article.querySelectorAll(".text")) {
    element.normalize();
    const node = element.firstChild;
    if (!node) continue;
    passages.push({ element, node, start: text.length, end: (text += node.nodeValue).length });
    // The parts of a line join up, but a call and its result do not.
    if (element.closest(".call")) text += "\n";
  }
  return { article, passages, text, matches: [] };
});

/** @type {{ searchable: Searchable, start: number }[]} */
let matches = [];
let current = 0;
/** @type {HTMLDetailsElement[]} */
let unfolded = [];

/**
 * Returns the part of a passage that a match covers, if any.
 * @param {Passage} passage
 * @param {number} start
 */
function rangesIn(passage, start) {
  const [from, to] = [Math.max(start, passage.start), Math.min(start + query.value.length, passage.end)];
  if (from >= to) return [];
  const { node } = passage;
  return [new StaticRange({ startContainer: node, startOffset: from - passage.start, endContainer: node, endOffset: to - passage.start })];
}

// Matches are marked as they come near the screen. Marking all of a one-letter search at once would stall the page.
const found = new Highlight();
CSS.highlights.set("found", found);
/** @type {Map<Element, () => StaticRange[]>} */
const unmarked = new Map();
const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting) continue;
      for (const range of unmarked.get(target)?.() ?? []) found.add(range);
      unmarked.delete(target);
    }
  },
  { rootMargin: "100% 0px" },
);

/**
 * Lists an article's matches, and flags the folds that hold them.
 * @param {Searchable} searchable
 */
function addMatches(searchable) {
  for (const start of searchable.matches) matches.push({ searchable, start });
  for (const passage of searchable.passages) {
    const starts = searchable.matches.filter((start) => start < passage.end && start + query.value.length > passage.start);
    if (starts.length === 0) continue;
    passage.element.closest("details")?.classList.add("matches");
    unmarked.set(passage.element, () => starts.flatMap((start) => rangesIn(passage, start)));
    nearScreen.observe(passage.element);
  }
}

/** Shows the messages that pass the search, the tool and the check box. */
function filter() {
  for (const fold of document.querySelectorAll(".matches")) fold.classList.remove("matches");
  nearScreen.disconnect();
  unmarked.clear();
  found.clear();
  CSS.highlights.delete("current");
  matches = [];
  const pattern = query.value === "" ? null : new RegExp(query.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
  for (const searchable of searchables) {
    const { article, text } = searchable;
    const passes = (tool.value === "" || article.dataset.tool === tool.value) && (!markedOnly.checked || article.matches(marked));
    searchable.matches = passes && pattern ? Array.from(text.matchAll(pattern), (match) => match.index) : [];
    article.hidden = !passes || (pattern !== null && searchable.matches.length === 0);
    addMatches(searchable);
  }
  const shown = articles.filter((article) => !article.hidden).length;
  for (const section of sections) section.hidden = shown < articles.length && !section.querySelector("article:not([hidden])");
  if (pattern) count.value = "no match";
  else count.value = shown < articles.length ? `${shown} shown` : "";
}

/**
 * Unfolds a match and scrolls to it. The index wraps around.
 * @param {number} index
 */
function goToMatch(index) {
  current = (index + matches.length) % matches.length;
  const match = matches[current];
  if (!match) return;
  count.value = `${current + 1} of ${matches.length}`;
  const ranges = match.searchable.passages.flatMap((passage) => rangesIn(passage, match.start));
  for (const { startContainer } of ranges) {
    const fold = startContainer.parentElement?.closest("details");
    if (fold && !fold.open) {
      fold.open = true;
      unfolded.push(fold);
    }
  }
  CSS.highlights.set("current", Object.assign(new Highlight(...ranges), { priority: 1 }));
  const top = topOfCurrentMatch();
  if (top !== undefined && (top < barHeight() || top > innerHeight * 0.8)) scrollBy(0, top - (barHeight() + innerHeight) / 2);
}

function topOfCurrentMatch() {
  const [first] = CSS.highlights.get("current") ?? [];
  if (!first) return undefined;
  const range = new Range();
  range.setStart(first.startContainer, first.startOffset);
  range.setEnd(first.endContainer, first.endOffset);
  return range.getBoundingClientRect().top;
}

/** @param {Element} element */
function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** The first message that can be seen below the bar. */
function topArticle() {
  const below = barHeight();
  return articles.find((article) => !article.hidden && article.getBoundingClientRect().bottom > below);
}

/** Applies the controls. With a search it goes to the first match, and without one it keeps the reader's place if it can. */
function update() {
  const matched = matches[current]?.searchable.article;
  const place = [matched, bar.getBoundingClientRect().top <= 0 ? topArticle() : undefined].find((article) => article && isOnScreen(article));
  const top = place?.getBoundingClientRect().top ?? 0;
  if (query.value !== "") for (const fold of unfolded) fold.open = false;
  unfolded = [];
  filter();
  if (matches.length > 0) goToMatch(0);
  else if (place && !place.hidden) scrollBy(0, place.getBoundingClientRect().top - top);
  else if (place) find("main", HTMLElement).scrollIntoView();
}

// Steps

/**
 * Goes to the next or previous stop, counting from the one in focus while its top is on the screen, and else from what is there.
 * @param {1 | -1} direction
 */
function goToStop(direction) {
  const shown = articles.filter((article) => !article.hidden && article.matches(stops));
  const below = barHeight();
  const tops = shown.map((article) => article.getBoundingClientRect().top - below);
  const focused = shown.findIndex((article) => article.contains(document.activeElement));
  const top = tops[focused] ?? Infinity;
  let index = focused + direction;
  if (top < -1 || top > innerHeight - below) index = direction > 0 ? tops.findIndex((each) => each >= -1) : tops.findLastIndex((each) => each < -1);
  shown[index]?.focus({ preventScroll: true });
  shown[index]?.scrollIntoView();
}

/** @param {1 | -1} direction */
function step(direction) {
  if (query.value === "") goToStop(direction);
  else goToMatch(current + direction);
}

// Chart

const plot = find(".plot", HTMLElement);
const drawing = find(".plot > svg", SVGElement);
const cursor = find(".cursor", SVGElement);
const point = find("#point", HTMLOutputElement);
const requests = sections.filter((section) => section.id !== "next");
const axisEnd = Number(drawing.dataset.most);
let pointed = 1;

/** @param {number} request */
function pointAt(request) {
  pointed = Math.max(1, Math.min(Math.round(request), requests.length));
  for (const end of ["x1", "x2"]) cursor.setAttribute(end, String((100 * pointed) / axisEnd));
  const heading = requests[pointed - 1]?.firstElementChild?.children ?? [];
  point.value = Array.from(heading, (part) => part.textContent).join(": ");
}

/** @param {MouseEvent} event */
function follow({ target, clientX }) {
  const dot = target instanceof Element ? target.closest("a")?.getAttribute("href") : null;
  const { left, width } = drawing.getBoundingClientRect();
  pointAt(dot ? Number(dot.slice("#r".length)) : ((clientX - left) / width) * axisEnd);
}

function goToPointed() {
  const section = requests[pointed - 1];
  if (!section) return;
  if (section.hidden) {
    query.value = tool.value = "";
    markedOnly.checked = false;
    filter();
  }
  location.hash = section.id;
  section.scrollIntoView();
}

plot.tabIndex = 0;
plot.addEventListener("mousemove", follow);
plot.addEventListener("click", (event) => {
  event.preventDefault();
  follow(event);
  goToPointed();
});
plot.addEventListener("keydown", (event) => {
  if (event.target !== plot) return;
  if (event.key === "ArrowLeft" || event.key === "ArrowRight") pointAt(pointed + (event.key === "ArrowLeft" ? -1 : 1));
  if (event.key === "Enter") goToPointed();
});

// Controls

/** @param {Element} button */
async function copyCommand(button) {
  const command = button.previousElementSibling;
  if (!command) return;
  getSelection()?.selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
}

for (const button of document.querySelectorAll(".restore button")) button.addEventListener("click", () => void copyCommand(button));
for (const control of [query, tool, markedOnly]) control.addEventListener("input", update);
find("#previous", HTMLElement).addEventListener("click", () => step(-1));
find("#following", HTMLElement).addEventListener("click", () => step(1));

/** @type {Record<string, () => void>} */
const keys = {
  "/": () => query.select(),
  j: () => goToStop(1),
  k: () => goToStop(-1),
  n: () => goToMatch(current + 1),
  N: () => goToMatch(current - 1),
  Escape() {
    query.blur();
    if (query.value === "") return;
    query.value = "";
    update();
  },
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  let action = keys[event.key];
  if (event.target === query && event.key !== "Escape") action = event.key === "Enter" ? () => goToMatch(current + (event.shiftKey ? -1 : 1)) : undefined;
  if (!action) return;
  // This also keeps a letter from choosing another tool.
  event.preventDefault();
  action();
});

// Going back to the page brings back what was in the controls.
addEventListener("pageshow", filter);
