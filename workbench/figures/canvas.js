// Draws a scene: {serial, head, plots: [{name, data, layout, highlights}], player}. See canvas.py.
// The time cursor lives in an SVG layer above each plot, so playing never calls Plotly or Python.

const page = (globalThis.ascendcWorkbench ??= { id: `${Date.now()}-${Math.random()}` });
page.plotly ??= new Promise((resolve) => (page.deliver = resolve));

const PLAY_MS = 9000;
const DOUBLE_CLICK_MS = 300;
const REACH = 12; // pixels to either side of a bar, within which a click may open it
const MOST_JOINS = 16;
const CONFIG = { displayModeBar: false, showTips: false, doubleClick: "reset" };
const LAB_CONFIG = { ...CONFIG, doubleClick: false }; // Plotly would go back to the range of the first run

function add(parent, tag, className, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.className = className;
  child.textContent = text;
  return child;
}

const fill = (template, value) => template.replace("{}", () => value);

const isDue = (panel) => panel.box.classList.contains("wb-due");

/** A figure may hold any trace, and is drawn only once. The plots of a lab are made of theme.py's pieces. */
const hasShapes = (spec) => spec.name !== "figure";

const isDark = () =>
  document.body.dataset.jpThemeLight === "false" || document.body.classList.contains("vscode-dark");

function initialize({ model }) {
  model.on("msg:custom", async (message, buffers) => {
    if (message.kind !== "plotly") return;
    // An AMD loader on the page would otherwise capture the bundle.
    const parts = ["const module = {exports: {}};", buffers[0], "\nexport default module.exports;"];
    const url = URL.createObjectURL(new Blob(parts, { type: "text/javascript" }));
    page.loaded = true;
    page.deliver((await import(url)).default);
    URL.revokeObjectURL(url);
  });
}

/** Plotly.react drops the node of an empty label, and never makes it again. A space keeps the node. */
function keepLabels(trace) {
  if (!Array.isArray(trace.text) || !trace.mode?.includes("text")) return trace;
  const count = Math.max(trace.text.length, trace.x?.length ?? 0);
  return { ...trace, text: Array.from({ length: count }, (_, i) => String(trace.text[i] ?? "") || " ") };
}

/** The traces and the layout that go to Plotly, and the labels that do not. */
function partsOf({ spec, layout, isPointedAt }) {
  if (hasShapes(spec)) return [...withShapes(spec.data, layout, isPointedAt), labelsOf(spec.data, layout)];
  // Plotly would take a second over the values in an instruction's cells.
  const values = spec.data.filter(({ name }) => layout.meta?.cells && name === "values");
  return [spec.data.filter((trace) => !values.includes(trace)), layout, labelsOf(values, layout)];
}

/** Plotly.react puts a changed shape above the others, and keeps those past the end of a shorter list. */
function tidyShapes(graph) {
  const groups = [...graph.querySelectorAll(".shape-group")];
  for (const group of groups.sort((one, other) => one.dataset.index - other.dataset.index)) {
    if (Number(group.dataset.index) < graph._fullLayout.shapes.length) group.parentNode.append(group);
    else group.remove();
  }
}

/** The layer above one plot: the cursor line, and the outlines lit at `time`. `bars` are those whose lines show. */
function drawCursor({ graph, layer, spec }, { time, bars }) {
  const { xaxis: x, yaxis: y, _size: size } = graph._fullLayout ?? {};
  let svg = "";
  if (x && time !== null) {
    const px = (value) => x._offset + Math.min(Math.max(x.l2p(value), 0), x._length);
    for (const [number, highlight] of (spec.highlights ?? []).entries()) {
      if (!highlight.intervals.some(([start, end]) => start <= time && time < end)) continue;
      const points = highlight.x.map((value, i) => `${px(value)},${y._offset + y.l2p(highlight.y[i])}`);
      const role = spec.name === "timeline" ? bars.get(number) ?? "wb-in-flight" : "";
      svg += `<polygon class="${role}" points="${points.join(" ")}" fill="${highlight.colour}"/>`;
    }
    if (spec.timed && x.range[0] <= time && time <= x.range[1])
      svg += `<path d="M${px(time)},${size.t}v${size.h}"/>`;
  }
  layer.innerHTML = svg;
  graph.classList.toggle("wb-following", time !== null);
}

