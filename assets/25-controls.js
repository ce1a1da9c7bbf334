/* From Dash's controls and buttons to the queue. Each control's wrapper carries the event that it sends. */
(function (lab) {
  const LATEST = 600; // ms within which Dash reports a changed control
  const eventOf = (control) => JSON.parse(control.dataset.send);
  const spoil = (control) => lab.spoil(control.closest(".panel")?.id); // so that a refused value is put back
  const VALUES = { menu: JSON.parse, text: (text) => text ?? "" };
  let arrived = () => {};

  lab.changed = function (id, value) {
    const control = document.getElementById(JSON.stringify(id))?.closest(".control");
    if (control) spoil(control), lab.send({ ...eventOf(control), value: VALUES[control.dataset.kind](value) }, control);
    arrived();
  };

  /* Dash reports a change a moment after it happens. Clicks wait for that, so that edits keep their order. */
  function expectChange() {
    lab.expected ??= new Promise((done) => {
      const timer = setTimeout(() => arrived(), LATEST);
      arrived = () => (clearTimeout(timer), (lab.expected = null), lab.reflect(), done());
    });
    lab.reflect();
  }

  /* The second click of a double click may land on a new button in the old one's place. */
  let lastClicked = null;
  document.addEventListener("click", async (click) => {
    if (click.target.closest(".dash-dropdown-option")) expectChange();
    const source = click.target.closest("[data-event]"), event = source?.dataset.event;
    if (click.detail > 1 && event !== lastClicked) return;
    lastClicked = event;
    if (!source) return;
    if (lab.expected) await lab.expected;
    lab.send(JSON.parse(event), source);
  });

  /* Show a value in a control that follows a gesture. Dash's own copy of it catches up at the release. */
  lab.echo = function (key, value) {
    const control = document.querySelector(`.control[data-live="${key}"]`);
    if (!control) return;
    control.querySelector("input").value = control.dataset.scale === "log" ? Math.log(value) : value;
    spoil(control);
  };

  /* The event of a slider at a place on its track, and the stops along that track. */
  function slid(control, track) {
    const { scale, index } = control.dataset, { knot, ...event } = eventOf(control), [low, high, step] = [track.min, track.max, track.step].map(Number);
    const valueOf = (place) => (scale === "log" ? Number(Math.exp(place).toPrecision(index ? 5 : 3)) : Number(place.toPrecision(15)));
    function onTrack(far, gap) {
      if (step) return Math.min(high, low + step * Math.round(far / step));
      if (scale === "log") return low + far;
      return lab.positions.rounded((distance) => low + distance, far, { pixels: gap, inside: [low, high] });
    }
    const stops = lab.gesture.active() ? null : lab.positions.stops(high - low, (far, gap) => valueOf(onTrack(far, gap)));
    return [{ ...event, value: valueOf(Number(track.value)), ...(index && { index: Number(index) }) }, stops];
  }

  document.addEventListener("pointerover", ({ target }) => {
    const control = target.type === "range" && target.closest(".control");
    if (control) lab.gesture.prepare(...slid(control, target));
  });

  document.addEventListener("input", ({ target }) => {
    const control = target.closest(".control"), { kind, echo } = control?.dataset ?? {};
    if (kind === "text") target.typing = true; // until it is sent, Ctrl+Z is the box's own
    if (kind !== "slider") return;
    const [event, stops] = slid(control, target);
    spoil(control);
    lab.gesture.move(event, stops);
    if (echo) lab.echo(echo, event.value);
  });

  document.addEventListener("change", ({ target }) => {
    const kind = target.closest(".control")?.dataset.kind;
    target.typing = false;
    if (kind === "slider") lab.gesture.end();
    else if (kind === "text" && document.activeElement !== target) expectChange();
  }, true);
  document.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.typing && expectChange(), true);
  document.addEventListener("pointerup", ({ target }) => target.type === "range" && setTimeout(lab.gesture.end));

  /* Dash's menus and sliders take no ARIA attributes, and a menu's tab stop is hidden from screen readers. */
  function name(control) {
    const { kind, name, text } = control.dataset, element = control.querySelector(".dash-dropdown, input[type=range]");
    if (kind === "slider" && text) element?.setAttribute("aria-valuetext", text);
    if (kind !== "menu" || !element || element.ariaLabel === name) return;
    Object.assign(element, { ariaLabel: name, tabIndex: 0, role: "combobox" });
    element.removeAttribute("aria-labelledby");
  }
  const controls = document.getElementsByClassName("control");
  const nameAll = () => lab.gesture?.active() || [...controls].forEach(name);
  new MutationObserver(nameAll).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-text"] });
})(window.knotlab);
