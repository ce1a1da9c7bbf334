/* The React side of Grid, Scrolling and Text in components/blocks/widgets.py. A frame of a gesture overrides their values until it ends. */
(function (lab) {
  const h = (...parts) => React.createElement(...parts);
  const values = new Map(), listeners = new Set();
  const changed = () => listeners.forEach((listener) => listener());
  const subscribe = (listener) => (listeners.add(listener), () => listeners.delete(listener));
  const useLive = (key) => React.useSyncExternalStore(subscribe, () => values.get(key)?.value);

  lab.live = {
    /* `updates` holds the values of each panel, by their keys. */
    set(updates) {
      for (const [panel, own] of Object.entries(updates)) {
        Object.entries(own).forEach(([key, value]) => values.set(key, { panel, value }));
      }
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

  const pressable = (event, content) =>
    event ? h("button", { type: "button", className: "plain", "data-event": JSON.stringify(event) }, content) : content;

  /* Whether a table is too wide for its place. It is measured unfolded, whenever its contents or its place change. */
  function useFolding(scroller, wide, contents) {
    React.useLayoutEffect(() => {
      const box = scroller.current;
      if (wide) return;
      function measure() {
        box.classList.remove("folded");
        box.classList.toggle("folded", box.scrollWidth > box.clientWidth + 1);
      }
      let width = null;
      const observer = new ResizeObserver(() => width !== box.clientWidth && ((width = box.clientWidth), requestAnimationFrame(measure)));
      observer.observe(box);
      measure();
      return () => observer.disconnect();
    }, [contents]);
  }

  function Table({ id, label, columns, rows }) {
    const kindOf = (j, text) => (columns[j]?.text ? "text" : text === "…" ? "waiting" : null);
    const head = columns.map((column, j) =>
      h("th", { key: j, scope: "col", title: column.tip, className: kindOf(j), "data-term": column.term, style: { "--colour": column.colour } }, pressable(column.event, column.label)));
    const body = rows.map((row, i) =>
      h("tr", { key: i, className: row.kind, style: { "--colour": row.colour } },
        row.cells.map((text, j) =>
          j
            ? h("td", { key: j, className: kindOf(j, text) }, text)
            : h("th", { key: j, scope: "row", className: kindOf(0) },
                row.colour && h("i", { className: "swatch" }),
                pressable(row.event, text),
                row.badge && h("span", { className: `badge ${row.badge}` }, row.badge)))));
    return h("table", { id, "aria-label": label }, h("thead", null, h("tr", null, head)), h("tbody", null, body));
  }

  lab.Grid = function ({ id, label, live, wide, ...given }) {
    const now = useLive(live), scroller = React.useRef();
    const columns = now?.columns ?? given.columns;
    const rows = now?.rows.map((row, i) => ({ ...row, cells: row.cells.map((text, j) => text ?? given.rows[i]?.cells[j]) })) ?? given.rows;
    useFolding(scroller, wide, given.rows);
    const longest = Math.max(6, ...given.rows.flatMap((row) => row.cells.filter((_, j) => j && !columns[j]?.text).map((text) => text.length)));
    return h("div", { ref: scroller, className: wide ? "scroller wide" : "scroller", tabIndex: 0, role: "group", "aria-label": label, style: { "--cell": `${longest + 1.5}ch` } },
      h(Table, { id, label, columns, rows }));
  };

  /* The table stays in view while a tall, empty box scrolls under it, and shows the rows for that place. */
  lab.Scrolling = function ({ first, total, event, rows, ...rest }) {
    const IN_VIEW = 16, ROW = 24, TALLEST = 1e6;
    const [top, setTop] = React.useState(first), asking = React.useRef(), box = React.useRef();
    const last = Math.max(0, total - IN_VIEW), start = Math.min(top, last);
    const held = start >= first && Math.min(start + IN_VIEW, total) <= first + rows.length;
    const travel = Math.min(last * ROW, TALLEST);
    React.useLayoutEffect(() => void (box.current.scrollTop = (start / (last || 1)) * travel), [total]);
    React.useEffect(() => {
      clearTimeout(asking.current);
      if (!held) asking.current = setTimeout(() => lab.send({ ...event, value: Math.max(0, start - (rows.length >> 1) + (IN_VIEW >> 1)) }), 40);
      return () => clearTimeout(asking.current);
    }, [start, held, first]);
    const from = Math.max(0, Math.min(start - first, rows.length - IN_VIEW));
    const onScroll = ({ currentTarget: { scrollTop } }) => setTop(Math.round(Math.min(1, scrollTop / (travel || 1)) * last));
    return h("div", { ref: box, onScroll, className: `scrolling wide${held ? "" : " outdated"}`, tabIndex: 0, role: "group", "aria-label": rest.label, style: { height: `${(Math.min(total, IN_VIEW) + 2) * ROW}px`, "--row": `${ROW}px` } },
      h("div", { style: { height: `calc(100% + ${travel}px)` } }, h(Table, { ...rest, rows: rows.slice(from, from + IN_VIEW) })));
  };

  /* An equation breaks between its terms, and not inside their brackets. */
  const terms = (equation) => equation.split(/(?<= )(?=[+−] (?![^()[\]]*[)\]]))/).map((term, j) => h("b", { key: j }, term));

  lab.Text = function ({ id, text, live, className }) {
    const shown = useLive(live) ?? text;
    if (typeof shown === "string") return h("p", { id, className }, shown);
    return h("div", { id, className }, shown.map((parts, i) => h("p", { key: i }, parts.map((part, j) => h("span", { key: j }, j ? part : terms(part))))));
  };
})(window.knotlab);
