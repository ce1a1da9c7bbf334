/* Draws components/plot/scene.py above the Plotly scatter, and the strip under it, so that a drag never redraws points. */
(function (lab) {
  const SVG = "http://www.w3.org/2000/svg", DAY = 864e5, FAR = 1e5;
  const byId = (id) => document.getElementById(id);
  let scene = { models: {} }, live = {}, held = null, strip = null, liveStrip = null;
  const places = new Map(); // of the knots that have moved since the scene was drawn

  /* Between the data's units and pixels from the corner of the plot's area. Dates are days since 1970. */
  function axes() {
    const layout = document.querySelector("#scatter .js-plotly-plot")?._fullLayout;
    if (!layout?.xaxis?._length) return null;
    const { xaxis, yaxis } = layout, unit = xaxis.type === "date" ? DAY : 1;
    const bounded = (pixel) => Math.max(-FAR, Math.min(FAR, pixel));
    return {
      left: xaxis._offset, top: yaxis._offset, width: xaxis._length, height: yaxis._length,
      x: (value) => bounded(xaxis.c2p(value * unit)),
      y: (value) => (value === null ? NaN : bounded(yaxis.c2p(value))),
      at: (pixel) => xaxis.p2c(pixel) / unit,
      heightAt: (pixel) => yaxis.p2c(pixel),
    };
  }

  /* Keeps `parent`'s children in step with `items`, so that an element lives on while it is held or focused. */
  function join(parent, items, create, update) {
    const old = new Map([...parent.children].map((child) => [child.dataset.key, child]));
    for (const item of items) {
      const child = old.get(item.key) ?? parent.appendChild(create(item));
      old.delete(item.key);
      child.dataset.key = item.key;
      update(child, item);
    }
    old.forEach((child) => child.remove());
  }

  function set(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) {
      if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
    }
  }

  function layer(parent, name, tag) {
    const make = () => (tag === "svg" ? document.createElementNS(SVG, tag) : document.createElement(tag));
    const element = parent.querySelector(`:scope > .${name}`) ?? parent.appendChild(make());
    set(element, { class: name, ...(tag === "svg" && { "aria-hidden": true }) });
    return element;
  }

  function path(xs, ys, from = 0, to = xs.length - 1) {
    let d = "", pen = "M";
    for (let j = from; j <= to; j++) {
      if (Number.isNaN(xs[j] + ys[j])) pen = "M";
      else (d += `${pen}${xs[j].toFixed(1)} ${ys[j].toFixed(1)}`), (pen = "L");
    }
    return d;
  }

  function shapes(svg, items) {
    join(svg, items, (item) => document.createElementNS(SVG, item.tag ?? "path"), (element, { key, tag, text, ...rest }) => {
      set(element, rest);
      if (text !== undefined) element.textContent = text;
    });
  }

  function curveShapes(curve, a) {
    const xs = curve.x.map(a.x), ys = curve.y.map(a.y), last = xs.length - 1;
    const [first, end] = curve.inside ?? [0, last], style = `--colour:${curve.colour}`;
    const found = [{ key: curve.key, class: `curve ${curve.kind}`, style, d: path(xs, ys, first, end) }];
    if (curve.inside) {
      const d = path(xs, ys, 0, first) + path(xs, ys, end);
      found.push({ key: `${curve.key}.beyond`, class: `curve beyond ${curve.kind}`, style, d });
    }
    if (curve.lower) {
      const edge = (values) => values.slice(first, end + 1).map(a.y), run = xs.slice(first, end + 1);
      const d = path([...run, ...run.toReversed()], [...edge(curve.upper), ...edge(curve.lower).reverse()]);
      found.unshift({ key: `${curve.key}.band`, class: "band", style, d });
    }
    if (curve.label) {
      const at = lab.labels.place(curve.key, xs, ys);
      if (at) found.push({ key: `${curve.key}.label`, tag: "text", class: curve.kind, style, text: curve.label, ...at });
    }
    return found;
  }

  /* During a gesture the knots keep the order they had when it began, and the held one follows the pointer. */
  function knots() {
    return Object.entries(scene.models).flatMap(([card, drawing]) =>
      drawing.knots.map((knot) => {
        const key = `${knot.card}.${knot.index}`, inHand = held?.card === knot.card && held.index === knot.index;
        const place = inHand ? held.value : places.get(key);
        const moved = place === undefined ? {} : { x: place, label: lab.overlay.label(place) };
        const x = moved.x ?? knot.x, now = live[card]?.knots;
        const nearest = now?.length ? now.reduce((best, each) => (Math.abs(each.x - x) < Math.abs(best.x - x) ? each : best)) : null;
        return { ...knot, ...moved, key, inHand, y: (nearest ?? knot).y };
      }));
  }

  function drawKnots(area, all, active, a) {
    const make = (className) => () => Object.assign(document.createElement("div"), { className });
    const visible = all.filter((knot) => knot.inHand || (a.x(knot.x) >= 0 && a.x(knot.x) <= a.width));
    const own = visible.filter((knot) => knot.card === active);
    const identity = (knot) => ({ "data-card": knot.card, "data-index": knot.index });
    join(layer(area, "handles", "div"), visible.toSorted((p, q) => (q.card === active) - (p.card === active)), make("handle"), (element, knot) => {
      const y = Math.max(0, Math.min(a.height, a.y(knot.y) || 0));
      const inviting = !lab.edited() && !held && knot === own[0];
      set(element, {
        ...identity(knot), "data-knot": knot.key, "data-label": inviting ? "Drag me" : knot.label,
        class: ["handle", knot.card === active && "active", knot.inHand && "held", knot.locked && "locked", inviting && "inviting"].filter(Boolean).join(" "),
        style: `--colour:${knot.colour};transform:translate(${a.x(knot.x)}px,${y}px)`,
        role: "slider", tabindex: 0, "aria-label": knot.name, "aria-valuetext": knot.label,
        "aria-valuenow": knot.x, "aria-valuemin": scene.range[0], "aria-valuemax": scene.range[1],
      });
    });
    const rail = byId("rail");
    set(rail, { style: `left:${a.left}px;width:${a.width}px;--colour:${scene.rail_colour};${scene.rail ? "" : "visibility:hidden"}` });
    join(rail, own, make("peg"), (element, knot) =>
      set(element, { ...identity(knot), style: `transform:translateX(${a.x(knot.x)}px)` }));
    return own;
  }

  /* The strip shares the plot's x axis, unless it shows a setting. */
  function drawStrip(own, a) {
    const box = byId("strip"), svg = layer(box, "landscape", "svg"), caption = layer(box, "caption", "div");
    const shown = liveStrip ?? strip;
    if (caption.textContent !== (shown?.caption ?? "")) caption.textContent = shown?.caption ?? "";
    set(svg, { style: `left:${a.left}px;width:${a.width}px;--colour:${shown?.colour}` });
    if (box.classList.contains("tall") !== (shown?.kind === "lines")) box.classList.toggle("tall"), dispatchEvent(new Event("resize"));
    if (!shown?.x) return shapes(svg, []);
    const ruler = strip?.kind === "sticks" && strip.card === shown.card ? strip : shown; // residuals keep their scale
    const height = lab.gesture.active() ? (box.pixels ??= svg.clientHeight) : (box.pixels = svg.clientHeight);
    const [bottom, top] = ruler.scale, [first, last] = [shown.x[0], shown.x.at(-1)];
    const across = shown.option ? (x) => (Math.log(x / first) / Math.log(last / first)) * a.width : a.x;
    const up = (y) => (y === null ? NaN : Math.max(0, Math.min(height, height - 5 - ((y - bottom) / (top - bottom || 1)) * (height - 10))));
    const xs = shown.x.map(across).map((x) => (x < -0.5 || x > a.width + 0.5 ? NaN : x)), ys = shown.y.map(up);
    const within = (x) => Math.max(0, Math.min(a.width, across(x)));
    const marks = shown.sets.map(([low, high], j) =>
      ({ key: `set${j}`, tag: "rect", class: "set", x: within(low), width: Math.max(2, within(high) - within(low)), height }));
    ruler.labels.forEach((text, j) => marks.push({ key: `label${j}`, tag: "text", x: -5, y: j ? 10 : height - 2, text }));
    if (bottom <= 0 && top >= 0 && !shown.option) marks.push({ key: "zero", class: "zero", d: `M0 ${up(0)}H${a.width}` });
    for (const line of shown.lines) {
      const [across, heights] = [line.x.map(a.x).map((x) => (x < -0.5 || x > a.width + 0.5 ? NaN : x)), line.y.map(up)], style = `--colour:${line.colour}`;
      marks.push({ key: line.key, class: "curve term", style, d: path(across, heights) });
      const j = heights.reduce((far, y, i) => (Math.abs(y - up(0)) >= Math.abs(heights[far] - up(0)) ? i : far), 0), y = Math.max(16, Math.min(height - 9, heights[j]));
      if (line.name && shown.lines.length <= 4 && across[j]) marks.push({ key: `${line.key}.name`, tag: "text", class: "name", style, x: Math.max(90, across[j] - 40), y, text: line.name });
    }
    const sticks = () => xs.map((x, j) => (Number.isNaN(x + ys[j]) ? "" : `M${x.toFixed(1)} ${up(0)}V${ys[j].toFixed(1)}`)).join("");
    marks.push({ key: "line", class: `curve ${shown.kind}${xs.length > 60 ? " many" : ""}`, d: shown.kind === "sticks" ? sticks() : path(xs, ys) });
    const sliding = shown.option && lab.gesture.event()?.name === shown.option ? lab.gesture.event().value : null;
    const x = shown.option ? sliding ?? shown.at : own.find((knot) => knot.card === shown.card && knot.index === shown.index)?.x;
    const next = xs.findIndex((pixel) => pixel >= across(x));
    const j = Math.max(1, next), share = (across(x) - xs[j - 1]) / (xs[j] - xs[j - 1] || 1);
    const cy = ys[j - 1] + share * (ys[j] - ys[j - 1]);
    if (next >= 0 && Number.isFinite(cy)) marks.push({ key: "rider", tag: "circle", class: "rider", r: 5, cx: across(x), cy });
    shapes(svg, marks);
  }

  function draw() {
    const a = axes(), area = byId("overlay");
    if (!a) return;
    set(area, { style: `left:${a.left}px;top:${a.top}px;width:${a.width}px;height:${a.height}px` });
    const active = held?.card ?? scene.selected, own = drawKnots(area, knots(), active, a);
    const guides = own.map((knot) =>
      ({ key: `guide${knot.key}`, class: "guide", style: `--colour:${knot.colour}`, d: `M${a.x(knot.x)} 0V${a.height}` }));
    const drawings = Object.entries({ ...scene.models, ...live });
    if (!lab.gesture.active()) {
      const lines = drawings.flatMap(([, drawing]) => drawing.curves).filter((curve) => !curve.kind.includes("fan"));
      const dots = knots().map((knot) => [a.x(knot.x), a.y(knot.y)]);
      lab.labels.arrange(lines.map(({ key, label, x, y }) => ({ key, label, xs: x.map(a.x), ys: y.map(a.y) })), dots, a);
    }
    const curves = (moving) => drawings.filter(([card]) => (Number(card) === active || card === "ask" || card === "sketch") === moving)
      .flatMap(([, drawing]) => drawing.curves.flatMap((curve) => curveShapes(curve, a)));
    if (!lab.gesture.active() || area.still !== active) shapes(layer(area, "still", "svg"), curves(false));
    area.still = lab.gesture.active() ? active : null;
    shapes(layer(area, "moving", "svg"), [...guides, ...curves(true)]);
    lab.probes.draw(layer(area, "probes", "div"), scene.models.ask?.probes ?? [], a, { join, set });
    lab.sketch.draw(area, scene.models.sketch, live.sketch, a, { join, set, layer, shapes });
    drawStrip(own, a);
  }

  lab.overlay = {
    axes, draw,
    scene: () => scene,
    moved: ({ card, index }, x) => index !== undefined && places.set(`${card}.${index}`, x),
    /* The script knows a knot by its number in the scene on show, and the server by its position. */
    addressed({ index, ...event }) {
      if (index === undefined) return event;
      return { ...event, knot: places.get(`${event.card}.${index}`) ?? scene.models[event.card]?.knots[index]?.x };
    },
    hold: (event) => (held = event),
    frame(drawings, under, allMove) {
      [live, liveStrip] = [drawings, under];
      if (allMove) byId("overlay").still = null;
      draw();
    },
    /* Shifts a small plot's points in place, which is much quicker than drawing it again. */
    movePoints(plot, values) {
      const { xaxis, yaxis } = plot._fullLayout, points = plot.querySelector(".scatterlayer .trace")?.querySelectorAll(".point") ?? [];
      for (const point of points) {
        point.setAttribute("transform", `translate(${xaxis.c2p(point.__data__.x)},${yaxis.c2p(values[point.__data__.i])})`);
      }
      plot.classList.add("shifted");
    },
    label(x) {
      if (!scene.dated) return String(Number(x.toPrecision(15))).replace("-", "−");
      const moment = new Date(Math.round(x * DAY)).toISOString();
      return Number.isInteger(x) ? moment.slice(0, 10) : moment.slice(0, 19).replace("T", " ");
    },
  };

  lab.views.scene = function (view, current) {
    if (!current) return;
    const searched = view?.searched && !held && view.searched !== scene.searched;
    byId("plot").classList.toggle("gliding", Boolean(searched));
    if (searched) setTimeout(() => byId("plot").classList.remove("gliding"), 700);
    const { activeElement } = document, onHandle = activeElement.matches(".handle");
    const onSlider = held && activeElement.closest(".slider[data-index]"), moved = held;
    [scene, live, held] = [view ?? { models: {} }, {}, null];
    places.clear();
    for (const plot of document.querySelectorAll(".redrawn")) plot.classList.remove("redrawn");
    for (const plot of document.querySelectorAll(".shifted")) plot.classList.remove("shifted"), Plotly.redraw(plot);
    draw();
    // The focus stays with its knot when that passes another, and goes to the next when it is removed.
    const own = `[data-card="${scene.selected}"]`, hand = `${own}[data-index="${scene.hand}"]`;
    const focus = (...selectors) => selectors.map((each) => document.querySelector(each)).find(Boolean)?.focus({ preventScroll: true });
    if (onSlider) focus(`.slider${hand} input`);
    else if (onHandle && (moved || !activeElement.isConnected)) focus(`.handle${hand}`, `.handle${own}`, '[data-event*="add_knot"]');
  };
  lab.views.strip = function (view, current) {
    strip = view;
    if (current) liveStrip = null;
    draw();
  };
})(window.knotlab);
