// Routes Review's keys to its buttons, one press per item on screen.
//
// Left to Streamlit, a press made while the next item is on its way is dropped without a word. Here it is
// refused and counted on screen. The state lives on `window` because this function runs anew on each redraw.

const PATIENCE_MS = 5000;

function isTyping(field, key) {
  if (!field.matches?.("input, textarea, [contenteditable]")) return false;
  // A select box keeps the focus after a choice; once its list has closed, the keys are Review's again.
  if (field.hasAttribute("aria-expanded")) return field.getAttribute("aria-expanded") === "true";
  if (field.closest(".st-key-score")) return key !== "n" && (field.value !== "" || !["u", "left", "right"].includes(key));
  return true;
}

const focusScore = () => document.querySelector(".st-key-score input")?.focus();

export default function ({ data, parentElement }) {
  const state = (window.juryroomKeys ??= { sentOn: null, sentAt: 0, refused: 0, timer: 0 });
  const notice = parentElement.querySelector(".notice");

  function showRefused() {
    const presses = state.refused === 1 ? "1 key press" : `${state.refused} key presses`;
    notice.textContent = state.refused ? `${presses} came before the next item was on screen, and did not count.` : "";
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const field = event.composedPath()[0];
    const key = event.key.toLowerCase().replace("arrow", "");
    if (isTyping(field, key)) {
      // Hand the keyboard back once a note is typed.
      const leaving = event.key === "Enter" || event.key === "Escape";
      if (leaving && field.closest(".st-key-note")) setTimeout(() => (field.blur(), focusScore()));
      return;
    }
    if (key !== "n" && !Object.hasOwn(data.buttons, key)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.repeat) return;
    if (key === "n") return document.querySelector(".st-key-note input")?.focus();

    const button = document.querySelector(`.st-key-${data.buttons[key]} button`);
    const waiting = state.sentOn === data.turn && performance.now() - state.sentAt < PATIENCE_MS;
    if (waiting || !button) {
      state.refused += 1;
      clearTimeout(state.timer);
      state.timer = setTimeout(() => ((state.refused = 0), state.redraw()), 8000);
      showRefused();
    } else if (!button.disabled) {
      Object.assign(state, { sentOn: data.turn, sentAt: performance.now() });
      button.click();
    }
  }

  window.removeEventListener("keydown", state.listener, true);
  window.addEventListener("keydown", onKey, true);
  Object.assign(state, { listener: onKey, redraw: showRefused });
  if (notice.dataset.turn !== data.turn) setTimeout(focusScore, 50);
  notice.dataset.turn = data.turn;
  showRefused();
  return () => window.removeEventListener("keydown", onKey, true);
}
