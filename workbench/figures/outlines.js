// A lab's plot from fewer parts. canvas.py puts this file first.
// Plotly makes and styles a node for every bar, stroke and label of a trace, but only one for a layout shape,
// however many outlines its path has. So bars and outlines go to Plotly as one shape for each colour.

const CLEAR = "rgba(0,0,0,0)";
const DIGIT = 7; // pixels: the widest that a digit on an axis may be
const TICK_LABELS = 18; // pixels from the time axis down to its title

const isOutlines = (trace) => trace.type === "scatter" && trace.mode === "lines";
const isBars = (trace) => trace.type === "bar";
const isLabels = (trace) => trace.mode === "text";
const hasAxes = (layout) => layout.xaxis.visible !== false; // a diagram has none that show
const itemOf = (values, i) => (Array.isArray(values) ? values[i] : values);
const innerWidthOf = ({ width, margin }) => width - margin.l - margin.r;
const pixelOf = (layout) => (layout.xaxis.range[1] - layout.xaxis.range[0]) / innerWidthOf(layout); // y is in pixels

function pathShape(trace, path, fillcolor, line) {
  const place = { xref: "x", yref: trace.yaxis ?? "y", layer: "between" };
  return { type: "path", name: trace.name, path, fillcolor, fillrule: "nonzero", line, ...place };
}

/** The corners of each of a trace's lines. A null ends a line. */
function cornersOf({ x, y, line }) {
  const lines = [[]];
  x.forEach((across, i) => {
    const corners = lines.at(-1);
    if (across === null) return lines.push([]);
    if (line.shape === "hv" && corners.length) {
      if (y[i] === y[i - 1] && i < x.length - 1) return; // no step here
      corners.push([across, y[i - 1]]);
    }
    corners.push([across, y[i]]);
  });
  return lines.filter((corners) => corners.length);
}

/** A path through some corners, in as few numbers as will do: Plotly reads each several times. */
function pathThrough(corners) {
  return corners.map(([x, y], i) => {
    if (i === 0) return `M${x},${y}`;
    const [lastX, lastY] = corners[i - 1];
    if (y === lastY) return `H${x}`;
    return x === lastX ? `V${y}` : `L${x},${y}`;
  }).join("");
}

/** A trace of lines as a shape, or as none if nothing of it shows. A band is filled down to the trace before it. */
function outlineShapes(trace, before) {
  const { color, width, dash } = trace.line, isFilled = trace.fill === "toself" || trace.fill === "tonexty";
  if (!isFilled && (width === 0 || color === CLEAR)) return [];
  let lines = cornersOf(trace);
  if (trace.fill === "tonexty") lines = [[...lines.flat(), ...cornersOf(before).flat().reverse()]];
  const path = lines.map((corners) => pathThrough(corners) + (isFilled ? "Z" : "")).join("");
  return path ? [pathShape(trace, path, isFilled ? trace.fillcolor : CLEAR, { color, width, dash })] : [];
}

/** Level bars as a shape for each look. Narrow ones come last, so that no neighbour's edge covers them. */
function barShapes(trace, pixel) {
  const { color, line } = trace.marker, looks = new Map();
  trace.base?.forEach((left, i) => {
    const fill = itemOf(color, i), edge = { color: itemOf(line.color, i), width: itemOf(line.width, i) };
    const look = `${fill} ${edge.color} ${edge.width}`;
    if (!looks.has(look)) looks.set(look, pathShape(trace, "", fill, edge));
    const length = edge.width ? trace.x[i] : Math.max(trace.x[i], 1.5 * pixel); // or a thin one would not show
    const half = itemOf(trace.width, i) / 2;
    looks.get(look).path += `M${left},${trace.y[i] - half}H${left + length}V${trace.y[i] + half}H${left}Z`;
  });
  const isNarrow = (shape) => shape.fillcolor === shape.line.color; // see _add_solid in timelines.py
  return [...looks.values()].sort((one, other) => isNarrow(one) - isNarrow(other));
}

/** The heads of a trace of arrows, without its unseen marks at their tails. See flag_arrows.py. */
function arrowHeads(trace, pixel) {
  const tips = [...trace.x.keys()].filter((i) => trace.marker.size[i]);
  const [x, y] = [trace.x, trace.y].map((values) => tips.map((i) => values[i]));
  const radians = tips.map((i) => Math.atan2((trace.x[i] - trace.x[i - 1]) / pixel, trace.y[i - 1] - trace.y[i]));
  const angle = radians.map((turn) => (turn * 180) / Math.PI);
  const marker = { ...trace.marker, size: trace.marker.size[tips[0]], angleref: "up", angle };
  return { ...trace, mode: "markers", x, y, marker };
}

/** Give the labels of the axes room and the title a fixed place. To measure a label, Plotly lays out the page. */
function withFixedLabels(layout) {
  if (!hasAxes(layout)) return layout;
  const { title, ...xaxis } = layout.xaxis;
  const widest = DIGIT * Math.round(xaxis.range[1]).toLocaleString("en").length;
  const fixed = { ...layout, xaxis, margin: { ...layout.margin, r: Math.max(layout.margin.r, widest / 2) } };
  xaxis.nticks = Math.max(2, Math.min(xaxis.nticks, Math.floor(innerWidthOf(fixed) / widest)));
  for (const name of ["xaxis", "yaxis", "yaxis2"])
    if (fixed[name]) fixed[name] = { ...fixed[name], ticklabeloverflow: "allow", tickangle: 0 };
  const place = { xref: "paper", x: 0.5, yref: "paper", y: 0, yanchor: "top", yshift: -TICK_LABELS };
  return { ...fixed, annotations: [{ text: title.text, font: title.font, showarrow: false, borderpad: 0, ...place }] };
}

/** The traces and the layout for Plotly. Shapes and labels have no hover: `hoverable` adds unseen traces for it. */
function withShapes(traces, layout, hoverable) {
  const pixel = pixelOf(layout), data = [], shapes = [];
  const covered = new Set(); // the y axes that have kept a trace, which later outlines must stay above
  function keep(trace) {
    data.push(trace);
    covered.add(trace.yaxis);
  }
  function keepHover(trace) {
    if (hoverable && trace.hoverinfo !== "skip") data.push({ ...trace, opacity: 0, fill: "none", text: "" });
  }
  traces.forEach((trace, i) => {
    if (isLabels(trace)) {
      if (hasAxes(layout)) data.push(trace); // such a plot is redrawn whole in any case
      else keepHover(trace);
    } else if (trace.name === "flags") {
      shapes.push({ ...outlineShapes(trace)[0], opacity: trace.opacity });
      keep(arrowHeads(trace, pixel));
    } else if (covered.has(trace.yaxis) || !(isOutlines(trace) || isBars(trace))) {
      keep(isBars(trace) ? { ...trace, text: "" } : trace);
    } else {
      shapes.push(...(isOutlines(trace) ? outlineShapes(trace, traces[i - 1]) : barShapes(trace, pixel)));
      keepHover(trace);
    }
  });
  return [data, { ...layout, shapes }];
}
