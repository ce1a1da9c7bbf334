/* A class for benchmarks/classroom.py, which names a file with its plan. Each student runs the page's own
   assets/28-sweep.js, with a pointer that moves 60 times a second, and asks for panels as assets/10-session.js does. */
const fs = require("fs"), http = require("http");
const plan = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
const install = new Function("window", fs.readFileSync(`${__dirname}/../assets/28-sweep.js`, "utf8"));
const STOPS = Array.from({ length: 199 }, (_, j) => (j + 1) / 20);
const SPEED = 4.6, LOW = 2.7, HIGH = 7.3; // 300 pixels a second over 300 pixels, in the units of x
const HOVER = 300, POLL = 120;
const pause = (time) => new Promise((done) => setTimeout(done, time));
const moving = new Set(), found = { rates: [], delays: [], settled: [], complete: [] };
let seed = 1, arrived = 0, begin;
const begun = new Promise((done) => (begin = () => (console.log("begun"), done())));
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

function poster(cookie) {
  const agent = new http.Agent({ keepAlive: true, maxSockets: 6, scheduling: "lifo" });
  return (path, body) => new Promise((done, fail) => {
    const headers = { "Content-Type": "application/json", Cookie: `knotlab=${cookie}` }, parts = [];
    http.request({ host: "127.0.0.1", port: plan.port, path, method: "POST", agent, headers }, (response) =>
      response.on("data", (part) => parts.push(part)).on("end", () => done(JSON.parse(Buffer.concat(parts)))))
      .on("error", fail).end(JSON.stringify(body));
  });
}

async function student({ cookie, token, knot }) {
  const post = poster(cookie), digests = Object.fromEntries(plan.panels.map((name) => [name, null]));
  const lab = { token: () => token, screen: {}, overlay: { addressed: (event) => event }, post: (route, body) => post(`/api/${route}`, body) };
  install({ knotlab: lab });

  async function update(names, more) {
    const value = { token, panels: Object.fromEntries(names.map((name) => [name, digests[name]])), ...more };
    const { data } = (await post("/_dash-update-component", { ...plan.update, inputs: [{ ...plan.update.inputs[0], value }] })).response.reply;
    if (data.error || data.fault) throw new Error(data.error ?? data.fault);
    if (data.pending !== undefined) return await pause(50), update(names, more);
    Object.entries(data.panels).forEach(([name, { digest }]) => digest && (digests[name] = digest));
    token = data.token ?? token;
    return data.panels;
  }

  async function drag() {
    const event = { action: "move_knot", card: 3, knot, value: knot }, sweep = lab.sweep.of(event, STOPS);
    lab.sweep.follow(sweep, event);
    await pause(HOVER);
    sweep.listener = () => {};
    const began = performance.now();
    const span = HIGH - LOW, start = random() < 0.5 ? knot - LOW : 2 * span - (knot - LOW), length = plan.drag * (0.9 + 0.2 * random());
    let shown = null, fits = 0;
    function move(now) {
      const frame = lab.sweep.nearest(sweep);
      fits += frame !== null && frame.value !== shown;
      found.delays.push((1000 * Math.abs((shown = frame?.value ?? knot) - event.value)) / SPEED);
      event.value = Number((HIGH - Math.abs(((start + (SPEED * (now - began)) / 1000) % (2 * span)) - span)).toFixed(2));
      lab.sweep.follow(sweep, { ...event });
    }
    moving.add(move);
    await pause(length);
    moving.delete(move);
    lab.sweep.close();
    found.rates.push((1000 * fits) / (performance.now() - began));
    return event;
  }

  async function release(event) {
    const began = performance.now();
    let panels = await update(plan.panels, { event }), settled = null;
    for (;;) {
      if (Object.values(panels).every(({ digest }) => digest)) settled ??= performance.now() - began;
      const slow = Object.keys(panels).filter((name) => panels[name].pending);
      if (!slow.length) break;
      await pause(POLL);
      panels = await update(slow);
    }
    if (event) found.settled.push(settled), found.complete.push(performance.now() - began), (knot = event.value);
  }

  await pause(plan.arrival * random());
  await release(undefined);
  if (++arrived === plan.students.length) begin();
  await begun;
  const end = performance.now() + plan.seconds * 1000;
  await pause(random() * (plan.drag + plan.pause));
  while (performance.now() < end) await release(await drag()), await pause(Math.max(1, Math.min(plan.pause - HOVER, end - performance.now() + 1)));
}

let ticks = 0;
(function tick() {
  const now = performance.now();
  moving.forEach((move) => move(now));
  ticks = Math.max(ticks + 1, Math.ceil(now * 0.06));
  setTimeout(tick, Math.max(1, ticks / 0.06 - performance.now()));
})();
setTimeout(() => process.exit(1), 240000);
Promise.all(plan.students.map(student)).then(() => process.stdout.write(JSON.stringify(found), () => process.exit()));
