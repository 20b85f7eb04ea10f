// Draws the two panes, fits them to the window, and moves through them by keyboard.
//
// This function runs anew on each redraw. The desk's element stays, and a pane is replaced only if its HTML has changed.

const LINE_PX = 56;
const LEAST_HEIGHT_PX = 280;
const STOPS = ".jr-step, .jr-aside";
// The desk's class until the user moves within the item.
const UNMOVED = "jr-unmoved";
const FRAME = `
  <div class="jr-top"></div>
  <div class="jr-item">
    <section class="jr-pane jr-left" tabindex="-1" aria-label="The conversation"></section>
    <section class="jr-pane jr-right" tabindex="-1" aria-label="The verdicts"></section>
  </div>
  <div class="jr-tools">
    <span><b>↑ ↓</b> scroll, with <b>Shift</b> on the right</span>
    <button data-key="j"><b>J K</b> step</button>
    <button data-key="o"><b>O</b> open</button>
    <button data-key="e"><b>E</b> open all</button>
    <button data-key="g"><b>G</b> cited step</button>
    <button data-key="v"><b>V</b> raw text</button>
  </div>`;

const all = (within, selector) => [...within.querySelectorAll(selector)];
const topIn = (pane, element) => element.getBoundingClientRect().top - pane.getBoundingClientRect().top;
// The height that a checklist's point covers at the top of the pane.
const covered = (pane) => (pane.querySelector(".jr-pinned")?.offsetHeight ?? 0) + 6;

function fill(pane, html, sameItem) {
  if (sameItem && pane.html === html) return;
  const open = sameItem ? all(pane, "details").map((fold) => fold.open) : [];
  const place = sameItem ? pane.scrollTop : 0;
  pane.innerHTML = pane.html = html;
  const folds = all(pane, "details");
  if (folds.length === open.length) folds.forEach((fold, at) => (fold.open = open[at]));
  pane.scrollTop = place;
}

// After a long history, start at the user's last turn, or later if the answer would still be out of view.
function showAnswer(pane) {
  const answer = pane.querySelector(".jr-answer-title ~ .jr-assistant");
  const lowest = pane.clientHeight * 0.7;
  if (!answer || topIn(pane, answer) <= lowest) return;
  const asked = all(pane, ".jr-conversation > .jr-user").at(-1);
  pane.scrollTop += Math.max(topIn(pane, answer) - lowest, asked ? topIn(pane, asked) - covered(pane) : 0);
}

function fit(desk) {
  if (!desk.querySelector(".jr-item").dataset.item) return desk.style.removeProperty("height");
  const bar = document.querySelector("[data-testid=stBottom]")?.offsetHeight ?? 0;
  let top = desk.getBoundingClientRect().top;
  for (let outer = desk.parentElement; outer; outer = outer.parentElement) top += outer.scrollTop;
  const height = `${Math.max(Math.floor(innerHeight - top - bar), LEAST_HEIGHT_PX)}px`;
  if (desk.style.height === height) return;
  desk.style.height = height;
  // The controls around the desk arrive after it.
  if (desk.classList.contains(UNMOVED)) showAnswer(desk.querySelector(".jr-left"));
}

function show(desk, panes) {
  const item = desk.querySelector(".jr-item");
  const same = item.dataset.item === panes.item;
  item.dataset.item = panes.item;
  fill(item.firstElementChild, panes.left, same);
  fill(item.lastElementChild, panes.right, same);
  if (same) return;
  desk.cited = null;
  desk.classList.add(UNMOVED);
  fit(desk);
  showAnswer(item.firstElementChild);
}

function goTo(pane, stop, toTop = false) {
  pane.querySelector(".jr-current")?.classList.remove("jr-current");
  stop.classList.add("jr-current");
  const above = topIn(pane, stop) - covered(pane);
  const below = topIn(pane, stop) + stop.offsetHeight + 6 - pane.clientHeight;
  if (toTop) pane.scrollTop += above - LINE_PX;
  else if (above < 0 || below > 0) pane.scrollTop += Math.min(above, Math.max(below, 0));
}

// The marked step, if it is in view.
function current(pane) {
  const stop = pane.querySelector(".jr-current");
  const top = stop && topIn(pane, stop);
  return stop && top + stop.offsetHeight > covered(pane) && top < pane.clientHeight ? stop : null;
}

const firstInView = (pane, stops) => stops.find((stop) => topIn(pane, stop) + stop.offsetHeight > covered(pane) + 12);
const ownFolds = (stop) => all(stop, "details").filter((fold) => fold.closest(STOPS) === stop);

function step(pane, by) {
  const stops = all(pane, STOPS);
  const now = current(pane);
  const next = now ? stops[stops.indexOf(now) + by] : firstInView(pane, stops);
  if (next) goTo(pane, next);
}

function toggle(folds) {
  const open = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = open;
}

// With no step marked, the first one in view that has a fold. A call with none of its own opens its result.
function toggleStep(pane) {
  const stop = current(pane) ?? firstInView(pane, all(pane, STOPS).filter((one) => ownFolds(one).length));
  if (!stop) return;
  toggle(ownFolds(stop).length ? ownFolds(stop) : all(stop, "details"));
  goTo(pane, stop);
}

