/* The React side of components/widgets.py. A frame of a gesture overrides their values until it ends. */
(function (lab) {
  const h = (...parts) => React.createElement(...parts);
  const values = new Map(), listeners = new Set();
  const changed = () => listeners.forEach((listener) => listener());
  const subscribe = (listener) => (listeners.add(listener), () => listeners.delete(listener));
  const useLive = (key) => React.useSyncExternalStore(subscribe, () => values.get(key)?.value);

  lab.live = {
    set(panel, updates) {
      Object.entries(updates).forEach(([key, value]) => values.set(key, { panel, value }));
      changed();
    },
    clear(panel) {
      requestAnimationFrame(() => {
        if (lab.gesture.active()) return;
        values.forEach((entry, key) => entry.panel === panel && values.delete(key));
        changed();
      });
    },
  };

  /* Controls are uncontrolled: they show what the user did until the server has answered, then its value. */
  lab.Control = function (props) {
    const { kind, label, options, log } = props;
    const ref = React.useRef(), latest = React.useRef();
    const live = useLive(props.live), value = live ?? props.value;
    const toSlider = (x) => (log ? Math.log(x) : x);

    function show() {
      const input = ref.current, { value } = latest.current;
      if (!input) return;
      if (kind === "checkbox") input.checked = value;
      else if (kind === "select") input.selectedIndex = Math.max(0, latest.current.options.findIndex(([key]) => key === value));
      else input.value = kind === "range" ? toSlider(value) : value;
    }
    latest.current = { ...props, value, show };
    React.useLayoutEffect(show, [value, JSON.stringify([options, props.event, props.low, props.high])]);

    React.useEffect(() => {
      const input = ref.current;
      function current() {
        const { kind, options, append, event, log } = latest.current;
        let value = kind === "checkbox" ? input.checked : kind === "select" ? options[input.selectedIndex][0] : input.value;
        if (kind === "range") value = log ? Number(Math.exp(value).toPrecision(3)) : Number(value);
        return { ...event, value: append ? [...append, value] : value };
      }
      function slide() {
        const { kind, echo } = latest.current;
        if (kind !== "range") return;
        lab.gesture.move(current());
        if (echo) lab.live.set("cards", { [echo]: String(current().value) });
      }
      async function commit() {
        const { kind, value } = latest.current;
        const reply = await (kind === "range" ? lab.gesture.end() : lab.send(current(), input));
        if (reply?.error || (kind === "select" && value === null)) latest.current.show();
      }
      input.addEventListener("input", slide);
      input.addEventListener("change", commit);
      const release = () => latest.current.kind === "range" && setTimeout(lab.gesture.end);
      input.addEventListener("pointerup", release);
    }, [kind === "select"]);

    const common = { ref, "aria-label": label };
    if (kind === "select") return h("select", common, options.map(([, text], j) => h("option", { key: j }, text)));
    if (kind !== "range") return h("input", { ...common, type: kind, placeholder: props.placeholder, autoComplete: "off" });
    const range = { min: toSlider(props.low), max: toSlider(props.high), step: props.step ?? "any" };
    return h("input", { ...common, ...range, type: kind, "aria-valuetext": props.text ?? String(props.value) });
  };

  const pressable = (event, content) =>
    event ? h("button", { type: "button", className: "plain", "data-event": JSON.stringify(event) }, content) : content;

  lab.Grid = function ({ id, label, columns, rows, live }) {
    const head = columns.map((column, j) =>
      h("th", { key: j, scope: "col", title: column.tip, className: column.text ? "text" : null },
        pressable(column.event, column.label)));
    const changes = useLive(live);
    const body = rows.map((row, i) => ({ ...row, ...changes?.[i] })).map((row, i) =>
      h("tr", { key: i, className: row.kind, style: { "--colour": row.colour } },
        row.cells.map((text, j) =>
          j
            ? h("td", { key: j, className: columns[j]?.text ? "text" : text === "…" ? "waiting" : null }, text)
            : h("th", { key: j, scope: "row", className: columns[0].text ? "text" : null },
                row.colour && h("i", { className: "swatch" }),
                pressable(row.event, text),
                row.badge && h("span", { className: `badge ${row.badge}` }, row.badge)))));
    return h("div", { className: "scroller", tabIndex: 0, role: "group", "aria-label": label },
      h("table", { id, "aria-label": label }, h("thead", null, h("tr", null, head)), h("tbody", null, body)));
  };

  lab.Text = ({ id, text, live }) => h("p", { id }, useLive(live) ?? text);
})(window.knotlab);
