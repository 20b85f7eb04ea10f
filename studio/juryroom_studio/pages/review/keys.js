// Routes Review's keys to its buttons, one press per item on screen.
//
// A key that leads to the next item shows it at once, from the copy sent ahead, while the server stores the verdict.
// One press made in that time is held, and counts only if the server then draws that same item. Left to Streamlit,
// any other early press would be dropped without a word. Here it is refused and counted on screen.
//
// From N until Enter, Escape, Tab or a click, every key is text. What is typed before the note's box is on screen waits
// for it. So no letter of a note can give a verdict.
//
// The state lives on `window` because this function runs anew on each redraw.

// Nobody has read an item this soon after it appeared.
const GLANCE_MS = 150;
// Nor noticed this soon that another has taken its place.
const SURPRISE_MS = 700;
const PATIENCE_MS = 5000;
const TOO_SOON = "The next item was not on screen yet.";
const SWAPPED = "The item on screen had just changed.";
const NO_NOTE = "No note can be written here, so that typing was not kept. Esc gives the keys back.";
const ENDS_NOTE = ["enter", "escape", "tab"];
const DIGIT = /^[\d.,+-]$/;
// These act in the browser alone, on controls outside the item.
const OUTSIDE = {
  "?": ".st-key-key_list button",
  l: ".st-key-rubric button",
  "/": ".st-key-search input",
  w: ".st-key-choose_as input",
};

function isTyping(field, key) {
  if (!field.matches?.("input:not([type=checkbox], [type=radio]), textarea, [contenteditable]")) return false;
  // A select box keeps the focus after a choice; once its list has closed, the keys are Review's again.
  if (field.hasAttribute("aria-expanded")) return field.getAttribute("aria-expanded") === "true";
  if (field.closest(".st-key-score")) return key !== "n" && (field.value !== "" || DIGIT.test(key));
  return !(key === "escape" && field.closest(".st-key-reference"));
}

// Streamlit fetches the script for a kind of element on its first use, so a part can be drawn any time after the rest.
function once(holds, then, signal) {
  if (holds()) return then();
  const watch = new MutationObserver(() => holds() && (watch.disconnect(), then()));
  watch.observe(document.body, { childList: true, subtree: true, attributeFilter: ["class", "data-turn"] });
  signal.addEventListener("abort", () => watch.disconnect());
}

function drawHints(hints) {
  const sheet = (window.juryroomHints ??= document.head.appendChild(document.createElement("style")));
  sheet.textContent = Object.entries(hints)
    .map(([widget, sign]) => `.st-key-${widget} button::after { content: "${sign}"; }`)
    .join("\n");
}