// What is at the top of the pane stays there while the texts around it change their height.
function keepingPlace(pane, change) {
  const stop = current(pane) ?? firstInView(pane, all(pane, STOPS));
  const before = stop && topIn(pane, stop);
  change();
  if (stop) pane.scrollTop += topIn(pane, stop) - Math.max(before, 40 - stop.offsetHeight);
}

function followCitation(desk, link) {
  const pane = desk.querySelector(".jr-left");
  const steps = all(pane, `[data-step="${link.dataset.cite}"]`);
  if (!steps.length) return;
  desk.cited?.classList.remove("jr-current");
  (desk.cited = link).classList.add("jr-current");
  link.scrollIntoView({ block: "nearest" });
  for (const fold of steps.flatMap(ownFolds)) fold.open = true;
  goTo(pane, steps[0], true);
}

function nextCitation(desk, by) {
  const links = all(desk, ".jr-cite").filter((link) => link.checkVisibility());
  const at = links.indexOf(desk.cited);
  if (links.length) followCitation(desk, links.at(at < 0 ? Math.min(by, 0) : (at + by) % links.length));
}

function action(desk, key, shift) {
  const left = desk.querySelector(".jr-left");
  const pane = shift && key !== " " ? desk.querySelector(".jr-right") : left;
  const scroll = (by) => () => (pane.scrollTop += by);
  const page = pane.clientHeight - covered(pane) - LINE_PX;
  const actions = {
    arrowdown: scroll(LINE_PX),
    arrowup: scroll(-LINE_PX),
    pagedown: scroll(page),
    pageup: scroll(-page),
    " ": scroll(shift ? -page : page),
    end: scroll(pane.scrollHeight),
    home: scroll(-pane.scrollHeight),
    j: () => step(left, 1),
    k: () => step(left, -1),
    o: () => toggleStep(left),
    e: () => keepingPlace(left, () => toggle(all(desk, "details"))),
    g: () => nextCitation(desk, shift ? -1 : 1),
    v: () => keepingPlace(left, () => desk.classList.toggle("jr-show-raw")),
  };
  return Object.hasOwn(actions, key) ? actions[key] : null;
}

// A field that is being typed in, an open list, or a control that was reached with Tab keeps its own keys.
function keepsKey(desk, field, key) {
  if (field.closest?.("[role=dialog], [role=listbox], [data-testid=stPopoverBody]")) return true;
  if (field === desk.tabbedTo && (key === " " || field.matches("input, [role=radio]"))) return true;
  if (!field.matches?.("input:not([type=checkbox], [type=radio]), textarea, [contenteditable]")) return false;
  // A select box keeps the focus after a choice, and the box for a score takes only digits.
  if (field.closest(".st-key-choose_as")) return key.length === 1 || field.getAttribute("aria-expanded") === "true";
  return field.getAttribute("aria-expanded") !== "false" && !field.closest(".st-key-score");
}

function listen(desk, signal) {
  function onKey(event) {
    const key = event.key.toLowerCase();
    if (key === "enter" || key === "escape") desk.tabbedTo = null;
    const act = desk.querySelector(".jr-item").dataset.item && action(desk, key, event.shiftKey);
    if (!act || event.ctrlKey || event.metaKey || event.altKey || keepsKey(desk, event.composedPath()[0], key)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    desk.classList.remove(UNMOVED);
    act();
  }

  function onClick(event) {
    const { cite, key } = event.target.closest("[data-cite], [data-key]")?.dataset ?? {};
    desk.classList.remove(UNMOVED);
    if (cite) event.preventDefault(), followCitation(desk, event.target.closest("[data-cite]"));
    if (key) action(desk, key, false)();
  }

  // Review's own keys listen on the window, and so come first.
  document.addEventListener("keydown", onKey, { capture: true, signal });
  document.addEventListener("keyup", (event) => event.key === "Tab" && (desk.tabbedTo = event.target), { signal });
  desk.addEventListener("click", onClick, { signal });
  desk.addEventListener("wheel", () => desk.classList.remove(UNMOVED), { passive: true, signal });
  // No event says that the desk has been pushed down, or that the bar below it has appeared.
  const fitting = setInterval(() => fit(desk), 200);
  signal.addEventListener("abort", () => clearInterval(fitting));
  addEventListener("resize", () => fit(desk), { signal });
}

export default function ({ data, parentElement }) {
  let desk = parentElement.querySelector(".jr-desk");
  if (!desk) {
    desk = parentElement.appendChild(document.createElement("div"));
    desk.className = `jr-desk jr-view ${data.look}`;
    desk.innerHTML = FRAME;
  }
  // Review's keys show the next item ahead of the server, and go back if it does not answer.
  desk.showAhead = (panes) => ((desk.aheadOf = data.turn), show(desk, panes));
  desk.showDrawn = () => ((desk.aheadOf = null), show(desk, data.panes));
  fill(desk.firstElementChild, data.top, true);
  if (desk.aheadOf !== data.turn) desk.showDrawn();
  desk.dataset.turn = data.turn;
  desk.listening?.abort();
  const listening = (desk.listening = new AbortController());
  listen(desk, listening.signal);
  return () => listening.abort();
}