/** Mark the hovered element in every picture of a layout, and on its strip of storage. See layouts.py. */
function drawElement({ graph, layer, spec }, point) {
  const follow = spec.layout.meta?.follow;
  if (!follow || !point.customdata) return;
  const { xaxis: x, yaxis: y } = graph._fullLayout, [row, column, ...offsets] = point.customdata;
  const px = (value) => x._offset + x.l2p(value), py = (value) => y._offset + y.l2p(value);
  layer.innerHTML = follow.panels.map(([left, scale], i) => {
    const [cx, cy] = [px(left + column + 0.5), py(row + 0.5)];
    return `<circle cx="${cx}" cy="${cy}" r="4" fill="#d55e00"/>
      <path fill="none" d="M${cx},${cy}L${px(left + offsets[i] * scale)},${py(follow.strip[0])}V${py(follow.strip[1])}"/>`;
  }).join("");
}

/** Frame the cells that go into one result with the hovered cell, and join them if few. See instructions.py. */
function drawLinked({ graph, layer, spec }, point) {
  const height = spec.layout.meta?.cells?.height;
  if (!height || point.data.name !== "cells") return;
  const { xaxis: x, yaxis: y } = graph._fullLayout, cells = point.data;
  const links = new Set(point.customdata.slice(2));
  const linked = cells.customdata.flatMap(([half, written, ...theirs], i) => {
    if (i !== point.pointIndex && !theirs.some((link) => links.has(link))) return [];
    const [left, right] = [-half, half].map((side) => x._offset + x.l2p(cells.x[i] + side));
    return [{ left, right, middle: (left + right) / 2, top: y._offset + y.l2p(cells.y[i]) - height / 2, written }];
  });
  let svg = linked.map(({ left, right, top }) =>
    `<rect class="wb-linked" x="${left}" y="${top}" width="${right - left}" height="${height}"/>`).join("");
  const [targets, sources] = [1, 0].map((written) => linked.filter((cell) => cell.written === written));
  if (sources.length * targets.length <= MOST_JOINS)
    for (const from of sources) for (const to of targets)
      svg += `<path d="M${from.middle},${from.top + height}L${to.middle},${to.top}" opacity="0.45"/>`;
  layer.innerHTML = svg;
}

/** The bar of a timeline's trace that a click means: the nearest in that row, and of two as near, the thinner. */
function barNear({ graph, spec }, trace, { clientX, clientY }) {
  const bars = spec.data.find(({ name }) => name === trace);
  if (!bars?.customdata) return null;
  const { xaxis: x, yaxis: y } = graph._fullLayout, box = graph.getBoundingClientRect();
  const [across, down] = [clientX - box.left - x._offset, clientY - box.top - y._offset];
  const near = bars.base.flatMap((base, i) => {
    const [left, right] = [x.l2p(base), x.l2p(base + bars.x[i])];
    const distance = Math.max(left - across, across - right, 0);
    const inRow = Math.abs(y.l2p(bars.y[i]) - down) <= Math.max(7, itemOf(bars.width, i) / 2);
    const inView = right >= 0 && left <= x._length;
    return inRow && inView && distance <= REACH ? [{ i, distance, width: right - left }] : [];
  });
  near.sort((one, other) => one.distance - other.distance || one.width - other.width);
  return near.length ? bars.customdata[near[0].i] : null;
}