export default function ({ data, parentElement }) {
  const state = (window.juryroomKeys ??= { sent: null, held: null, swappedAt: -Infinity, refused: 0, advice: "", timer: 0 });
  const notice = parentElement.querySelector(".notice");
  const itemOnScreen = () => document.querySelector(`.jr-desk[data-turn="${data.turn}"] > .jr-item`);
  const buttonFor = (key) => document.querySelector(`.st-key-${data.buttons[key]} button`);
  const box = () => data.box && document.querySelector(`.st-key-${data.box} :is(input, textarea)`);
  const noteBox = () => document.querySelector(`.st-key-${data.note} input`);
  const drawn = () => itemOnScreen() && Object.keys(data.buttons).every(buttonFor) && (!data.box || box());
  const sinceSent = () => (state.sent?.turn === data.turn ? performance.now() - state.sent.at : Infinity);

  function showRefused() {
    const presses = state.refused === 1 ? "1 key press" : `${state.refused} key presses`;
    notice.textContent = [state.refused && `${presses} did not count.`, state.advice].filter(Boolean).join(" ");
  }

  function say(advice, refused = 1) {
    Object.assign(state, { refused: state.refused + refused, advice });
    clearTimeout(state.timer);
    state.timer = setTimeout(() => (Object.assign(state, { refused: 0, advice: "" }), state.redraw()), 8000);
    state.redraw();
  }

  function showAhead(item, sent) {
    const desk = item.parentElement;
    sent.ahead = data.ahead.panes.item;
    desk.showAhead(data.ahead.panes);
    // Without an answer, the item that the server last drew comes back.
    setTimeout(() => {
      if (state.sent !== sent || !itemOnScreen()) return;
      desk.showDrawn();
      say("The studio has not yet confirmed your last key.", state.held ? 1 : 0);
      state.held = sent.ahead = null;
      state.swappedAt = performance.now();
    }, PATIENCE_MS);
  }

  function press(key) {
    const item = itemOnScreen();
    const since = sinceSent();
    if (state.held || !item) return say(TOO_SOON);
    if (performance.now() - state.swappedAt < SURPRISE_MS) return say(SWAPPED);
    if (item.dataset.item === state.sent?.ahead && since !== Infinity) {
      return since < GLANCE_MS ? say(TOO_SOON) : (state.held = { ...state.sent, key });
    }
    if (since < PATIENCE_MS) return say(TOO_SOON);
    if (Object.hasOwn(data.idle, key)) return say(data.idle[key]);
    const button = Object.hasOwn(data.buttons, key) && buttonFor(key);
    if (!button) return say(TOO_SOON);
    if (button.disabled) return;
    state.sent = { turn: data.turn, at: performance.now(), ahead: null };
    button.click();
    if (data.ahead?.keys.includes(key)) showAhead(item, state.sent);
  }

  // Streamlit may draw the item and the buttons a few frames after this listener.
  function release(held, frames) {
    if (state.held !== held || listening.signal.aborted) return;
    if (!drawn() && frames) return requestAnimationFrame(() => release(held, frames - 1));
    state.held = null;
    if (itemOnScreen()?.dataset.item === held.ahead && performance.now() - held.at < PATIENCE_MS) press(held.key);
    else say(SWAPPED);
  }

  // A key, a click or a typed score is on its way to the server, which will answer with another turn.
  function awaitsAnswer() {
    const submitted = state.submitted?.turn === data.turn && performance.now() - state.submitted.at < PATIENCE_MS;
    return state.held || submitted || sinceSent() < PATIENCE_MS;
  }

  function markSubmitted() {
    state.submitted = { turn: data.turn, at: performance.now() };
  }

  function leave(field) {
    setTimeout(() => (field.blur(), box()?.focus()));
  }

  // What names the marked step after a note's text so far, unless the note already speaks of that step last.
  function citation(before) {
    const step = data.cites && itemOnScreen().querySelector(".jr-left .jr-current")?.dataset.step;
    if (!step || [...before.matchAll(/Step (\d+):/g)].at(-1)?.[1] === step) return "";
    return `${before && " "}Step ${step}: `;
  }

  // Puts what waits in `state.note` into the box, as soon as that is the box of the item on screen.
  function deliverNote() {
    const note = state.note;
    if (!note?.waiting || listening.signal.aborted) return;
    // A new box gets its text a moment after it appears. Typing before that would replace the stored note.
    const field = noteBox();
    const ready = !data.note || (field && (field.value !== "" || !data.has_note));
    if (awaitsAnswer() || !drawn() || !ready) return setTimeout(deliverNote, 20);
    state.note = note.ended ? null : { text: "" };
    if (!data.note) return say(NO_NOTE, 0);
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
    // React notices this as it does typing, which it would not if the value were set.
    const typed = (note.begun ? citation(field.value) : "") + note.text;
    if (typed) document.execCommand("insertText", false, typed);
    if (note.ended) leave(field);
  }

  function typeAhead(event, key) {
    event.preventDefault();
    event.stopImmediatePropagation();
    const note = state.note;
    if (note.ended) return say(TOO_SOON);
    if (ENDS_NOTE.includes(key)) {
      if (!note.waiting) return (state.note = null), say("", 0);
      note.ended = true;
    } else if (key === "backspace") note.text = [...note.text].slice(0, -1).join("");
    else if ([...event.key].length === 1) note.text += event.key;
    if (note.waiting) return;
    note.waiting = true;
    deliverNote();
  }

  // Below an item shown ahead, the buttons are still those of the one before.
  function onClick(event) {
    if (!event.isTrusted) return;
    const name = document.querySelector(OUTSIDE.w);
    if (event.target.closest?.("[role=option]") && name === document.activeElement) leave(name);
    if (event.target.closest?.(`[class*="st-key-${data.turn}_"] button, .st-key-score button[kind*=FormSubmit]`)) {
      markSubmitted();
    }
    if (!state.sent?.ahead || sinceSent() === Infinity) return;
    if (!event.target.closest?.(".st-key-bar")) return;
    event.stopImmediatePropagation();
    say("That click came before the buttons were ready, and did not count.", 0);
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const field = event.composedPath()[0];
    const key = event.key.toLowerCase().replace("arrow", "");
    const inNote = field.closest?.(".st-key-note");
    if (state.note && (state.note.waiting || !inNote)) return typeAhead(event, key);
    // A redraw may take the box away in the middle of a word.
    if (inNote) state.note = ENDS_NOTE.includes(key) ? null : { text: "" };
    // Someone who has tabbed to a link or a button means Enter for it.
    const tabbed = state.lastKey === "tab" && field !== document.body;
    state.lastKey = key;
    if (key === "enter" && tabbed && !field.matches("input")) return;
    // The box for a name opens only with its first letter, which must not give a verdict.
    if (field.closest?.(".st-key-choose_as")) return (key === "enter" || key === "escape") && leave(field);
    if (isTyping(field, key)) {
      // Hand the keyboard back once a note or a search is typed.
      const leaving = (key === "enter" || key === "escape") && field.closest(".st-key-note, .st-key-search");
      if (leaving) leave(field);
      if (key === "enter" && field.closest(".st-key-score")) markSubmitted();
      return;
    }
    if (data.box && DIGIT.test(key)) {
      if (drawn()) return box().focus();
      return event.preventDefault(), say(TOO_SOON);
    }
    if (key === "escape" && document.querySelector("[data-testid=stPopoverBody]")) return;
    if (key !== "n" && ![OUTSIDE, data.buttons, data.idle].some((keys) => Object.hasOwn(keys, key))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.repeat) return;
    if (key === "n") return (state.note = { text: "", waiting: true, begun: true }), deliverNote();
    if (!Object.hasOwn(OUTSIDE, key)) return press(key);
    const control = document.querySelector(OUTSIDE[key]);
    if (control?.matches("input")) control.focus(), control.select();
    else control?.click();
  }

  state.listening?.abort();
  const listening = new AbortController();
  window.addEventListener("keydown", onKey, { capture: true, signal: listening.signal });
  window.addEventListener("click", onClick, { capture: true, signal: listening.signal });
  window.addEventListener("pointerdown", () => (state.note = null), { capture: true, signal: listening.signal });
  Object.assign(state, { listening, redraw: showRefused });
  if (notice.dataset.heard !== data.turn) {
    const expected = state.sent?.turn === notice.dataset.heard && state.sent?.ahead;
    if (expected && expected !== data.item) state.swappedAt = performance.now();
  }
  notice.dataset.heard = data.turn;
  // `data-turn` names the last turn that was whole on screen, and so ready for its keys.
  const begin = () => (state.note || box()?.focus(), (notice.dataset.turn = data.turn));
  if (notice.dataset.turn !== data.turn) once(drawn, begin, listening.signal);
  drawHints(data.hints);
  showRefused();
  if (state.held && state.held.turn !== data.turn) release(state.held, 30);
  deliverNote();
  return () => listening.abort();
}
