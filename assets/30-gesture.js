/* A gesture: the frames nearest to the pointer, all from one analysis, and a single edit when it ends. */
(function (lab) {
  let gesture = null;

  function showNearest(g) {
    const frame = lab.sweep.nearest(g.sweep);
    if (!frame || frame === g.shown) return false;
    if (frame.error || g.shown?.error) lab.say(frame.error);
    g.shown = frame;
    if (frame.error) return false;
    g.good = { ...g.last, value: frame.value };
    lab.overlay.frame({ ...(frame.card && { [frame.card]: frame.drawing }), ...frame.drawings, ask: frame.ask, sketch: frame.sketch }, frame.strip, Boolean(frame.drawings));
    lab.live.set(frame.live);
    dispatchEvent(new CustomEvent("knotlab:frame", { detail: g.good }));
    return true;
  }

  function showDetails(details) {
    lab.live.set({ details });
    for (const [name, { y, figure }] of Object.entries(details)) {
      const plot = (y || figure) && document.querySelector(`[data-chart="${name}"] .js-plotly-plot`);
      if (!plot) continue;
      if (y) lab.overlay.movePoints(plot, y);
      else Plotly.react(plot, figure.data, { ...figure.layout, dragmode: false }), plot.classList.add("redrawn");
      lab.spoil("details");
    }
  }

  async function begin(g, stops) {
    await lab.settled();
    if (g !== gesture) return;
    g.sweep = lab.sweep.of(g.last, stops);
    g.sweep.listener = (details) => requestAnimationFrame(() => g === gesture && (details && showDetails(details), showNearest(g)));
    lab.sweep.follow(g.sweep, g.last);
    showNearest(g);
    const { action, card, index } = g.last, { selected, hand } = lab.overlay.scene();
    if (action === "move_knot" && (card !== selected || index !== hand)) (lab.screen.hand = [card, index]), lab.ask("strip");
  }

  lab.gesture = {
    active: () => gesture !== null,
    event: () => gesture?.last,

    /* Fetches the first frames of a gesture that may be about to begin. */
    prepare(event, stops) {
      if (!gesture && document.body.dataset.state === "idle") lab.sweep.follow(lab.sweep.of(event, stops), event);
    },

    move(event, stops) {
      if (!gesture) begin((gesture = {}), stops), lab.reflect();
      if (gesture.last?.value === event.value) return;
      gesture.last = event;
      const knot = event.action === "move_knot";
      if (knot) {
        lab.overlay.hold(event);
        const key = `knot-${event.card}-${event.index}`;
        lab.echo(key, lab.overlay.label(event.value));
        lab.echo(`${key}-x`, event.value);
      }
      if (gesture.sweep) lab.sweep.follow(gesture.sweep, event);
      if (!(gesture.sweep && showNearest(gesture)) && knot) lab.overlay.draw();
    },

    /* The released position is always fitted. If it cannot be, the last good one stays, with the reason. */
    async end() {
      if (!gesture) return null;
      const { last, good } = gesture;
      gesture = null;
      lab.sweep.close();
      const reply = await lab.release(last);
      if (reply.error && good) await lab.release(good), lab.say(reply.error);
      return reply;
    },

    cancel() {
      gesture = null;
      lab.sweep.close();
      lab.screen.hand = null;
      lab.ask();
    },
  };
})(window.knotlab);
