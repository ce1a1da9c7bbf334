/* Lessons and homework: the clicker, and boxes to write in. */
(function (lab) {
  /* A clicker sends Page Down and Page Up, or the arrows. They move a lesson on, even from a knot's handle. */
  const PAGES = { PageDown: "step-next", PageUp: "step-back" }, ARROWS = { ArrowRight: "step-next", ArrowLeft: "step-back" };
  const USES_ARROWS = "input, textarea, .control, .scroller, .datum, .grip, [role=slider], [role=tab], [role=listbox], [role=dialog]";

  async function step(id) {
    await lab.settled();
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))); // until the buttons are redrawn
    const button = document.getElementById(id);
    if (button && !button.disabled) await lab.send(JSON.parse(button.dataset.event));
  }

  let steps = Promise.resolve();
  document.addEventListener("keydown", (press) => {
    const id = PAGES[press.key] ?? (press.target.closest(USES_ARROWS) ? null : ARROWS[press.key]);
    if (!id || !document.getElementById(id) || press.target.closest("textarea, [role=dialog]")) return;
    if (press.altKey || press.ctrlKey || press.metaKey || press.shiftKey || lab.gesture.active()) return;
    press.preventDefault();
    press.stopPropagation();
    if (!press.repeat) steps = steps.then(() => step(id));
  }, true);

  /* What has been typed and not yet sent, for one box at a time. It outlives a redraw, and a reload of the same address. */
  const DRAFT = "knotlab-draft";
  let draft = null, recovered = null;
  try {
    recovered = JSON.parse(sessionStorage.getItem(DRAFT));
    sessionStorage.removeItem(DRAFT);
    addEventListener("pagehide", () => draft && sessionStorage.setItem(DRAFT, JSON.stringify({ ...draft, hash: location.hash })));
  } catch {} // a frame in another site may have no storage
  if (recovered?.hash !== location.hash) recovered = null;

  lab.WritingBox = function ({ label, text, event, lines, hint }) {
    const box = React.useRef(), key = JSON.stringify(event);
    React.useLayoutEffect(() => {
      if (recovered?.key === key) ([draft, recovered] = [recovered, null]), box.current.focus();
      box.current.value = draft?.key === key ? draft.value : text;
      box.current.ariaInvalid = null;
    }, [key, text]);
    async function send({ target }) {
      if (draft?.key !== key || draft.sent) return;
      const sent = Object.assign(draft, { sent: true });
      target.ariaInvalid = (await lab.send({ ...event, value: sent.value })).error ? "true" : null;
      if (draft === sent) draft = null;
    }
    const input = React.createElement(lines > 1 ? "textarea" : "input", {
      ref: box, placeholder: hint, "aria-label": label, autoComplete: "off",
      ...(lines > 1 ? { rows: lines } : { type: "text", onKeyDown: (press) => press.key === "Enter" && send(press) }),
      onInput: ({ target }) => ((draft = { key, value: target.value }), (target.typing = true)),
      onBlur: send,
    });
    return React.createElement("label", { className: lines > 1 ? "writing long" : "writing" }, React.createElement("span", null, label), input);
  };
})(window.knotlab);