/** Play, step and scrub. See player.py. `onMove` gets the cursor, whose time is null while the whole run is shown. */
function makePlayer(parent, words, onMove) {
  const box = add(parent, "div", "wb-player");
  const bar = add(box, "div", "wb-bar");
  const button = (name, text, title) =>
    Object.assign(add(bar, "button", `jupyter-button wb-${name}`, text), { title });
  const play = button("play", words.play, words.playTip);
  const back = button("back", words.back, words.backTip);
  const next = button("next", words.next, words.nextTip);
  const scrub = Object.assign(add(bar, "input", "wb-scrub"), { type: "range", ariaLabel: words.scrub });
  const clock = add(bar, "span", "wb-clock");
  const code = add(box, "div", "wb-code");
  let spec = null, time = null, chosen = null, frame = 0, bars = new Map();

  /** What one pipe is doing at the cursor. The row that was stepped to stands out, and so does its bar. */
  function showRow(parent, row, stepped) {
    const period = row.periods.find(([start, end]) => start <= time && time < end);
    if (!period && row.stop) return;
    const line = add(parent, "div", "wb-line");
    add(line, "b", "wb-pipe", row.name);
    if (!period) return add(line, "span", "wb-where", spec.idle);
    const [, , source, bar, tile, remark] = period, [where, text] = spec.lines[source];
    add(line, "code", "", text);
    add(line, "span", "wb-where", [where, tile === null ? "" : fill(words.tile, tile), remark].filter(Boolean).join(" · "));
    line.title = [...line.children].map((part) => part.textContent).join("  ");
    line.classList.toggle("wb-stepped", stepped);
    bars.set(bar, stepped ? "wb-stepped" : "wb-newest");
  }
  function move(to, step = null) {
    // The cursor stands only on cycles for which the script is exact.
    const strides = Math.floor((to - spec.start) / spec.stride);
    time = to === null ? null : to >= spec.end ? spec.end : spec.start + strides * spec.stride;
    [chosen, bars] = [step, new Map()];
    scrub.value = time === spec.end ? scrub.max : time ?? spec.start;
    const shown = spec.zoomed ? words.zoomed : words.whole;
    clock.textContent = time === null ? shown : fill(words.cycle, time.toLocaleString("en"));
    code.replaceChildren();
    if (time === null) add(add(code, "div", "wb-line"), "span", "wb-where", spec.hint);
    else spec.labels.forEach((label, variant) => {
      const lines = add(code, "div", "wb-lines");
      if (label) add(lines, "b", "wb-variant", label);
      spec.rows.forEach((row, number) => {
        if (row.variant === variant) showRow(lines, row, spec.steps[step]?.[1] === number);
      });
    });
    onMove({ time, bars });
  }
  function pause() {
    cancelAnimationFrame(frame);
    frame = 0;
    play.textContent = words.play;
  }
  function step(by) {
    pause();
    const { steps } = spec;
    let i = chosen !== null ? chosen + by
      : by > 0 ? steps.findIndex((s) => time === null || s[0] > time)
      : steps.findLastIndex((s) => time === null || s[0] < time);
    if (steps[i]) move(steps[i][0], i);
    else move(null);
  }
  play.onclick = () => {
    if (frame) return pause();
    const from = time === null || time >= spec.end ? spec.start : time, began = performance.now();
    play.textContent = words.pause;
    const tick = () => {
      const to = from + ((performance.now() - began) / PLAY_MS) * (spec.end - spec.start);
      frame = requestAnimationFrame(tick);
      if (to >= spec.end) pause();
      move(Math.min(to, spec.end));
    };
    tick();
  };
  back.onclick = () => step(-1);
  next.onclick = () => step(1);
  scrub.oninput = () => (pause(), move(Number(scrub.value)));
  return {
    pause,
    get cursor() { return { time, bars }; },
    load(player) {
      pause();
      const kept = player?.zoomed && time !== null && player.start <= time && time <= player.end ? time : null;
      [spec, time] = [player, null];
      box.hidden = !player;
      if (!player) return;
      const { start, end, stride } = player;
      Object.assign(scrub, { min: start, max: start + Math.ceil((end - start) / stride) * stride, step: stride });
      move(kept);
    },
  };
}

