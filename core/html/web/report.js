// Adds filtering, zooming and arrow keys to a timeline, which reads and folds without them.
"use strict";

(function () {
  const SVG = "http://www.w3.org/2000/svg";
  const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE;
  const INTERVALS = [1, 10, 100, 500, SECOND, 2 * SECOND, 5 * SECOND, 10 * SECOND, 15 * SECOND,
    30 * SECOND, MINUTE, 2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR];
  const MOST_TICKS = 8;
  const NARROWEST_VIEW = 1 / 2000;
  const SHORTEST_DRAG = 5; // pixels

  function formatTick(time, interval) {
    const hours = Math.floor(time / HOUR), minutes = Math.floor(time % HOUR / MINUTE);
    const seconds = time % MINUTE / SECOND;
    const pad = (number) => (number < 10 ? "0" : "") + number;

    if (time < MINUTE) return `${seconds}s`;
    return (hours ? `${hours}h${pad(minutes)}m` : `${minutes}m`) +
      (interval < MINUTE ? `${pad(seconds)}s` : "");
  }

  function tickInterval(span) {
    let interval = INTERVALS.find((each) => span <= each * MOST_TICKS) || HOUR;

    while (span > interval * MOST_TICKS) interval *= 2;
    return interval;
  }

  function draw(parent, tag, attributes) {
    const shape = parent.appendChild(document.createElementNS(SVG, tag));

    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    return shape;
  }

  // The view is `from` and `span`, as fractions of the whole scale.
  function makeView(timeline) {
    const length = Number(timeline.dataset.length);
    const axis = timeline.querySelector(".axis svg"), grid = timeline.querySelector(".grid svg");
    let from = 0, span = 1;

    function drawTicks() {
      const start = from * length, shown = span * length, interval = tickInterval(shown);

      timeline.querySelectorAll(".axis text, .grid line").forEach((tick) => tick.remove());
      for (let at = Math.ceil(start / interval) * interval; at < start + shown; at += interval) {
        const x = `${100 * (at - start) / shown}%`;

        draw(grid, "line", {x1: x, x2: x, y2: "100%"});
        if (at + interval / 2 < start + shown)
          draw(axis, "text", {x, dx: 3, y: "70%"}).textContent = formatTick(at, interval);
      }
    }

    // `left` and `width` are fractions of the present view.
    function move(left, width) {
      const start = from + left * span;

      span = Math.min(Math.max(span * width, NARROWEST_VIEW), 1);
      from = Math.min(Math.max(start, 0), 1 - span);
      timeline.style.setProperty("--zoom", 1 / span);
      timeline.style.setProperty("--from", from);
      drawTicks();
    }

    return {move, reset: () => move(0, Infinity)};
  }

  function zoomOnDrag(timeline, view) {
    const selection = timeline.querySelector(".selection");
    let drag = null, dragged = false;

    function range(event) {
      const box = timeline.querySelector(".axis svg").getBoundingClientRect();
      const [left, right] = [drag, event.clientX].sort((a, b) => a - b)
        .map((x) => Math.min(Math.max((x - box.left) / box.width, 0), 1));

      return [left, right - left];
    }

    timeline.addEventListener("mousedown", (event) => {
      drag = event.button === 0 && event.target.closest(".track") ? event.clientX : null;
      dragged = false;
    });
    document.addEventListener("mousemove", (event) => {
      if (drag === null) return;
      const [left, width] = range(event);

      selection.setAttribute("x", `${100 * left}%`);
      selection.setAttribute("width", `${100 * width}%`);
    });
    document.addEventListener("mouseup", (event) => {
      dragged = drag !== null && Math.abs(event.clientX - drag) >= SHORTEST_DRAG;
      if (dragged) view.move(...range(event));
      selection.setAttribute("width", 0);
      drag = null;
    });
    // A drag that ends on the row where it began must not fold it.
    timeline.addEventListener("click", (event) => {
      if (dragged) event.preventDefault();
      dragged = false;
    });
  }

  // Returns a function that applies the controls' present values.
  function makeFilter(timeline, rows, folds) {
    const text = timeline.querySelector("[name=filter]");
    const critical = timeline.querySelector("[name=critical]");
    const steps = rows.filter((row) => row.id);
    const keys = steps.map((row) => row.title.split("\n")[0].toLowerCase());
    let openBefore = null;

    return function () {
      const wanted = text.value.trim().toLowerCase(), active = wanted !== "" || critical.checked;
      const holding = new Set(), inMatch = new Set();
      let matches = 0;

      if (active && !openBefore) openBefore = new Set(folds.filter((fold) => fold.open));
      steps.forEach((row, i) => {
        const named = keys[i].includes(wanted) || foldsAround(row).some((up) => inMatch.has(up));
        const match = named && (!critical.checked || row.classList.contains("on-path"));

        if (row.tagName !== "SUMMARY") row.hidden = !match;
        else if (named && wanted) inMatch.add(row.parentNode);
        if (!match) return;
        matches++;
        for (let up = row.closest("details"); up; up = up.parentNode.closest("details"))
          holding.add(up);
      });
      for (const fold of folds) {
        fold.hidden = active && !holding.has(fold);
        if (openBefore) fold.open = active || openBefore.has(fold);
      }
      if (!active) openBefore = null;
      timeline.querySelector("output").value = active ? `${matches} of ${steps.length} rows` : "";
    };
  }

  function foldsAround(row) {
    const folds = [];
    let up = row.tagName === "SUMMARY" ? row.parentNode : row;

    while ((up = up.parentNode.closest("details"))) folds.push(up);
    return folds;
  }

  function isInSight(row) {
    return !row.closest("[hidden]") && foldsAround(row).every((fold) => fold.open);
  }

  // The rows are one stop for the tab key, and the arrow keys move among them.
  function walkRows(timeline, rows) {
    const inspector = timeline.querySelector(".inspector");
    let current = rows[0];

    function makeCurrent(row) {
      current.tabIndex = -1;
      current = row;
      row.tabIndex = 0;
    }

    rows.forEach((row) => { row.tabIndex = row === current ? 0 : -1; });
    timeline.addEventListener("focusin", (event) => {
      const row = event.target.closest(".rows .row");

      if (!row) return;
      makeCurrent(row);
      if (!row.title) return;
      inspector.firstChild.textContent = row.title.split("\n").join(" \u00b7 ");
      inspector.hidden = false;
    });
    inspector.lastChild.addEventListener("click", () => { inspector.hidden = true; });
    timeline.querySelector(".rows").addEventListener("keydown", (event) => {
      const at = rows.indexOf(current), fold = current.tagName === "SUMMARY" && current.parentNode;
      let next = null;

      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key === "ArrowDown") next = rows.slice(at + 1).find(isInSight);
      else if (event.key === "ArrowUp") next = rows.slice(0, at).reverse().find(isInSight);
      else if (event.key === "Enter" && current.querySelector("a")) current.querySelector("a").click();
      else if (event.key === "Escape") inspector.hidden = true;
      else if (event.key === "ArrowRight" && fold) fold.open = true;
      else if (event.key === "ArrowLeft" && fold.open) fold.open = false;
      else if (event.key === "ArrowLeft") next = foldsAround(current).map((up) => up.firstElementChild)[0];
      else return;
      event.preventDefault();
      if (next) next.focus();
    });
    // Folding or filtering may hide that one stop.
    return () => makeCurrent(isInSight(current) ? current : rows.find(isInSight) || current);
  }

  function enhance(timeline) {
    const rows = Array.from(timeline.querySelectorAll(".rows .row"));
    const folds = Array.from(timeline.querySelectorAll("details"));
    const controls = timeline.querySelector(".controls");
    const view = makeView(timeline), filter = makeFilter(timeline, rows, folds);
    const keepReachable = walkRows(timeline, rows);
    const actions = {
      unfold: () => folds.forEach((fold) => { fold.open = true; }),
      fold: () => folds.forEach((fold) => { fold.open = false; }),
      in: () => view.move(0.25, 0.5),
      out: () => view.move(-0.5, 2),
      earlier: () => view.move(-0.25, 1),
      later: () => view.move(0.25, 1),
      reset: view.reset,
    };
    const shortcuts = {"+": "in", "=": "in", "-": "out", "a": "earlier", "d": "later", "0": "reset"};

    function reveal(id) {
      const row = rows.find((each) => each.id && `#${each.id}` === id);

      if (!row) return;
      controls.querySelector("[name=filter]").value = "";
      controls.querySelector("[name=critical]").checked = false;
      filter();
      foldsAround(row).forEach((fold) => { fold.open = true; });
      row.focus();
    }

    zoomOnDrag(timeline, view);
    controls.addEventListener("input", () => {
      filter();
      keepReachable();
    });
    controls.addEventListener("click", (event) => {
      if (event.target.tagName === "BUTTON") actions[event.target.name]();
      keepReachable();
    });
    timeline.addEventListener("keydown", (event) => {
      const plain = !event.ctrlKey && !event.metaKey && !event.altKey;

      if (plain && event.target.type !== "search" && shortcuts[event.key])
        actions[shortcuts[event.key]]();
    });
    document.addEventListener("click", (event) => {
      if (event.target.matches("a.key")) reveal(event.target.getAttribute("href"));
    });
    controls.hidden = false;
    timeline.querySelector(".inspector").hidden = matchMedia("(max-width: 760px)").matches;
    reveal(location.hash);
    // Going back, a browser fills the controls in again after this script has run, with no event.
    window.addEventListener("pageshow", () => setTimeout(() => controls.dispatchEvent(new Event("input"))));
  }

  document.querySelectorAll(".timeline").forEach(enhance);
})();
