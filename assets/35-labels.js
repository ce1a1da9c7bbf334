/* Where each curve's label goes: beside its own curve, and as far from the others as can be. */
(function (lab) {
  const PLACES = 22, GAP = 4, CLEAR = 22;
  const chosen = new Map(); // by the curve's key: { left, width, above }
  let lineHeight = 14;

  function heightAt(xs, ys, x) {
    const j = xs.findIndex((each) => each >= x);
    return j < 1 ? NaN : ys[j - 1] + ((ys[j] - ys[j - 1]) * (x - xs[j - 1])) / (xs[j] - xs[j - 1] || 1);
  }
  const heightsOver = (xs, ys, { left, width }) => [0, 0.25, 0.5, 0.75, 1].map((share) => heightAt(xs, ys, left + share * width));

  function boxOf(xs, ys, place) {
    const own = heightsOver(xs, ys, place);
    const top = place.above ? Math.min(...own) - GAP - lineHeight : Math.max(...own) + GAP;
    return { ...place, top, slant: Math.max(...own) - Math.min(...own) };
  }

  /* Lower is better. Crossing another curve or label costs most, then being near one, then a slanting curve. */
  function cost(box, others, taken, dots, area) {
    if (!(box.top >= 0 && box.top + lineHeight <= area.height)) return Infinity;
    const middle = box.top + lineHeight / 2;
    let total = 1.2 * box.slant;
    for (const { xs, ys } of others) {
      const offsets = heightsOver(xs, ys, box).map((y) => y - middle).filter(Number.isFinite);
      const distance = Math.max(0, Math.min(...offsets), -Math.max(...offsets)) - lineHeight / 2;
      if (offsets.length) total += distance < 0 ? 60 : Math.max(0, CLEAR - distance);
    }
    const covers = (x, y, room) => x > box.left - room && x < box.left + box.width + room && Math.abs(y - middle) < lineHeight / 2 + room;
    total += 50 * dots.filter(([x, y]) => covers(x, y, 22)).length;
    const overlaps = (other) => Math.abs(other.top - box.top) < lineHeight + 2 && other.left < box.left + box.width + 8 && box.left < other.left + other.width + 8;
    return total + 300 * taken.filter(overlaps).length;
  }

  lab.labels = {
    arrange(curves, dots, area) {
      const size = parseFloat(getComputedStyle(document.getElementById("overlay")).fontSize), taken = [];
      lineHeight = 1.1 * size;
      chosen.clear();
      for (const curve of curves.filter(({ label }) => label)) {
        const width = 0.6 * size * curve.label.length, others = curves.filter((other) => other !== curve);
        const boxes = Array.from({ length: 2 * PLACES }, (_, j) =>
          boxOf(curve.xs, curve.ys, { left: 4 + ((area.width - width - 8) * (j >> 1)) / (PLACES - 1), width, above: j % 2 }));
        const costs = boxes.map((box) => cost(box, others, taken, dots, area)), least = Math.min(...costs);
        if (least < Infinity) taken.push(boxes[costs.lastIndexOf(least)]), chosen.set(curve.key, taken.at(-1));
      }
    },
    /* During a gesture a label keeps its x and its side, and rides on its curve. */
    place(key, xs, ys) {
      const box = chosen.has(key) && boxOf(xs, ys, chosen.get(key));
      return box && Number.isFinite(box.top) ? { x: (box.left + box.width / 2).toFixed(0), y: (box.top + 0.8 * lineHeight).toFixed(0) } : null;
    },
  };
})(window.knotlab);
