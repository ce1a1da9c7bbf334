/* The handles, squares and read-outs of components/plot/sketch.py, and the pointer and keys on them. */
(function (lab) {
  const SLOP = 3, DOUBLE = 450, NUDGE = 4; // pixels, ms and pixels
  const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  let sketch = null, press = null, lastTap = {}, hovered = null, nudged = false;

  const isRow = (element) => element.classList.contains("datum");
  const itemOf = (element) => (isRow(element) ? sketch.points : sketch.handles)?.find(({ number }) => number === Number(element.dataset.key));

  const valueAt = (at, pixel, extent) => lab.positions.rounded(at, Math.max(1, Math.min(extent - 1, pixel)));
  const placeAt = (left, top, a = lab.overlay.axes()) => [valueAt(a.at, left, a.width), valueAt(a.heightAt, top, a.height)];

  function move(element, right, down, from = itemOf(element)) {
    const a = lab.overlay.axes(), item = itemOf(element), [x, y] = placeAt(a.x(from.x) + right, a.y(from.y) + down);
    if (isRow(element)) Object.assign(item, right && { x }, down && { y }), lab.gesture.move({ action: "move_point", row: item.number, value: `${item.x} ${item.y}` });
    else (item.y = y), lab.gesture.move({ action: "move_line", handle: item.number, value: y });
    lab.overlay.draw();
  }

  /* A square stands on each miss, and reaches towards the middle of the plot. */
  function squares(curve, a) {
    let d = "";
    for (let j = 0; j < curve.x.length; j += 3) {
      const [x, from, to] = [a.x(curve.x[j]), a.y(curve.y[j]), a.y(curve.y[j + 1])], far = x + Math.abs(to - from) * (x < a.width / 2 ? 1 : -1);
      d += `M${x} ${Math.min(from, to)}H${far}V${Math.max(from, to)}H${x}Z`;
    }
    return d;
  }

  lab.sketch = {
    hover: (row) => row !== hovered && ((hovered = row), lab.overlay.draw()),
    /* `given` is the scene's, whose handles keep their moved places until the next scene. */
    draw(area, given, live, a, { join, set, layer, shapes }) {
      sketch = given ?? { curves: [], handles: [] };
      const now = live ?? sketch, misses = now.squares && now.curves.find(({ key }) => key === "misses");
      shapes(layer(area, "squares", "svg"), misses ? [{ key: "squares", style: `--colour:${misses.colour}`, d: squares(misses, a) }] : []);
      layer(area, "paper", "div").hidden = !sketch.editing || Boolean(lab.screen.tool);
      for (const [kind, items] of [["datum", sketch.editing ? sketch.points : []], ["grip", sketch.handles]]) {
        const make = () => Object.assign(document.createElement("div"), { className: kind, tabIndex: 0, role: "button" });
        const inView = ({ x, y }) => kind === "grip" || (a.x(x) >= 0 && a.x(x) <= a.width && a.y(y) >= 0 && a.y(y) <= a.height);
        join(layer(area, `${kind}s`, "div"), items.filter(inView).map((item) => ({ ...item, key: String(item.number) })), make, (element, { x, y, label }) =>
          set(element, { "aria-label": label, style: `transform:translate(${a.x(x)}px,${Math.max(0, Math.min(a.height, a.y(y)))}px)` }));
      }
      const about = (live?.points ?? sketch.points)?.find(({ number }) => number === hovered)?.label;
      const lines = Object.entries({ edits: now.edits, score: now.score, about }).filter(([, text]) => text).map(([key, text]) => ({ key, text }));
      join(layer(area, "readout", "div"), lines, () => document.createElement("p"), (line, { text }) => line.textContent !== text && (line.textContent = text));
    },
  };

  document.addEventListener("pointerdown", (down) => {
    const element = down.target.closest(".datum, .grip");
    if (!element || down.button || press) return;
    element.setPointerCapture(down.pointerId);
    press = { element, id: down.pointerId, x: down.clientX, y: down.clientY, from: { ...itemOf(element) } };
  });

  document.addEventListener("pointermove", (pointer) => {
    if (press?.id !== pointer.pointerId || !itemOf(press.element)) return;
    const [right, down] = [pointer.clientX - press.x, pointer.clientY - press.y];
    if ((press.moved ||= Math.hypot(right, down) >= SLOP)) move(press.element, right, down, press.from);
  });

  for (const type of ["pointerup", "pointercancel"]) {
    document.addEventListener(type, (up) => {
      if (press?.id !== up.pointerId) return;
      const { element, moved, from } = press;
      press = null;
      if (moved || type === "pointercancel") return lab.gesture.end();
      const twice = lastTap.element === element && up.timeStamp - lastTap.at < DOUBLE;
      lastTap = twice ? {} : { element, at: up.timeStamp };
      if (twice && isRow(element)) lab.send({ action: "delete_point", row: from.number });
    });
  }

  document.addEventListener("click", (click) => {
    if (!click.target.matches("#overlay .paper") || click.detail > 1) return;
    const { left, top } = click.target.getBoundingClientRect();
    lab.send({ action: "add_point", value: placeAt(click.clientX - left, click.clientY - top).join(" ") });
  });

  document.addEventListener("keydown", (down) => {
    if (down.key === "Escape") [press, nudged] = [null, false];
    const element = down.target.closest(".datum, .grip");
    if (!element || press) return;
    if (down.key in ARROWS) (nudged = true), move(element, ...ARROWS[down.key].map((unit) => unit * NUDGE * (down.shiftKey ? 10 : 1)));
    else if (["Delete", "Backspace"].includes(down.key) && isRow(element)) lab.send({ action: "delete_point", row: itemOf(element).number });
    else return;
    down.preventDefault();
  });

  for (const type of ["keyup", "focusout"]) {
    document.addEventListener(type, () => nudged && ((nudged = false), lab.gesture.end()));
  }

  /* Pointing at a row describes it, and at a column of the design matrix picks out its line in the strip. */
  for (const type of ["pointerover", "focusin"]) {
    document.addEventListener(type, ({ target }) => {
      if (sketch?.editing && !press) lab.sketch.hover(target.matches(".datum") ? Number(target.dataset.key) : null);
      const term = target.closest("[data-term]")?.dataset.term;
      for (const line of document.querySelectorAll("#strip .term")) line.toggleAttribute("data-faint", Boolean(term) && line.dataset.key !== term);
    });
  }
})(window.knotlab);
