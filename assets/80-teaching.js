/* A presenter's clicker sends Page Down and Page Up, or the arrows. They move a lesson on, even from a knot's handle. */
(function (lab) {
  const PAGES = { PageDown: "step-next", PageUp: "step-back" }, ARROWS = { ArrowRight: "step-next", ArrowLeft: "step-back" };
  const USES_ARROWS = "input, textarea, .control, .scroller, [role=slider], [role=tab], [role=listbox], [role=dialog]";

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
})(window.knotlab);
