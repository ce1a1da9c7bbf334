/* The browser's side of the analysis: its token, undo, and the queue that feeds components/server/update.py.
   Dash keeps only the latest request of a callback, so requests go one at a time. */
window.knotlab = {};

(function (lab) {
  const TIMEOUT = 120000, RESEND = 3000, RETRY = 700, POLL = 120, MOST_UNDO = 200;
  const history = { past: [], future: [] };
  const edits = [];
  const panels = new Map(); // by name: { digest, view, wanted, pending, outdated }
  let token = null, flying = null, requests = 0, polling = null, remembering = null;

  const byId = (id) => document.getElementById(id);
  const pause = (time) => new Promise((done) => setTimeout(done, time));
  const namesOf = (test) => [...panels.keys()].filter((name) => test(panels.get(name)));
  lab.screen = { window: null, heights: null, hand: null, tool: null };
  lab.commands = {};
  lab.views = {};
  lab.token = () => token;
  lab.edited = () => history.past.length + history.future.length > 0;
  lab.url = (route) => `${JSON.parse(byId("_dash-config").textContent).requests_pathname_prefix}api/${route}`;

  lab.post = async function (route, body, timeout = TIMEOUT) {
    const response = await fetch(lab.url(route), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(timeout),
    });
    if ([502, 503, 504].includes(response.status)) throw new Error("unreachable");
    if (response.status === 401) location.reload();
    if (response.headers.has("Content-Disposition")) return { file: response };
    return response.ok ? response.json() : { error: "The server could not do that. Your analysis is unchanged." };
  };

  /* One message at a time. Each choice is a label with an event or a function. */
  lab.say = function (text, { kind = "problem", choices = [], progress = null } = {}) {
    const box = byId("message");
    box.className = text ? kind : "";
    if (!text) return box.replaceChildren();
    if (box.firstChild?.textContent !== text) {
      const make = (tag, props) => Object.assign(document.createElement(tag), props);
      const buttons = [...choices, ...(progress === null ? [["Close", () => {}]] : [])].map(([label, then]) =>
        make("button", {
          textContent: label,
          onclick: () => (lab.say(""), typeof then === "function" ? then() : lab.send(then)),
        }));
      const bar = progress === null ? [] : [make("progress", { ariaLabel: "Progress" })];
      box.replaceChildren(make("span", { textContent: text }), ...bar, ...buttons);
      if (kind === "problem" && choices.length) buttons[0].focus();
    }
    if (progress) box.querySelector("progress").value = progress;
  };

  lab.reflect = function () {
    const busy = edits.length || lab.expected || namesOf((panel) => panel.wanted || panel.outdated).length || flying?.asked;
    const state = lab.gesture.active() ? "dragging" : busy ? "busy" : namesOf((panel) => panel.pending).length ? "pending" : "idle";
    // A sentence of another length would resize the plot. In a drag none may, and after it only a longer one.
    for (const part of document.querySelectorAll(".steady")) {
      if (state !== "dragging") part.style.height = "";
      else part.style.height ||= part.style.minHeight = `${part.getBoundingClientRect().height}px`;
    }
    if (document.body.dataset.state !== state) document.body.dataset.state = state;
    byId("undo").disabled = !history.past.length;
    byId("redo").disabled = !history.future.length;
  };

  /* Ask for these panels again, or for all. One that is `spoilt` is sent even if the server sees no change in it. */
  lab.ask = function (...names) {
    (names.length ? names : [...panels.keys()]).forEach((name) => (panels.get(name).wanted = true));
    sendNext();
  };
  lab.spoil = (name) => panels.has(name) && (panels.get(name).spoilt = true);

  function sendNext() {
    const edit = edits[0], asked = namesOf((panel) => panel.wanted);
    const names = lab.gesture.active() ? asked.filter((name) => name in lab.views) : asked;
    if (flying || !(edit || (token && names.length))) return lab.reflect();
    if (edit?.cancelled || (edit?.travel && !edit.travel[0].length)) return finish({}), lab.ask();
    clearTimeout(polling);
    const wanted = !edit ? names : edits.length > 1 ? [] : [...panels.keys()];
    const digests = wanted.map((name) => [name, panels.get(name).spoilt ? null : panels.get(name).digest ?? null]);
    const asking = wanted.some((name) => !panels.get(name).pending);
    wanted.forEach((name) => Object.assign(panels.get(name), { wanted: false, spoilt: false }));
    const data = { token: edit?.token ?? token, screen: { ...lab.screen }, panels: Object.fromEntries(digests) };
    if (edit) Object.assign(data, { event: lab.overlay.addressed(edit.event ?? {}), back_to: edit.travel?.[0].at(-1) });
    if (edit) data.screen.hand = null;
    transmit((flying = { edit, data, asked: asking }), RESEND);
    lab.reflect();
  }

  /* Dash says nothing of a request that fails, so one with no reply is sent again once the server answers. */
  async function transmit(request, patience) {
    dash_clientside.set_props("request", { data: { ...request.data, id: (request.id = ++requests) } });
    await pause(patience);
    while (flying === request && !(await lab.post("ping", {}, RESEND).catch(() => null))) {
      request.lost = true;
      lab.say("The server is not answering. Your analysis is safe, and the page keeps trying.", { progress: 0 });
      await pause(RETRY);
    }
    if (flying !== request) return;
    Object.keys(request.data.panels).forEach((name) => (request.data.panels[name] = null));
    transmit(request, request.lost ? RESEND : 2 * patience);
  }

  lab.replied = function (reply) {
    if (!flying || (reply.id ?? flying.id) !== flying.id) return;
    const { edit, data, lost } = flying;
    flying = null;
    if (lost) lab.say("");
    if (reply.pending !== undefined) {
      Object.entries(data.panels).forEach(([name, digest]) => digest || lab.spoil(name));
      lab.say("Working…", { kind: "notice", progress: reply.pending, choices: [["Cancel", () => (edit.cancelled = true)]] });
      if (edit.cancelled) lab.say("");
      return void setTimeout(sendNext, 50);
    }
    if (edit) finish(reply);
    if (reply.fault) lab.say(reply.fault);
    for (const [name, { digest, pending, ...rest }] of Object.entries(reply.panels)) {
      const panel = Object.assign(panels.get(name), { pending, outdated: !digest }, digest && { digest }, rest);
      byId(name)?.classList.toggle("outdated", panel.outdated);
      const current = !panel.outdated && !edits.length && !lab.gesture.active();
      lab.views[name]?.(panel.view, current);
      if (current) lab.live.clear(name);
    }
    requestAnimationFrame(refocus);
    const slow = namesOf((panel) => panel.pending);
    if (slow.length) polling = setTimeout(lab.ask, POLL, ...slow);
    sendNext();
  };

  /* A redrawn panel may replace the control that had the focus. Its successor takes it over. */
  let focused = null;
  const nameOf = (element) => element.closest(".control")?.dataset.name ?? element.ariaLabel ?? element.textContent;
  document.addEventListener("focusin", ({ target }) => (focused = { target, name: nameOf(target), panel: target.closest(".panel") }));
  function refocus() {
    if (!focused?.panel || focused.target.isConnected || document.activeElement !== document.body) return;
    const controls = [...focused.panel.querySelectorAll("button, input:not([aria-hidden]), textarea, summary")];
    (controls.find((control) => nameOf(control) === focused.name) ?? focused.panel).focus({ preventScroll: true });
  }

  /* Safari throws if the address changes too often. */
  function remember() {
    clearTimeout(remembering);
    try {
      window.history.replaceState(null, "", `#${token}`);
    } catch {
      remembering = setTimeout(remember, 1000);
    }
  }

  function finish(reply) {
    const edit = edits.shift();
    if (!edit.released) document.querySelectorAll(".steady").forEach(({ style }) => (style.minHeight = ""));
    if (reply.error) lab.say(reply.error, { choices: reply.choices });
    else if (!edit.quiet) lab.say(reply.notice, { kind: "notice" });
    if (edit.travel) {
      if (reply.token) edit.travel[0].pop(), edit.travel[1].push(token);
    } else if (reply.token && token && reply.token !== token && (reply.undoable || edit.token)) {
      history.past = [...history.past.slice(-MOST_UNDO), token];
      history.future = [];
    }
    if (edit.event?.action === "move_knot" && "hand" in reply) lab.overlay.moved(edit.event, reply.hand);
    token = reply.token ?? token;
    lab.screen.hand = null;
    if (token) remember();
    else if (edit.token) edits.push({ quiet: true, done() {} }); // a link that does not open: start afresh, and keep its message
    edit.done(reply);
  }

  function enqueue(edit) {
    edit.finished = new Promise((done) => (edit.done = done));
    edits.push(edit);
    sendNext();
    return edit.finished;
  }

  /* An event is an action of the server or, under `do`, a command of this script. */
  lab.send = async function ({ do: command, reveal, ...event }, source) {
    if (command) return lab.commands[command](event, source);
    const reply = await enqueue({ event });
    if (reveal) byId(reveal).scrollIntoView({ behavior: "smooth", block: "nearest" });
    return reply;
  };
  lab.release = (event) => enqueue({ event, released: true });
  lab.settled = () => edits.at(-1)?.finished ?? Promise.resolve();
  const travel = (from, to) => enqueue({ get travel() { return [history[from], history[to]]; } });
  lab.commands.undo = () => travel("past", "future");
  lab.commands.redo = () => travel("future", "past");

  lab.start = function (names) {
    names.forEach((name) => panels.set(name, {}));
    const open = () => enqueue(location.hash.length > 1 ? { token: location.hash.slice(1) } : {});
    addEventListener("hashchange", open);
    open();
  };

  document.addEventListener("keydown", (press) => {
    const key = press.key?.toLowerCase();
    if (key === "escape") lab.say("");
    if (!(press.ctrlKey || press.metaKey) || press.target.typing || !["z", "y"].includes(key)) return;
    press.preventDefault();
    lab.commands[key === "y" || press.shiftKey ? "redo" : "undo"]();
  });

})(window.knotlab);