function render({ model, el }) {
  const words = model.get("words");
  const root = Object.assign(add(el, "div", "wb-canvas"), { lang: words.language });
  const progress = Object.assign(add(root, "progress", "wb-progress"), { hidden: true });
  const head = add(root, "div", "wb-head");
  const grid = add(root, "div", "wb-plots");
  const panels = new Map();
  const player = makePlayer(grid, words, (cursor) => panels.forEach((panel) => drawCursor(panel, cursor)));
  player.load(null);
  let scene = null, shown = null, awaited = 0, drawing = false, again = false, width = 0, closed = false;
  let Plotly = null, opened = false, clicked = 0;

  function makePanel(name) {
    const box = add(grid, "div", `wb-plot wb-${name}`);
    const graph = add(box, "div", "");
    const layer = addSvg(box, "svg");
    layer.classList.add("wb-layer");
    const panel = { box, graph, layer, buttons: add(box, "div", "wb-buttons") };
    panels.set(name, panel);
    box.onpointerenter = () => makeHoverable(panel);
    return panel;
  }
  /** Ask for a change to the picture of one instruction. See opening.py. */
  function ask(action, bar, serial = scene.serial) {
    opened = action === "open";
    model.send({ kind: "instruction", action, bar, serial });
  }
  function showButtons({ buttons, spec }) {
    buttons.replaceChildren();
    for (const { text, action, enabled } of spec.buttons ?? [])
      Object.assign(add(buttons, "button", "jupyter-button", text), { disabled: !enabled, onclick: () => ask(action) });
  }
  function zoomTo({ graph }, range, serial) {
    if (serial !== scene.serial) return; // the span belongs to a scene that has since been replaced
    if (scene.player) model.send({ kind: "zoom", range });
    else Plotly.relayout(graph, { "xaxis.range": [...range] });
  }
  function watchZoom(panel) {
    panel.graph.on("plotly_relayout", (change) => {
      drawLabels(panel.graph, panel.labels);
      drawCursor(panel, player.cursor);
      if (!panel.spec.timed || !scene.player) return;
      if (!Object.keys(change).some((key) => key.startsWith("xaxis"))) return;
      panel.key = null; // Plotly has moved the axis, so draw the answer even if it is the same as the last
      model.send({ kind: "zoom", range: "xaxis.range[0]" in change ? panel.graph.layout.xaxis.range : null });
    });
    // Plotly reports only a click that hits, which is too much to ask for a bar of one pixel.
    panel.graph.addEventListener("click", (event) => {
      clearTimeout(clicked);
      if (event.detail > 1 || !event.target.matches(".nsewdrag")) return;
      const [span, bar] = ["calls", "instructions"].map((trace) => barNear(panel, trace, event));
      // Wait, in case this is the first half of a double click.
      if (span) clicked = setTimeout(zoomTo, DOUBLE_CLICK_MS, panel, span, scene.serial);
      else if (bar) clicked = setTimeout(ask, DOUBLE_CLICK_MS, "open", bar, scene.serial);
    });
    panel.graph.on("plotly_doubleclick", () => {
      clearTimeout(clicked);
      if (panel.spec.timed && scene.player?.zoomed) model.send({ kind: "zoom", range: null });
    });
  }
  /** Find a plot's place on the page, and say whether it differs from what is drawn. */
  function measure(panel) {
    const { top, bottom } = panel.box.getBoundingClientRect();
    panel.isOffScreen = bottom < 0 || top > innerHeight;
    panel.isPointedAt = panel.box.matches(":hover");
    const across = panel.box.clientWidth || panel.layout?.width || 700; // JupyterLab hides all to change its theme
    const sized = { height: 400, width: across, ...panel.spec.layout };
    panel.layout = hasShapes(panel.spec) ? withFixedLabels(sized) : sized;
    const before = panel.key;
    panel.key = JSON.stringify([panel.spec.data, panel.layout]);
    return panel.key !== before || isDue(panel);
  }
  /** Hide a plot that is out of date, until it comes into view or is printed. */
  function putOff({ box }) {
    box.classList.add("wb-due");
    inView.unobserve(box); // so that it is reported afresh
    inView.observe(box);
  }
  function drawDue() {
    panels.forEach((panel) => isDue(panel) && drawPlot(panel).catch(fail));
  }
  function makeHoverable(panel) {
    if (!panel.drawn || panel.isPointedAt) return;
    panel.isPointedAt = true;
    if (hasShapes(panel.spec)) drawPlot(panel).catch(fail);
  }
  async function drawPlot(panel) {
    const { box, graph, spec } = panel, fresh = !panel.drawn;
    panel.drawn = true;
    box.classList.remove("wb-due");
    inView.unobserve(box);
    const [data, layout, labels] = partsOf(panel);
    panel.labels = labels;
    const config = hasShapes(spec) ? LAB_CONFIG : CONFIG;
    // Given a config, Plotly measures the page.
    await Plotly.react(graph, data.map(keepLabels), layout, fresh ? config : undefined);
    tidyShapes(graph);
    drawLabels(graph, panel.labels);
    drawCursor(panel, player.cursor);
    if (!fresh) return;
    watchZoom(panel);
    graph.on("plotly_hover", ({ points: [point] }) => (drawElement(panel, point), drawLinked(panel, point)));
    graph.on("plotly_unhover", () => panel.spec.layout.meta?.cells && panel.layer.replaceChildren());
  }
  async function paint() {
    const text = model.get("scene");
    const dark = root.classList.toggle("wb-dark", isDark()), swaps = new Map(Object.entries(model.get("dark")));
    scene = JSON.parse(text, dark ? (_, value) => swaps.get(value) ?? value : undefined);
    for (const [name, panel] of panels) {
      if (scene.plots.some((plot) => plot.name === name)) continue;
      Plotly.purge(panel.graph);
      inView.unobserve(panel.box);
      panel.box.remove();
      panels.delete(name);
    }
    for (const spec of scene.plots) Object.assign(panels.get(spec.name) ?? makePanel(spec.name), { spec });
    // Measure all before the page changes, or the browser would lay it out again for each.
    const changed = [...panels.values()].filter(measure);
    for (const { box, buttons, spec } of panels.values()) {
      box.style.height = `${spec.layout.height ?? 400}px`;
      box.classList.toggle("wb-standing", Boolean(spec.standing));
      box.classList.toggle("wb-cells", Boolean(spec.layout.meta?.cells));
      showButtons({ buttons, spec });
    }
    head.innerHTML = scene.head;
    if (text !== shown) player.load(scene.player);
    await Promise.all(changed.map((panel) => (panel.drawn && panel.isOffScreen ? putOff(panel) : drawPlot(panel))));
    if (scene.serial >= awaited) settle();
    shown = text;
    panels.forEach((panel) => drawCursor(panel, player.cursor));
    if (opened) panels.get("instruction")?.box.scrollIntoView({ block: "nearest" });
    opened = false;
    root.dataset.serial = scene.serial;
  }
  function settle() {
    progress.hidden = true;
    root.classList.remove("wb-stale");
  }
  function fail(error) {
    head.textContent = fill(words.failed, error);
    root.classList.add("wb-stale");
  }
  async function draw() {
    again = true;
    if (drawing) return;
    drawing = true;
    try {
      Plotly = await page.plotly;
      while (again && !closed) {
        again = false;
        await paint();
      }
    } catch (error) {
      fail(error);
    } finally {
      drawing = false;
    }
  }

  head.textContent = words.loading;
  if (!page.loaded) model.send({ kind: "plotly", page: page.id });
  model.on("change:scene", draw);
  model.on("msg:custom", ({ kind, serial, fraction }) => {
    if (kind !== "progress" || serial <= (scene?.serial ?? 0)) return;
    awaited = serial;
    progress.hidden = false;
    if (fraction) progress.value = fraction;
    else progress.removeAttribute("value");
    root.classList.add("wb-stale");
  });
  const resized = new ResizeObserver(() => {
    if (root.clientWidth && root.clientWidth !== width) draw();
    width = root.clientWidth;
  });
  resized.observe(root);
  const inView = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && drawDue());
  addEventListener("beforeprint", drawDue);
  const themed = new MutationObserver(draw);
  themed.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  return () => {
    closed = true;
    player.pause();
    resized.disconnect();
    themed.disconnect();
    inView.disconnect();
    removeEventListener("beforeprint", drawDue);
    panels.forEach(({ graph }) => Plotly.purge(graph));
  };
}

export default { initialize, render };
