// Routes Review's keys to its buttons, one press per item on screen.
//
// Left to Streamlit, a press made while the next item is on its way is dropped without a word. Here it is
// refused and counted on screen. The state lives on `window` because this function runs anew on each redraw.

const PATIENCE_MS = 5000;
// These act in the browser alone.
const POPOVERS = { "?": ".st-key-key_list button", l: ".st-key-rubric button" };
const FIELDS = { n: ".st-key-note input", "/": ".st-key-search input" };

function isTyping(field, key) {
  // Someone who has tabbed to a link or a button means Enter for it.
  if (key === "enter" && field.matches?.(":is(a, button, summary):focus-visible")) {
    return !field.matches(Object.values(POPOVERS).join());
  }
  if (!field.matches?.("input:not([type=checkbox], [type=radio]), textarea, [contenteditable]")) return false;
  // A select box keeps the focus after a choice; once its list has closed, the keys are Review's again.
  if (field.hasAttribute("aria-expanded")) return field.getAttribute("aria-expanded") === "true";
  if (field.closest(".st-key-score")) return key !== "n" && (field.value !== "" || /^[\d.,+-]$/.test(key));
  return !(key === "escape" && field.closest(".st-key-reference"));
}

const focusField = () => document.querySelector(".st-key-score input, .st-key-reference textarea")?.focus();

// A new item starts at its top, however far the last one was scrolled.
function settle() {
  const desk = document.querySelector(".jr-desk");
  if (desk?.getBoundingClientRect().top < 0) desk.scrollIntoView();
  focusField();
}

function drawHints(hints) {
  const sheet = (window.juryroomHints ??= document.head.appendChild(document.createElement("style")));
  sheet.textContent = Object.entries(hints)
    .map(([widget, sign]) => `.st-key-${widget} button::after { content: "${sign}"; }`)
    .join("\n");
}

export default function ({ data, parentElement }) {
  const state = (window.juryroomKeys ??= { sentOn: null, sentAt: 0, refused: 0, advice: "", timer: 0 });
  const notice = parentElement.querySelector(".notice");

  function showRefused() {
    const presses = state.refused === 1 ? "1 key press" : `${state.refused} key presses`;
    notice.textContent = state.refused ? `${presses} did not count. ${state.advice}` : "";
  }

  function refuse(advice) {
    Object.assign(state, { refused: state.refused + 1, advice });
    clearTimeout(state.timer);
    state.timer = setTimeout(() => ((state.refused = 0), state.redraw()), 8000);
    showRefused();
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const field = event.composedPath()[0];
    const key = event.key.toLowerCase().replace("arrow", "");
    if (isTyping(field, key)) {
      // Hand the keyboard back once a note, a search or a name is typed.
      const leaving = (key === "enter" || key === "escape") && field.matches("input[type=text], input[type=search]");
      if (leaving && !field.hasAttribute("aria-expanded")) setTimeout(() => (field.blur(), focusField()));
      return;
    }
    if (key === "escape" && document.querySelector("[data-testid=stPopoverBody]")) return;
    if (![POPOVERS, FIELDS, data.buttons, data.idle].some((keys) => Object.hasOwn(keys, key))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.repeat) return;
    if (Object.hasOwn(POPOVERS, key)) return document.querySelector(POPOVERS[key])?.click();
    if (Object.hasOwn(FIELDS, key) && !Object.hasOwn(data.idle, key)) return document.querySelector(FIELDS[key])?.focus();
    if (!Object.hasOwn(data.buttons, key)) return refuse(data.idle[key]);

    const button = document.querySelector(`.st-key-${data.buttons[key]} button`);
    const onScreen = document.querySelector(`.jr-desk[data-turn="${data.turn}"]`);
    const waiting = state.sentOn === data.turn && performance.now() - state.sentAt < PATIENCE_MS;
    if (waiting || !button || !onScreen) {
      refuse("The next item was not on screen yet.");
    } else if (!button.disabled) {
      Object.assign(state, { sentOn: data.turn, sentAt: performance.now() });
      button.click();
    }
  }

  window.removeEventListener("keydown", state.listener, true);
  window.addEventListener("keydown", onKey, true);
  Object.assign(state, { listener: onKey, redraw: showRefused });
  if (notice.dataset.turn !== data.turn) setTimeout(settle, 50);
  notice.dataset.turn = data.turn;
  drawHints(data.hints);
  showRefused();
  return () => window.removeEventListener("keydown", onKey, true);
}
