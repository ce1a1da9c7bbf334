/* The frames of one gesture, each an exact fit from components/server/frames.py, fetched ahead of the pointer.
   A knot's frames lie on stops that are the same on every screen, so the server shares them among a class. */
(function (lab) {
  const MOST_IN_FLIGHT = 6, MOST_AHEAD = 24, TIMEOUT = 8000, FRAME = 14, RETRY = 250;
  const DETAILS = 120, DETAILS_SHARE = 0.06; // the frames that also redraw the inspector: ms between them, and their share of the time
  const REST = 60; // ms after which a still pointer gets the frame of its very position
  const NEAR = 25; // ms: with round trips this short, a moving pointer gets those too
  const SLOW = 12; // ms for one frame, above which none is fitted ahead
  const SPEED = 0.1; // stops that a pointer is expected to pass in a millisecond
  let roundTrip = NEAR;

  /* The stops without a frame, the most urgent first, once one is within reach. Far away, fewer will do. */
  function missing(s) {
    if (!s.stops) return [];
    const here = s.stops.reduce((best, stop, j) => (Math.abs(stop - s.event.value) < Math.abs(s.stops[best] - s.event.value) ? j : best), 0);
    const reach = s.slow ? 0 : 2 + SPEED * roundTrip;
    const wanted = s.stops.map((stop, j) => [Math.abs(j - here) / (j % 4 ? 1 : 2), stop])
      .filter(([distance, stop]) => distance <= 2 * reach && !s.asked.has(stop)).sort((p, q) => p[0] - q[0]);
    s.stop = s.stops[here];
    return wanted[0]?.[0] <= reach ? wanted.slice(0, MOST_AHEAD).map(([, stop]) => stop) : [];
  }

  /* Extra requests only help while the delay is the network's, so they are spaced by the server's own time. */
  function pump(s) {
    if (s.closed || s.flying >= MOST_IN_FLIGHT) return;
    clearTimeout(s.timer);
    const now = performance.now(), wait = (time) => void (s.timer = setTimeout(pump, time, s));
    if (s.flying && now < s.sent + s.spacing) return wait(s.sent + s.spacing - now);
    const values = missing(s), exact = !s.stops || roundTrip < NEAR || now - s.moved >= REST;
    const first = exact ? s.event.value : s.stop;
    const behind = s.listener && s.hasDetails && s.detailed !== first;
    const details = Boolean(behind && !s.detailing && (now >= s.detailsDue || now - s.moved >= DETAILS));
    if (s.listener && !s.asked.has(first)) values.unshift(first);
    if (details) request(s, [first], true);
    if (values.some((value) => !s.asked.has(value))) request(s, [...new Set(values)].filter((value) => !s.asked.has(value)), false);
    if (behind || (s.listener && !exact)) wait(REST);
    else if (values.length) wait(s.spacing);
  }

  async function request(s, values, details) {
    const [value, ...ahead] = values, number = ++s.count, sent = (s.sent = performance.now());
    values.forEach((each) => s.asked.add(each));
    if (details) Object.assign(s, { detailed: value, detailing: true });
    s.flying++;
    const body = { token: s.token, event: { ...s.event, value }, ahead, screen: lab.screen, details };
    const reply = await lab.post("frame", body, TIMEOUT).catch(() => ({ pending: 0 }));
    if (reply.pending !== undefined) {
      if (details) s.detailed = null;
      await new Promise((done) => setTimeout(done, (s.spacing = RETRY)));
    } else {
      const { ahead: more = [], ms = 0, ...frame } = reply, taken = performance.now() - sent;
      [frame, ...more].forEach((each, j) => s.frames.set(values[j], { ...each, value: values[j], number }));
      roundTrip += (taken - roundTrip) / 3;
      if (details) {
        s.detailsDue = sent + Math.max(DETAILS, 2 * taken, ms / DETAILS_SHARE);
        s.hasDetails = !frame.live || Object.keys(frame.live.details ?? {}).length > 0;
      } else s.slow = number > 2 && ms > SLOW * (1 + more.length);
      if (!details || number === 1) s.spacing = Math.max(FRAME, 1.2 * ms, taken / 4);
      s.listener?.(details && frame.live?.details);
    }
    if (details) s.detailing = false;
    values.forEach((each) => s.frames.has(each) || s.asked.delete(each));
    s.flying--;
    pump(s);
  }

  let current = null;
  lab.sweep = {
    /* The sweep of this event's gesture, which a hover may have begun. `stops` are values worth fitting ahead. */
    of(event, stops) {
      const { value, direction, ...rest } = lab.overlay.addressed(event);
      const key = JSON.stringify([lab.token(), rest, lab.screen.window]);
      if (current?.key !== key) {
        lab.sweep.close();
        current = { key, token: lab.token(), frames: new Map(), asked: new Set(), flying: 0, count: 0, spacing: 200 };
        Object.assign(current, { hasDetails: true, detailsDue: 0 });
      }
      return Object.assign(current, { stops });
    },
    follow(s, event) {
      Object.assign(s, { event: lab.overlay.addressed(event), moved: performance.now() });
      pump(s);
    },
    nearest(s) {
      const { value } = s.event, stale = (frame) => (frame.value === value ? -Infinity : -frame.number); // for a point's "x y"
      const off = typeof value === "string" ? stale : (frame) => Math.abs(frame.value - value);
      return [...s.frames.values()].reduce((best, frame) => (!best || off(frame) < off(best) ? frame : best), null);
    },
    close() {
      if (current) Object.assign(current, { closed: true, listener: null });
      current = null;
    },
  };
})(window.knotlab);
