/* The probes of components/plot/probes.py: a line across the plot with a grip, moved by pointer or keys. */
(function (lab) {
  const { NUDGES, rounded, stops } = lab.positions;
  let probes = [], press = null, nudged = false;

  const probeOf = (element) => probes.find((probe) => probe.index === Number(element?.dataset.probe));
  const labelOf = (probe, value) => (probe.horizontal ? String(value).replace("-", "−") : lab.overlay.label(value));
  const pixelOf = (probe, a) => (probe.horizontal ? a.y(probe.value) : a.x(probe.value));

  const extentOf = (probe, a) => (probe.horizontal ? a.height : a.width);

  /* The value under a pixel. An upright probe may stand on the ends of its range. */
  function valueAt(probe, pixel, pixels = 2) {
    const a = lab.overlay.axes(), inView = Math.max(0, Math.min(extentOf(probe, a), pixel));
    if (probe.horizontal) return rounded(a.heightAt, inView, { pixels, inside: probe.range ?? undefined });
    const nearest = (best, stop) => (Math.abs(stop - a.at(inView)) < Math.abs(best - a.at(inView)) ? stop : best);
    const value = probe.stops?.reduce(nearest) ?? rounded(a.at, inView, { pixels, dated: lab.overlay.scene().dated });
    const [low, high] = probe.range ?? [-Infinity, Infinity];
    return Math.max(low, Math.min(high, value));
  }

  function move(probe, value) {
    lab.gesture.move({ action: "move_probe", probe: probe.index, value }, press?.stops);
    lab.echo(`probe-${probe.index}`, labelOf(probe, value));
    Object.assign(probe, { value, label: labelOf(probe, value) });
    lab.overlay.draw();
  }

  lab.probes = {
    /* `given` are the scene's, which keep their moved values until the next scene. */
    draw(layer, given, a, { join, set }) {
      probes = given;
      const grip = () => {
        const line = Object.assign(document.createElement("div"), { role: "slider", tabIndex: 0 });
        return line.append(document.createElement("span")), line;
      };
      join(layer, probes.map((probe) => ({ key: String(probe.index), probe })), grip, (element, { probe }) => {
        const extent = extentOf(probe, a), pixel = Math.max(0, Math.min(extent, pixelOf(probe, a) || 0));
        const [low, high] = probe.range ?? [a.heightAt(a.height), a.heightAt(0)];
        set(element, {
          class: `probe ${probe.horizontal ? "across" : "upright"}${pixel < 40 ? " high" : ""}`, "data-probe": probe.index,
          style: `--row:${probe.index};--share:${pixel / extent};transform:translate${probe.horizontal ? "Y" : "X"}(${pixel}px)`,
          "aria-label": probe.name, "aria-orientation": probe.horizontal ? "vertical" : "horizontal",
          "aria-valuenow": probe.value, "aria-valuetext": probe.label, "aria-valuemin": low, "aria-valuemax": high,
        });
        const text = `${probe.name} ${probe.label}`;
        if (element.firstChild.textContent !== text) element.firstChild.textContent = text;
      });
    },
  };

  const along = (probe, pointer) => (probe.horizontal ? pointer.clientY : pointer.clientX);
  document.addEventListener("pointerdown", (down) => {
    const element = down.target.closest(".probe"), probe = probeOf(element);
    if (!probe || down.button || press) return;
    element.setPointerCapture(down.pointerId);
    const a = lab.overlay.axes(), ahead = stops(extentOf(probe, a), (pixel, gap) => valueAt(probe, pixel, gap));
    press = { element, id: down.pointerId, grip: along(probe, down) - pixelOf(probe, a), stops: ahead };
  });

  document.addEventListener("pointermove", (pointer) => {
    const probe = press?.id === pointer.pointerId && probeOf(press.element);
    if (probe) move(probe, valueAt(probe, along(probe, pointer) - press.grip));
  });

  for (const type of ["pointerup", "pointercancel"]) {
    document.addEventListener(type, (up) => press?.id === up.pointerId && ((press = null), lab.gesture.end()));
  }

  document.addEventListener("keydown", (down) => {
    if (down.key === "Escape") [press, nudged] = [null, false];
    const probe = probeOf(down.target.closest(".probe"));
    if (!probe || press || !(down.key in NUDGES)) return;
    down.preventDefault();
    const a = lab.overlay.axes(), steps = NUDGES[down.key] * (down.shiftKey ? 10 : 1);
    let pixel = pixelOf(probe, a) + steps * (probe.horizontal ? -a.height / 100 : a.width / 200);
    if (probe.stops) pixel = pixelOf(probe, a) + steps * (a.x(probe.stops[1]) - a.x(probe.stops[0]));
    nudged = true;
    move(probe, valueAt(probe, pixel));
  });

  for (const type of ["keyup", "focusout"]) {
    document.addEventListener(type, () => nudged && ((nudged = false), lab.gesture.end()));
  }
})(window.knotlab);
