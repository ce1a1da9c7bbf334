/* Pointers and keys on the handles, the rail and the points. */
(function (lab) {
  const SLOP = 3, DOUBLE = 450, DAY = 864e5;
  let press = null, lastTap = {};

  const knotOf = (element) => ({ card: Number(element.dataset.card), index: Number(element.dataset.index) });
  const placeOf = ({ card, index }) => lab.overlay.scene().models[card].knots[index].x;
  const pixelOf = (pointer) => pointer.clientX - document.getElementById("overlay").getBoundingClientRect().left;

  /* The x under a pixel, inside the data, with no more digits than a pixel can tell apart. */
  function valueAt(pixel) {
    const a = lab.overlay.axes(), { range: [low, high], dated } = lab.overlay.scene();
    const inView = Math.max(0, Math.min(a.width, pixel)), fine = Math.abs(a.at(inView + 1) - a.at(inView));
    let step = 10 ** Math.floor(Math.log10(fine));
    if (dated) step = [1, 1 / 24, 1 / 1440].find((unit) => unit <= 8 * fine) ?? 1 / 86400;
    const steps = Math.max(Math.floor(low / step + 1.000001), Math.min(Math.ceil(high / step - 1.000001), Math.round(a.at(inView) / step)));
    return Number((steps * step).toPrecision(15));
  }

  document.addEventListener("pointerdown", (down) => {
    const element = down.target.closest(".handle, .peg");
    if (!element || down.button || press) return;
    const knot = knotOf(element);
    element.setPointerCapture(down.pointerId);
    press = { knot, id: down.pointerId, from: down.clientX, grip: pixelOf(down) - lab.overlay.axes().x(placeOf(knot)) };
  });

  document.addEventListener("pointermove", (move) => {
    if (press?.id !== move.pointerId || !(press.moved ||= Math.abs(move.clientX - press.from) >= SLOP)) return;
    lab.gesture.move({ action: "move_knot", ...press.knot, value: valueAt(pixelOf(move) - press.grip) });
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
      lab.send({ action: "add_knot", card: rail.card, value: valueAt(pixelOf(click)) });
    }
  });

  const NUDGES = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -1e4, End: 1e4 };
  let nudged = null;

  document.addEventListener("keydown", (down) => {
    if (down.key === "Escape" && lab.gesture.active()) return (press = nudged = null), lab.gesture.cancel();
    if (!down.target.matches(".handle") || press) return;
    const knot = knotOf(down.target);
    if (["Delete", "Backspace"].includes(down.key)) lab.send({ action: "remove_knot", ...knot });
    else if (down.key === "Enter") lab.send({ action: "settle_knot", ...knot });
    else if (down.key in NUDGES) {
      const a = lab.overlay.axes(), steps = NUDGES[down.key] * (down.shiftKey ? 10 : 1);
      const from = Number(down.target.getAttribute("aria-valuenow"));
      nudged = { action: "move_knot", ...knot, value: valueAt(a.x(from) + (steps * a.width) / 200), direction: Math.sign(steps) };
      lab.gesture.move(nudged);
    } else return;
    down.preventDefault();
  });

  for (const type of ["keyup", "focusout"]) {
    document.addEventListener(type, () => nudged && ((nudged = null), lab.gesture.end()));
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
    plot.on("plotly_relayouting", lab.overlay.draw);
    plot.on("plotly_afterplot", () => {
      const a = lab.overlay.axes(), before = String(lab.screen.window);
      if (!a) return;
      lab.screen.window = JSON.stringify(plot.layout.meta?.home) === JSON.stringify(plot.layout.xaxis.range) ? null : [a.at(0), a.at(a.width)];
      if (String(lab.screen.window) !== before) lab.ask("scene");
      lab.overlay.draw();
    });
    lab.overlay.draw();
  }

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
