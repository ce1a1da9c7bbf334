/* The frames of one gesture, each an exact fit from components/server/frames.py, fetched ahead of the pointer.
   They lie on stops that are the same on every screen, so the server shares them among a class. */
(function (lab) {
  const MOST_IN_FLIGHT = 6, MOST_AHEAD = 24, TIMEOUT = 8000, FRAME = 14, RETRY = 250;
  const DETAILS = 200, DETAILS_SHARE = 0.04; // the frames that also redraw the inspector: ms between them, and their share of the time
  const REST = 60; // ms after which a still pointer gets the frame of its very position
  const NEAR = 25; // ms: with round trips this short, so does one that creeps between two stops
  const SLOW = 12; // ms for one frame, above which none is fitted ahead
  const SPEED = 0.15; // stops that a pointer is expected to pass in a millisecond
  let roundTrip = NEAR, travel = 0; // ms for a request, and the network's part of that

  function nearestStop(stops, value) {
    const next = stops.findIndex((stop) => stop >= value), j = next < 0 ? stops.length - 1 : next;
    return j && value - stops[j - 1] < stops[j] - value ? j - 1 : j;
  }

  /* The stops without a frame, the most urgent first, once one is within reach. Far away, fewer will do. */
  function missing(s) {
    const reach = s.slow ? 0 : 3 + SPEED * roundTrip, wanted = [];
    s.stops?.forEach((stop, j) => {
      const distance = Math.abs(j - s.here) / (j % 4 ? 1 : 2);
      if (distance <= 2 * reach && !s.asked.has(stop)) wanted.push([distance, stop]);
    });
    wanted.sort((p, q) => p[0] - q[0]);
    return wanted[0]?.[0] <= reach ? wanted.slice(0, MOST_AHEAD).map(([, stop]) => stop) : [];
  }

  /* Extra requests only help while the delay is the network's, so they are spaced by the server's own time.
     Nearby there are none, which also keeps a browser on one connection, and so with the worker that has its fits. */
  function pump(s) {
    const full = () => s.flying >= (travel < NEAR ? 1 : MOST_IN_FLIGHT);
    if (s.closed || full()) return;
    clearTimeout(s.timer);
    const now = performance.now(), wait = (time) => void (s.timer = setTimeout(pump, time, s));
    if (s.flying && now < s.sent + s.spacing) return wait(s.sent + s.spacing - now);
    const exact = !s.stops || now - s.moved >= REST || (s.creeping && roundTrip < NEAR);
    const first = exact ? s.event.value : s.stops[s.here], behind = s.listener && s.hasDetails && s.detailed !== first;
    const values = missing(s);
    if (behind && !s.detailing && (now >= s.detailsDue || now - s.moved >= DETAILS)) request(s, [first], true);
    const unasked = [...new Set(s.listener ? [first, ...values] : values)].filter((value) => !s.asked.has(value));
    if (unasked.length && !full()) request(s, unasked, false);
    if (behind || (s.listener && !exact)) wait(REST);
    else if (unasked.length) wait(s.spacing);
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
      const { ahead: more = [], ms = 0, first_ms: firstMs = 0, ...frame } = reply, taken = performance.now() - sent;
      [frame, ...more].forEach((each, j) => each && s.frames.set(values[j], { ...each, value: values[j], number }));
      roundTrip += (taken - roundTrip) / 3;
      travel = Math.min(taken - ms, travel + (taken - ms) / 3); // it falls at once, since a busy moment is no distance
      if (details) {
        s.detailsDue = sent + Math.max(DETAILS, 2 * taken, ms / DETAILS_SHARE);
        s.hasDetails = !frame.live || Object.keys(frame.live.details ?? {}).length > 0;
      } else s.slow = number > 2 && firstMs > SLOW;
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
    /* The sweep of this event's gesture, which a hover may have begun. `stops` are values worth fitting ahead, in order. */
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
      const here = s.stops && nearestStop(s.stops, event.value);
      Object.assign(s, { event: lab.overlay.addressed(event), moved: performance.now(), here, creeping: here === s.here });
      pump(s);
    },
    nearest({ event: { value }, frames }) {
      const off = (frame) => (typeof value === "string" ? -frame.number : Math.abs(frame.value - value)); // a point's is "x y"
      let best = null;
      for (const frame of frames.values()) if (!best || off(frame) < off(best)) best = frame;
      return frames.get(value) ?? best;
    },
    close() {
      if (current) Object.assign(current, { closed: true, listener: null });
      current = null;
    },
  };
})(window.knotlab);
