// The words in a lab's bars and diagrams. canvas.py puts this file after outlines.js, and before canvas.js.
// Plotly builds each label of a trace twice, and redraws a whole plot when one of them changes. So these are
// written here, into Plotly's picture and at the places that its axes give.

const SVG = "http://www.w3.org/2000/svg";
const LINE = 1.3; // of the font size
const PADDING = 3; // pixels to either side of a name in its bar
const ANCHORS = { left: "end", center: "middle", right: "start" }; // by the side of its point that a label is on
const ABOVE = { top: 1, middle: 0.5, bottom: 0 }; // the share of a label that lies above its point
const TAGS = /(<\/?b>|<\/span>|<span style="color:[^"]*">)/; // with <br>, all the markup that labels have

const ruler = document.createElement("canvas").getContext("2d");
const unescaper = document.createElement("textarea");

const addSvg = (parent, tag) => parent.appendChild(document.createElementNS(SVG, tag));

/** Undo `plain` of theme.py. */
function unescaped(text) {
  if (!text.includes("&")) return text;
  unescaper.innerHTML = text;
  return unescaper.value;
}

/** The names in a trace's bars, all at the size of the tightest. One that would be too small is left out. */
function barNames(trace, layout, pixel) {
  const { size } = trace.textfont;
  ruler.font = `${size}px ${layout.font.family}`;
  const fitting = trace.text.map((name, i) =>
    size * Math.min(1, (trace.x[i] / pixel - 2 * PADDING) / ruler.measureText(unescaped(name)).width));
  const shown = [...fitting.keys()].filter((i) => trace.text[i] && fitting[i] >= layout.uniformtext.minsize);
  return {
    name: "names",
    x: shown.map((i) => trace.base[i] + trace.x[i] / 2),
    y: shown.map((i) => trace.y[i]),
    text: shown.map((i) => trace.text[i]),
    textfont: { ...trace.textfont, size: Math.min(size, ...shown.map((i) => fitting[i])) },
  };
}

/** The values in an instruction's cells, at a size that fits. See instructions.py. */
function cellValues(trace, layout) {
  const size = Math.min(trace.textfont.size, innerWidthOf(layout) / layout.meta.cells.digits / 0.63);
  return { ...trace, textfont: { ...trace.textfont, size } };
}

/** The names in bars and the labels of a diagram, as traces of text. */
function labelsOf(traces, layout) {
  return traces.filter((trace) => trace.text).flatMap((trace) => {
    if (isBars(trace)) return [barNames(trace, layout, pixelOf(layout))];
    if (!isLabels(trace) || hasAxes(layout)) return [];
    return [trace.name === "values" ? cellValues(trace, layout) : trace];
  });
}

/** Add one line of markup. Whatever is not one of `TAGS` stays text. */
function writeLine(parent, markup) {
  for (const [i, part] of markup.split(TAGS).entries()) {
    const isTag = i % 2 === 1;
    if (!isTag) parent.append(unescaped(part));
    else if (part.startsWith("</")) parent = parent.parentNode;
    else {
      parent = addSvg(parent, "tspan");
      if (part === "<b>") parent.style.fontWeight = "bold";
      else parent.style.fill = part.split(/[:"]/)[2];
    }
  }
}

function writeLabel(group, markup, [left, top], position, size) {
  const [vertical, side] = position.split(" "), lines = markup.split("<br>");
  const height = size * (1 + LINE * (lines.length - 1));
  const baseline = top + 0.75 * size - ABOVE[vertical] * height;
  const label = addSvg(group, "text");
  label.setAttribute("text-anchor", ANCHORS[side]);
  lines.forEach((line, number) => {
    const row = addSvg(label, "tspan");
    row.setAttribute("x", left);
    row.setAttribute("y", baseline + number * LINE * size);
    writeLine(row, line);
  });
  return label;
}

function isWithin({ range }, value) {
  return Math.min(...range) <= value && value <= Math.max(...range);
}

/** Replace the labels of a plot that Plotly has drawn. Those that a zoom has put out of view are left out. */
function drawLabels(graph, traces) {
  graph.querySelector(".wb-labels")?.remove();
  const { xaxis: x, yaxis: y, font } = graph._fullLayout, all = addSvg(graph.querySelector(".main-svg"), "g");
  all.classList.add("wb-labels");
  for (const { name, text, textfont, textposition = "middle center", ...trace } of traces) {
    const group = addSvg(all, "g");
    group.dataset.name = name ?? "";
    group.style.font = `${textfont.size}px ${textfont.family ?? font.family}`;
    text.forEach((markup, i) => {
      if (!markup || !isWithin(x, trace.x[i]) || !isWithin(y, trace.y[i])) return;
      const point = [x._offset + x.l2p(trace.x[i]), y._offset + y.l2p(trace.y[i])];
      const label = writeLabel(group, markup, point, itemOf(textposition, i), textfont.size);
      label.setAttribute("fill", itemOf(textfont.color, i));
    });
  }
}
