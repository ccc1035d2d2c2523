// Draws the bars, outlines and labels of a lab's plots straight into SVG, in a fraction of the time that Plotly takes.
// It reads the same traces as Plotly, and knows just the attributes that those plots use. canvas.js follows this file.

const HOVER_REACH = 20; // pixels from a point, within which it shows its words
const ON_A_BAR = 8; // a point that is nearer than this comes before the bar under the pointer
const LINE_HEIGHT = 1.3;
const ANCHORS = { "middle left": "end", "middle center": "middle", "middle right": "start" };
const DASHES = { solid: "none", dot: "3px,3px" };
const TAGS = /(<\/?b>|<span style="color:#\w+">|<\/span>)/;

/** An attribute is either one value for all the points, or a value for each. */
const at = (attribute, i) => (Array.isArray(attribute) ? attribute[i] : attribute);
const short = (pixels) => Math.round(pixels * 100) / 100;
const place = (axis, value) => short(axis._offset + axis.l2p(value));
const yAxisOf = (trace, axes) => (trace.yaxis === "y2" ? axes.yaxis2 : axes.yaxis);

/** The axes of a diagram, which shows none, in the form that Plotly gives its own. */
function hiddenAxes({ width, height, margin, xaxis, yaxis }) {
  const axis = ([first, last], _offset, _length) =>
    ({ _offset, _length, l2p: (value) => ((value - first) / (last - first)) * _length });
  return {
    xaxis: axis(xaxis.range, margin.l, width - margin.l - margin.r),
    yaxis: axis([yaxis.range[1], yaxis.range[0]], margin.t, height - margin.t - margin.b),
  };
}

/** The lines of some Plotly markup, with bold and colour as elements called `tag`. Anything else stays text. */
function markupLines(markup, tag) {
  const convert = (part, i) => {
    if (i % 2 === 0) return part.replaceAll("<", "&lt;").replace(/[\r\n]/g, " ");
    if (part.startsWith("</")) return `</${tag}>`;
    return part === "<b>" ? `<${tag} style="font-weight:bold">` : part.replace("span", tag);
  };
  return markup.split("<br>").map((line) => line.split(TAGS).map(convert).join(""));
}

function label(markup, x, y, anchor, size, colour) {
  const lines = markupLines(markup, "tspan");
  const baseline = short(y + size / 4 - ((lines.length - 1) * LINE_HEIGHT * size) / 2);
  const words = lines.length === 1 ? lines[0]
    : lines.map((line, i) => `<tspan x="${x}" y="${baseline + i * LINE_HEIGHT * size}">${line}</tspan>`).join("");
  return `<text x="${x}" y="${baseline}" text-anchor="${anchor}" font-size="${size}" color="${colour}">${words}</text>`;
}

/** Where each bar of a trace lies, in pixels. */
function barBoxes(trace, { xaxis, yaxis }) {
  return (trace.base ?? []).map((base, i) => {
    const [top, bottom] = [-0.5, 0.5].map((side) => place(yaxis, trace.y[i] + side * at(trace.width, i)));
    return { left: place(xaxis, base), right: place(xaxis, base + trace.x[i]), top, bottom };
  });
}

/** Where each point of a trace lies, in pixels. A break in a line is null. */
function pointsOf(trace, axes) {
  const yaxis = yAxisOf(trace, axes);
  return trace.x.map((x, i) => (x === null ? null : [place(axes.xaxis, x), place(yaxis, trace.y[i])]));
}

function isInView([x], { xaxis }) {
  return xaxis._offset - 0.5 <= x && x <= xaxis._offset + xaxis._length + 0.5;
}

