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

// Headings stick to the bar, and a jump lands a little below it. Its height depends on the width.
const barHeight = () => bar.offsetHeight + 8;
const keepClearOfBar = () => document.body.style.setProperty("--bar", `${bar.offsetHeight}px`);
keepClearOfBar();
new ResizeObserver(keepClearOfBar).observe(bar);

// Search

/**
 * A passage is an element that the search reads: text from the session, a tool's name, an id or a reason.
 * Its offsets are in the text of its whole article.
 * @typedef {{ element: Element, text: string, start: number, end: number }} Passage
 * @typedef {{ article: HTMLElement, passages: Passage[], text: string, starts: number[] }} Searchable
 * @typedef {{ searchable: Searchable, start: number }} Match
 */

/** @type {Searchable[]} */
const searchables = articles.map((article) => {
  /** @type {Passage[]} */
  const passages = [];
  let whole = "";
  for (const element of article.querySelectorAll(".text, .findable")) {
    const text = element.textContent;
    passages.push({ element, text, start: whole.length, end: whole.length + text.length });
    whole += text;
    // Only the parts of a result join up, since one line may be cut into several.
    if (element.closest(".call, .findable")) whole += "\n";
  }
  return { article, passages, text: whole, starts: [] };
});

/** @type {Match[]} */
let matches = [];
let current = 0;
/**
 * The folds that the search has opened.
 * @type {HTMLDetailsElement[]}
 */
let unfolded = [];

/**
 * @param {Passage} passage
 * @param {number} start where a match starts
 */
const holds = (passage, start) => start < passage.end && start + query.value.length > passage.start;

// Matches are marked as they come near the screen. Marking all of a one-letter search at once would stall the page.
/** @type {Map<Element, { passage: Passage, starts: number[] }>} */
const unmarked = new Map();
/** @type {Passage[]} */
let withMarks = [];
const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) addMarks(target);
  },
  { rootMargin: "100% 0px" },
);

/**
 * Puts each match of a passage in a mark element, which knows where its match starts.
 * @param {Element} element
 */
function addMarks(element) {
  const waiting = unmarked.get(element);
  if (!waiting) return;
  unmarked.delete(element);
  const { passage, starts } = waiting;
  const content = new DocumentFragment();
  let copied = 0;
  for (const start of starts) {
    const from = Math.max(0, start - passage.start);
    const to = start + query.value.length - passage.start;
    const mark = document.createElement("mark");
    mark.dataset.start = String(start);
    mark.textContent = passage.text.slice(from, to);
    content.append(passage.text.slice(copied, from), mark);
    copied = to;
  }
  content.append(passage.text.slice(copied));
  element.replaceChildren(content);
  withMarks.push(passage);
}

function clearMatches() {
  for (const fold of document.querySelectorAll(".matches")) fold.classList.remove("matches");
  for (const { element, text } of withMarks) element.textContent = text;
  withMarks = [];
  nearScreen.disconnect();
  unmarked.clear();
  matches = [];
}

/**
 * Lists an article's matches, and flags the folds that hold them.
 * @param {Searchable} searchable
 */
function addMatches(searchable) {
  for (const start of searchable.starts) matches.push({ searchable, start });
  for (const passage of searchable.passages) {
    const starts = searchable.starts.filter((start) => holds(passage, start));
    if (starts.length === 0) continue;
    passage.element.closest("details")?.classList.add("matches");
    unmarked.set(passage.element, { passage, starts });
    nearScreen.observe(passage.element);
  }
}

/** @param {HTMLElement} article */
function passesControls(article) {
  if (tool.value !== "" && article.dataset.tool !== tool.value) return false;
  return !markedOnly.checked || article.matches(marked);
}

