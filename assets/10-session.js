/* The browser's side of the analysis: its token, the queue of edits, undo, and asking the panels to draw. */
window.knotlab = {};

(function (lab) {
  const TIMEOUT = 120000, RETRY = 700, POLL = 150, MOST_UNDO = 200;
  const history = { past: [], future: [] };
  const edits = [];
  const panels = new Map();
  let token = null, sending = false, asks = 0;

  const byId = (id) => document.getElementById(id);
  lab.screen = { window: null, hand: null, touch: matchMedia("(pointer: coarse)").matches };
  lab.commands = {};
  lab.views = {};
  lab.token = () => token;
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

  function reflect() {
    const waiting = [...panels.values()].some((panel) => panel.flying || panel.outdated);
    const pending = [...panels.values()].some((panel) => panel.pending);
    const state = lab.gesture.active() ? "dragging" : edits.length || waiting ? "busy" : pending ? "pending" : "idle";
    const below = byId("comparison-panel"); // a longer sentence must not resize the plot in mid-drag
    below.style.height = state === "dragging" ? below.style.height || `${below.getBoundingClientRect().height}px` : "";
    document.body.dataset.state = state;
    byId("undo").disabled = !history.past.length;
    byId("redo").disabled = !history.future.length;
  }
  lab.reflect = reflect;

  /* A panel has one request in flight. If the analysis moves on meanwhile, it is asked again. */
  function ask(name) {
    const panel = panels.get(name);
    clearTimeout(panel.timer);
    panel.stale = Boolean(panel.flying);
    if (panel.stale) return;
    panel.flying = ++asks;
    const data = { token, id: panel.flying, digest: panel.digest, screen: lab.screen };
    dash_clientside.set_props(`${name}-ask`, { data });
  }

  lab.ask = (...names) => (token && (names.length ? names : [...panels.keys()]).forEach(ask), reflect());

  lab.answered = function ({ panel: name, id, digest, pending, ...answer }) {
    const panel = panels.get(name);
    if (id !== panel.flying) return;
    Object.assign(panel, { flying: null, digest: digest ?? panel.digest, pending, outdated: !digest });
    byId(name)?.classList.toggle("outdated", panel.outdated);
    if ("view" in answer) panel.view = answer.view;
    const current = !panel.outdated && !panel.stale && !edits.length && !lab.gesture.active();
    lab.views[name]?.(panel.view, current);
    if (current) lab.live.clear(name);
    requestAnimationFrame(refocus);
    if (panel.stale) ask(name);
    else if (pending) panel.timer = setTimeout(() => (lab.gesture.active() && name !== "strip") || lab.ask(name), POLL);
    reflect();
  };

  /* A redrawn panel may replace the control that had the focus. Its successor takes it over. */
  let focused = null;
  const nameOf = (element) => element.ariaLabel ?? element.textContent;
  document.addEventListener("focusin", ({ target }) => (focused = { target, name: nameOf(target), panel: target.closest(".sheet") }));
  function refocus() {
    if (!focused?.panel || focused.target.isConnected || document.activeElement !== document.body) return;
    const controls = [...focused.panel.querySelectorAll(focused.target.tagName)];
    controls.find((control) => nameOf(control) === focused.name)?.focus({ preventScroll: true });
  }

  /* Dash gives up on a request that fails, so the panel that made it is asked again. */
  const plainFetch = window.fetch;
  window.fetch = function (url, options) {
    const reply = plainFetch.apply(this, arguments);
    if (String(url).includes("_dash-update-component")) {
      const name = JSON.parse(options.body).inputs[0].id.replace(/-ask$/, "");
      const again = (wait) => setTimeout(() => ((panels.get(name).flying = null), lab.ask(name)), wait);
      reply.then((response) => response.ok || again(5 * RETRY), () => again(RETRY));
    }
    return reply;
  };

  function adopt(next) {
    token = next;
    window.history.replaceState(null, "", `#${token}`);
    lab.screen.hand = null;
    lab.ask();
  }

  async function sendNext() {
    if (sending || !edits.length) return;
    sending = true;
    const edit = edits[0];
    let reply, wait = 0;
    try {
      reply = edit.travel ? travel(edit.travel) : await lab.post("edit", { token: edit.token ?? token, event: edit.event });
    } catch {
      lab.say("The server is not answering. Your analysis is safe, and the page keeps trying.", { progress: 0 });
      wait = RETRY;
    }
    if (edit.cancelled) reply = {};
    if (reply?.pending !== undefined) {
      const cancel = () => (edit.cancelled = true);
      lab.say("Working…", { kind: "notice", progress: reply.pending, choices: [["Cancel", cancel]] });
      wait = 50;
    } else if (reply) {
      edits.shift();
      finish(edit, reply);
    }
    setTimeout(() => ((sending = false), sendNext()), wait);
  }

  function travel([from, to]) {
    if (!from.length) return {};
    to.push(token);
    return { token: from.pop() };
  }

  function finish(edit, reply) {
    if (reply.error) lab.say(reply.error, { choices: reply.choices });
    else if (!edit.quiet) lab.say(reply.notice, { kind: "notice" });
    if (reply.token && token && reply.token !== token && (reply.undoable || edit.token)) {
      history.past = [...history.past.slice(-MOST_UNDO), token];
      history.future = [];
    }
    if (reply.token ?? token) adopt(reply.token ?? token);
    else if (edit.token) enqueue({ quiet: true }); // a link that does not open: start afresh, and keep its message
    edit.done(reply);
  }

  function enqueue(edit) {
    edit.finished = new Promise((done) => (edit.done = done));
    edits.push(edit);
    reflect();
    sendNext();
    return edit.finished;
  }

  /* An event is an action of the server or, under `do`, a command of this script. */
  lab.send = async function ({ do: command, reveal, ...event }, source) {
    if (command) return lab.commands[command](event, source);
    const reply = await enqueue({ event });
    if (reveal) byId(reveal).scrollIntoView({ behavior: "smooth" });
    return reply;
  };
  lab.settled = () => (edits.length ? edits.at(-1).finished : Promise.resolve());
  lab.commands.undo = () => enqueue({ travel: [history.past, history.future] });
  lab.commands.redo = () => enqueue({ travel: [history.future, history.past] });

  lab.start = function (names) {
    names.forEach((name) => panels.set(name, {}));
    const open = () => enqueue(location.hash.length > 1 ? { token: location.hash.slice(1) } : {});
    addEventListener("hashchange", open);
    open();
  };

  document.addEventListener("click", (click) => {
    const source = click.target.closest("[data-event]");
    if (source) lab.send(JSON.parse(source.dataset.event), source);
  });

  document.addEventListener("keydown", (press) => {
    const key = press.key?.toLowerCase();
    if (key === "escape") lab.say("");
    if (!(press.ctrlKey || press.metaKey) || press.target.type === "text" || !["z", "y"].includes(key)) return;
    press.preventDefault();
    lab.commands[key === "y" || press.shiftKey ? "redo" : "undo"]();
  });

  /* The theme and presentation mode belong to the browser, not to the analysis. */
  const looks = { dark: matchMedia("(prefers-color-scheme: dark)").matches, present: false };
  try {
    Object.assign(looks, JSON.parse(localStorage.getItem("knotlab-looks")));
  } catch {} // a frame in another site may have no storage
  const dress = () => Object.entries(looks).forEach(([name, on]) => document.documentElement.classList.toggle(name, on));
  dress();
  lab.commands.look = function ({ name }) {
    looks[name] = !looks[name];
    dress();
    dispatchEvent(new Event("resize"));
    try {
      localStorage.setItem("knotlab-looks", JSON.stringify(looks));
    } catch {}
  };
})(window.knotlab);
