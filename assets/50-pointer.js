/* Pointers and keys on the handles, the rail and the points. */
(function (lab) {
  const SLOP = 3, DOUBLE = 450, DAY = 864e5, { NUDGES, rounded } = lab.positions;
  let press = null, lastTap = {};
  let nudged = null, keyMoves = []; // the replies to a run of key presses, which Esc takes back

  const knotOf = (element) => ({ card: Number(element.dataset.card), index: Number(element.dataset.index) });
  const placeOf = ({ card, index }) =>
    Number(document.querySelector(`[data-knot="${card}.${index}"]`)?.ariaValueNow ?? lab.overlay.addressed({ card, index }).knot);
  const pixelOf = (pointer) => pointer.clientX - document.getElementById("overlay").getBoundingClientRect().left;

  /* The x under a pixel, inside the data. */
  function valueAt(pixel, pixels = 1) {
    const a = lab.overlay.axes(), { range: inside, dated } = lab.overlay.scene();
    return rounded(a.at, Math.max(0, Math.min(a.width, pixel)), { pixels, dated, inside });
  }
  const stops = () => lab.positions.stops(lab.overlay.axes().width, valueAt);

  document.addEventListener("pointerover", ({ target }) => {
    const knot = target.matches?.(".handle, .peg") && knotOf(target);
    if (knot && !press) lab.gesture.prepare({ action: "move_knot", ...knot, value: placeOf(knot) }, stops());
  });

  document.addEventListener("pointerdown", (down) => {
    keyMoves = [];
    const element = down.target.closest(".handle, .peg");
    if (!element || down.button || press) return;
    const knot = knotOf(element);
    element.setPointerCapture(down.pointerId);
    press = { knot, stops: stops(), id: down.pointerId, from: down.clientX, grip: down.clientX - lab.overlay.axes().x(placeOf(knot)) };
  });

  document.addEventListener("pointermove", (move) => {
    if (press?.id !== move.pointerId || !(press.moved ||= Math.abs(move.clientX - press.from) >= SLOP)) return;
    lab.gesture.move({ action: "move_knot", ...press.knot, value: valueAt(move.clientX - press.grip) }, press.stops);
  });

  for (const type of ["pointerup", "pointercancel"]) {
    document.addEventListener(type, (up) => {
      if (press?.id !== up.pointerId) return;
      const { knot, moved } = press, key = JSON.stringify(knot);
      press = null;
      if (moved || type === "pointercancel") return lab.gesture.end();
      const twice = lastTap.key === key && up.timeStamp - lastTap.at < DOUBLE;
      lastTap = twice ? {} : { key, at: up.timeStamp };
      lab.send({ action: twice ? "remove_knot" : "hold_knot", ...knot });
    });
  }

  document.addEventListener("click", (click) => {
    const { rail } = lab.overlay.scene();
    if (click.target.id === "rail" && click.detail < 2 && rail) {
      lab.send({ action: "add_knot", card: rail, value: valueAt(pixelOf(click)) });
    }
  });

  async function takeBack() {
    const moves = keyMoves;
    [press, nudged, keyMoves] = [null, null, []];
    if (lab.gesture.active()) lab.gesture.cancel();
    for (const reply of await Promise.all(moves)) if (reply?.undoable) lab.commands.undo();
  }

  /* A knot's slider answers to the same keys as its handle. */
  document.addEventListener("keydown", (down) => {
    if (down.key === "Escape") return takeBack();
    if (!(down.key in NUDGES) && down.key !== "Shift") keyMoves = [];
    const element = down.target.closest(".handle, .slider[data-index]");
    if (!element || press) return;
    const knot = knotOf(element);
    if (["Delete", "Backspace"].includes(down.key)) lab.send({ action: "remove_knot", ...knot });
    else if (down.key === "Enter") lab.send({ action: "settle_knot", ...knot });
    else if (down.key in NUDGES) {
      const a = lab.overlay.axes(), steps = NUDGES[down.key] * (down.shiftKey ? 10 : 1);
      const value = valueAt(a.x(placeOf(knot)) + (steps * a.width) / 200);
      lab.gesture.move((nudged = { action: "move_knot", ...knot, value, direction: Math.sign(steps) }));
    } else return;
    down.preventDefault();
  });

  for (const type of ["keyup", "focusout"]) {
    document.addEventListener(type, () => nudged && ((nudged = null), keyMoves.push(lab.gesture.end())));
  }

  /* A click on a point only selects it. */
  function pickable(plot, main) {
    plot.on("plotly_click", ({ points: [point] }) => {
      if (typeof point.customdata === "number") lab.send({ action: "pick", value: [point.customdata], toggle: true });
      else if (point.customdata?.action) lab.send(point.customdata);
    });
    plot.on("plotly_selected", (chosen) => {
      const { x, y } = chosen?.lassoPoints ?? {};
      if (!x) return;
      const days = (value) => (plot._fullLayout.xaxis.type === "date" ? plot._fullLayout.xaxis.d2c(value) / DAY : value);
      const rows = chosen.points.map((point) => point.customdata).filter((row) => typeof row === "number");
      lab.send(main ? { action: "lasso", value: x.map((each, j) => [days(each), y[j]]) } : { action: "pick", value: rows });
      Plotly.update(plot, { selectedpoints: null }, { selections: [] });
    });
  }

  function follow(plot) {
    plot.on("plotly_hover", ({ points: [point] }) => lab.sketch.hover(point.customdata));
    plot.on("plotly_unhover", () => lab.sketch.hover(null));
    plot.on("plotly_doubleclick", lab.commands.home); // Plotly's own reset may go back to an earlier table's ranges
    plot.on("plotly_relayouting", lab.overlay.draw);
    plot.on("plotly_afterplot", () => {
      const a = lab.overlay.axes(), seen = () => String([lab.screen.window, lab.screen.heights]), before = seen();
      if (!a) return;
      const { xaxis, yaxis, meta } = plot.layout, zoomed = meta && String(meta.home) !== String([xaxis.range, yaxis.range]);
      lab.screen.window = zoomed ? [a.at(0), a.at(a.width)] : null;
      lab.screen.heights = zoomed ? [a.heightAt(a.height), a.heightAt(0)] : null;
      if (seen() !== before) lab.ask();
      lab.overlay.draw();
    });
    lab.overlay.draw();
  }

  /* Dragging on the plot does nothing until a tool is chosen, so a missed handle never zooms. */
  const mainPlot = () => document.querySelector("#scatter .js-plotly-plot");
  lab.commands.tool = ({ name }) => ((lab.screen.tool = lab.screen.tool === name ? null : name), lab.ask());
  lab.commands.home = function () {
    const [x, y] = mainPlot().layout.meta?.home ?? [];
    if (x) Plotly.relayout(mainPlot(), { "xaxis.range": [...x], "yaxis.range": [...y] });
  };

  /* Dash makes its plots when it likes, so each is wired up as it appears. */
  const wired = new WeakSet(), plots = document.getElementsByClassName("js-plotly-plot");
  new MutationObserver(() => {
    for (const plot of plots) {
      if (wired.has(plot) || !plot.on) continue;
      wired.add(plot);
      const main = Boolean(plot.closest("#scatter"));
      pickable(plot, main);
      if (main) follow(plot);
    }
  }).observe(document.body, { childList: true, subtree: true });
})(window.knotlab);