/** Shows the messages that pass the search, the tool and the check box. */
function filter() {
  clearMatches();
  const searching = query.value !== "";
  const pattern = new RegExp(query.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
  for (const searchable of searchables) {
    const { article, text } = searchable;
    const passes = passesControls(article);
    searchable.starts = passes && searching ? Array.from(text.matchAll(pattern), (match) => match.index) : [];
    article.hidden = searching ? searchable.starts.length === 0 : !passes;
    addMatches(searchable);
  }
  const shown = articles.filter((article) => !article.hidden).length;
  const narrowed = shown < articles.length;
  for (const section of sections) section.hidden = narrowed && !section.querySelector("article:not([hidden])");
  if (searching) count.value = "no match";
  else count.value = narrowed ? `${shown} shown` : "";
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
  const { article, passages } = match.searchable;
  for (const passage of passages) if (holds(passage, match.start)) addMarks(passage.element);

  for (const mark of document.querySelectorAll("mark.current")) mark.classList.remove("current");
  const marks = article.querySelectorAll(`mark[data-start="${match.start}"]`);
  for (const mark of marks) {
    mark.classList.add("current");
    unfoldAround(mark);
  }
  if (marks[0]) bringIntoSight(marks[0], article);
}

/** @param {Element} mark */
function unfoldAround(mark) {
  const fold = mark.closest("details");
  if (!fold || fold.open) return;
  fold.open = true;
  unfolded.push(fold);
}

/**
 * Scrolls a mark to the middle of the screen, unless it is in sight below its article's heading.
 * @param {Element} mark
 * @param {HTMLElement} article
 */
function bringIntoSight(mark, article) {
  const heading = article.querySelector(".head, .folded > summary");
  // A heading moves as the page scrolls, so a mark in it is brought into sight by the top of its article.
  const inHeading = heading?.contains(mark);
  const { top } = (inHeading ? article : mark).getBoundingClientRect();
  const covered = barHeight() + (heading && !inHeading ? heading.clientHeight : 0);
  if (top < covered || top > innerHeight * 0.8) scrollBy(0, top - (covered + innerHeight) / 2);
}

/**
 * Goes to another match, and takes the focus from the search box, so that n and N are commands again.
 * @param {1 | -1} direction
 */
function stepThroughMatches(direction) {
  goToMatch(current + direction);
  matches[current]?.searchable.article.focus({ preventScroll: true });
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

/**
 * Applies the controls.
 * With a search it goes to the first match, and without one it keeps the reader's place if it can.
 */
function update() {
  const matched = matches[current]?.searchable.article;
  const isScrolled = bar.getBoundingClientRect().top <= 0;
  const place = [matched, isScrolled ? topArticle() : undefined].find((article) => article && isOnScreen(article));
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
 * Goes to the next or previous stop.
 * It counts from the one in focus while its top is on the screen, and otherwise from what is there.
 * @param {1 | -1} direction
 */
function goToStop(direction) {
  const shown = articles.filter((article) => !article.hidden && article.matches(stops));
  const below = barHeight();
  const tops = shown.map((article) => article.getBoundingClientRect().top - below);
  const focused = shown.findIndex((article) => article.contains(document.activeElement));
  const top = tops[focused] ?? Infinity;
  let index = focused + direction;
  if (top < -1 || top > innerHeight - below) {
    index = direction > 0 ? tops.findIndex((each) => each >= -1) : tops.findLastIndex((each) => each < -1);
  }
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
    query.value = "";
    tool.value = "";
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
  if (event.key === "ArrowLeft") pointAt(pointed - 1);
  if (event.key === "ArrowRight") pointAt(pointed + 1);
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

for (const button of document.querySelectorAll(".restore button")) {
  button.addEventListener("click", () => void copyCommand(button));
}
for (const control of [query, tool, markedOnly]) control.addEventListener("input", update);
find("#previous", HTMLElement).addEventListener("click", () => step(-1));
find("#following", HTMLElement).addEventListener("click", () => step(1));

/** @type {Record<string, () => void>} */
const keys = {
  "/": () => query.select(),
  j: () => goToStop(1),
  k: () => goToStop(-1),
  n: () => stepThroughMatches(1),
  N: () => stepThroughMatches(-1),
  Escape() {
    query.blur();
    if (query.value === "") return;
    query.value = "";
    update();
  },
};

/** @param {KeyboardEvent} event */
function actionOf({ key, target, shiftKey }) {
  if (key === "Enter") {
    // Links, buttons and folds have their own use for it.
    const inSearch = target === query || articles.some((article) => article === target);
    return inSearch ? () => stepThroughMatches(shiftKey ? -1 : 1) : undefined;
  }
  const isTyping = target === query && key !== "Escape";
  return isTyping ? undefined : keys[key];
}

document.addEventListener("keydown", (event) => {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (hasModifier || event.isComposing) return;
  const action = actionOf(event);
  if (!action) return;
  // This also keeps a letter from choosing another tool.
  event.preventDefault();
  action();
});

// Going back to the page brings back what was in the controls.
addEventListener("pageshow", filter);
