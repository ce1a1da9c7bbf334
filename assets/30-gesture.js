/* A gesture: a stream of frames from one analysis, and a single edit when it ends.
   A few frames may be in flight. The newest position wins, and stale replies are dropped. */
(function (lab) {
  const MOST_IN_FLIGHT = 6, TIMEOUT = 8000, FRAME = 14, RETRY = 250;
  const DETAILS = 120, DETAILS_SHARE = 0.06; // the frames that also redraw the inspector: ms between them, and their share of the time
  let gesture = null;

  /* Extra requests only help while the delay is the network's, so they are spaced by the server's own time. */
  function pump(g) {
    if (g !== gesture || !g.ready || g.flying >= MOST_IN_FLIGHT) return;
    if (!g.waiting) return void (g.behind && !g.flying && catchUp(g));
    const due = g.flying ? g.sent + g.spacing - performance.now() : 0;
    clearTimeout(g.timer);
    if (due > 0) return void (g.timer = setTimeout(pump, due, g));
    const event = g.waiting, number = ++g.count, sent = (g.sent = performance.now());
    g.waiting = null;
    g.flying++;
    const details = sent >= g.detailsDue;
    g.behind = !details;
    if (details) g.detailsDue = sent + DETAILS;
    const later = () => ((g.waiting ??= event), (g.spacing = RETRY), new Promise((done) => setTimeout(done, RETRY)));
    lab.post("frame", { token: lab.token(), event: lab.overlay.addressed(event), screen: lab.screen, details }, TIMEOUT).then(
      (reply) => {
        if (details) g.detailsDue = sent + Math.max(DETAILS, (reply.ms ?? 0) / DETAILS_SHARE);
        if (!details || g.count === 1) g.spacing = Math.max(FRAME, 1.2 * (reply.ms ?? 0), (performance.now() - sent) / 4);
        if (reply.pending !== undefined) return later();
        if (reply.event && reply.event.value !== event.value && number === g.count) g.waiting ??= event;
        if (g === gesture && number > g.shown) (g.shown = number), show(g, reply);
      },
      later,
    ).finally(() => (g.flying--, pump(g)));
  }

  /* When the pointer rests, the inspector gets that position too. */
  function catchUp(g) {
    clearTimeout(g.timer);
    g.timer = setTimeout(() => ((g.waiting ??= g.last), (g.detailsDue = 0), pump(g)), DETAILS);
  }

  function show(g, reply) {
    if (reply.error || g.explained) lab.say(reply.error);
    g.explained = Boolean(reply.error);
    if (reply.error) return;
    g.good = { ...g.last, value: reply.event.value };
    lab.overlay.frame({ ...(reply.card && { [reply.card]: reply.drawing }), ask: reply.ask }, reply.strip);
    lab.live.set(reply.live);
    for (const [name, { y, figure }] of Object.entries(reply.live.details ?? {})) {
      const plot = (y || figure) && document.querySelector(`[data-chart="${name}"] .js-plotly-plot`);
      if (!plot) continue;
      if (y) lab.overlay.movePoints(plot, y);
      else Plotly.react(plot, figure.data, { ...figure.layout, dragmode: false }), plot.classList.add("shifted");
      lab.spoil("details");
    }
    dispatchEvent(new CustomEvent("knotlab:frame", { detail: reply.event }));
  }

  lab.gesture = {
    active: () => gesture !== null,
    event: () => gesture?.last,

    move(event) {
      if (!gesture) {
        const g = (gesture = { flying: 0, count: 0, shown: 0, detailsDue: 0, spacing: 200 });
        lab.settled().then(() => {
          g.ready = true;
          pump(g);
          if (event.action === "move_knot") (lab.screen.hand = [event.card, event.index]), lab.ask("strip");
        });
        lab.reflect();
      }
      if (gesture.last?.value === event.value) return;
      gesture.last = gesture.waiting = event;
      if (event.action === "move_knot") {
        lab.overlay.hold(event);
        const key = `knot-${event.card}-${event.index}`;
        lab.echo(key, lab.overlay.label(event.value));
        lab.echo(`${key}-x`, event.value);
      }
      pump(gesture);
    },

    /* The released position is always fitted. If it cannot be, the last good one stays, with the reason. */
    async end() {
      if (!gesture) return null;
      const { last, good } = gesture;
      gesture = null;
      const reply = await lab.send(last);
      if (reply.error && good) await lab.send(good), lab.say(reply.error);
      return reply;
    },

    cancel() {
      gesture = null;
      lab.screen.hand = null;
      lab.ask();
    },
  };
})(window.knotlab);