let ruler = null;
function widthOf(markup, font) {
  ruler ??= document.createElement("canvas").getContext("2d");
  ruler.font = font;
  return ruler.measureText(markup.replace(/&#?\w+;/g, "&")).width;
}

/** The names in bars, all at the largest size at which they fit. One that would have to be tiny is left out. */
function barLabels({ text, textfont }, boxes, { font, uniformtext }) {
  const fitting = boxes.flatMap((box, i) => {
    if (!text?.[i]) return [];
    const scale = (box.right - box.left - 6) / widthOf(text[i], `${textfont.size}px ${font.family}`);
    const size = textfont.size * Math.min(scale, 1);
    return size >= uniformtext.minsize ? [{ ...box, size, name: text[i] }] : [];
  });
  const size = short(Math.min(...fitting.map(({ size }) => size)));
  return fitting.map(({ left, right, top, bottom, name }) =>
    label(name, (left + right) / 2, (top + bottom) / 2 + 1, "middle", size, textfont.color)).join("");
}

function drawBars(trace, axes, layout) {
  const { color, line } = trace.marker, boxes = barBoxes(trace, axes);
  const bars = boxes.map(({ left, right, top, bottom }, i) => {
    const edge = at(line.width, i);
    if (!edge && right - left < 2) [left, right] = [Math.floor(left), Math.ceil(right)]; // so that it shows
    const paint = `fill="${at(color, i)}" stroke="${at(line.color, i)}" stroke-width="${edge}"`;
    return `<path d="M${left},${top}H${right}V${bottom}H${left}Z" ${paint}/>`;
  });
  return `<g class="wb-bars">${bars.join("")}${barLabels(trace, boxes, layout)}</g>`;
}

/** The corners of a trace's line, which may go in steps. */
function cornersOf(trace, axes) {
  const points = pointsOf(trace, axes);
  if (trace.line.shape !== "hv") return points;
  return points.flatMap((point, i) => (i ? [[point[0], points[i - 1][1]], point] : [point]));
}

/** A line, an outline, or a band down to the line of the trace `before`. */
function drawLine(trace, before, axes) {
  const { color, width, dash = "solid" } = trace.line;
  let corners = cornersOf(trace, axes);
  if (trace.fill === "tonexty") corners = corners.concat(cornersOf(before, axes).reverse());
  const path = corners.map((corner, i) => (corner ? `${corners[i - 1] ? "L" : "M"}${corner}` : "")).join("");
  const fill = ["toself", "tonexty"].includes(trace.fill) ? trace.fillcolor : "none";
  const stroke = width ? `stroke="${color}" stroke-width="${width}" stroke-dasharray="${DASHES[dash] ?? dash}"` : "";
  return `<path class="wb-outline" d="${path}" fill="${fill}" ${stroke} opacity="${trace.opacity ?? 1}"/>`;
}

// Each is ten pixels in size. An arrow has its tip at the point, and heads right.
const SYMBOLS = {
  x: "M0,2.8L2.8,5.6L5.6,2.8L2.8,0L5.6,-2.8L2.8,-5.6L0,-2.8L-2.8,-5.6L-5.6,-2.8L-2.8,0L-5.6,2.8L-2.8,5.6Z",
  "triangle-up": "M-5.8,2.5H5.8L0,-5Z",
  arrow: "M0,0L-9.5,3.1V-3.1Z",
};

function drawMarkers(trace, axes) {
  const { symbol, size, color, line, angleref } = trace.marker, points = pointsOf(trace, axes);
  return points.map((point, i) => {
    const scale = at(size, i) / 10;
    if (!point || !scale || !isInView(point, axes)) return "";
    const from = angleref === "previous" ? points[i - 1] : point;
    const degrees = (Math.atan2(point[1] - from[1], point[0] - from[0]) * 180) / Math.PI;
    return `<path class="wb-marker" d="${SYMBOLS[symbol]}" transform="translate(${point}) rotate(${degrees}) scale(${scale})"
      fill="${color}" stroke="${line.color ?? "none"}" stroke-width="${line.width / scale}" opacity="${trace.opacity ?? 1}"/>`;
  }).join("");
}

function drawLabels(trace, axes) {
  const { size, color } = trace.textfont;
  return pointsOf(trace, axes).map((point, i) => {
    if (!trace.text[i] || !isInView(point, axes)) return "";
    return label(trace.text[i], ...point, ANCHORS[at(trace.textposition, i)], size, at(color, i));
  }).join("");
}

/** A plot's traces as SVG, in Plotly's order: bars lie under the rest, but for what has a lower `zorder`. */
function drawMarks({ data, layout }, axes) {
  const { _offset: left, _length: width } = axes.xaxis, height = layout.height;
  const view = `x="${left}" width="${width}" height="${height}" viewBox="${left} 0 ${width} ${height}"`;
  const clipped = (svg) => `<svg ${view}>${svg}</svg>`;
  const [under, bars, over] = [[], [], []];
  data.forEach((trace, i) => {
    if (trace.type === "bar") return bars.push(clipped(drawBars(trace, axes, layout)));
    const layer = trace.zorder < 0 ? under : over;
    if (trace.mode.includes("lines")) layer.push(clipped(drawLine(trace, data[i - 1], axes)));
    if (trace.mode.includes("markers")) layer.push(drawMarkers(trace, axes));
    if (trace.mode.includes("text")) layer.push(drawLabels(trace, axes));
  });
  return [...under, ...bars, ...over].join("");
}

function hoverWords(trace, i) {
  if (!trace.hovertemplate) return at(trace.hovertext, i);
  const words = trace.hovertemplate.replace("<extra></extra>", "");
  return words.replace(/%\{(\w+):,\}/g, (_, column) => trace[column][i].toLocaleString("en"));
}

/** The words of what lies nearest to a place, as HTML, or "". Of two bars as near, the thinner speaks. */
function wordsNear({ data }, axes, x, y) {
  if (!isInView([x], axes)) return "";
  const near = data.filter((trace) => trace.hovertext || trace.hovertemplate).flatMap((trace) => {
    if (trace.type !== "bar")
      return pointsOf(trace, axes).map((point, i) => ({ trace, i, distance: Math.hypot(point[0] - x, point[1] - y) }));
    return barBoxes(trace, axes).flatMap(({ left, right, top, bottom }, i) => {
      const beside = Math.max(left - x, x - right, 0), isInRow = Math.abs(y - (top + bottom) / 2) <= Math.max(5, (bottom - top) / 2);
      return isInRow && beside <= 2 ? [{ trace, i, distance: ON_A_BAR + beside, width: right - left }] : [];
    });
  }).filter(({ trace, i, distance }) => distance <= HOVER_REACH && hoverWords(trace, i));
  near.sort((one, other) => one.distance - other.distance || one.width - other.width);
  return near.length ? markupLines(hoverWords(near[0].trace, near[0].i), "span").join("<br>") : "";
}
