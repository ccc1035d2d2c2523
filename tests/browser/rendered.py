"""What a widget really shows: its SVG text, and where that lies."""

_LABELS = """root => (root.matches('.wb-plot') ? [root] : [...root.querySelectorAll('.wb-plot')]).map(plot => {
    const edges = node => { const r = node.getBoundingClientRect(); return [r.left, r.top, r.right, r.bottom] };
    const texts = [...plot.querySelectorAll('svg text')].filter(node => node.textContent.trim());
    return {box: edges(plot), labels: texts.map(node => [node.textContent, edges(node)])};
})"""
# The bars of a lab's timeline, from left to right. Those of one look are the parts of one path.
BARS = """lab => {
    const graph = lab.querySelector('.wb-timeline .js-plotly-plot'), {left, top} = graph.getBoundingClientRect();
    const groups = [...graph.querySelectorAll('.shape-group')];
    const paths = groups.filter(group => graph.layout.shapes[group.dataset.index].name === 'instructions');
    return paths.map(group => group.querySelector('path')).flatMap(({style, attributes}) =>
        [...attributes.d.value.matchAll(/M([^,]+),([^H]+)H([^V]+)V([^H]+)/g)].map(([, x0, y0, x1, y1]) => ({
            box: [left + +x0, top + +y0, left + +x1, top + +y1],
            fill: style.fill, stroke: style.stroke, edge: style.strokeWidth,
        }))
    ).sort((one, other) => one.box[0] - other.box[0]);
}"""
_SLACK = 3  # pixels: a label's box is taller than its letters


def _plots(widget):
    for plot in widget.evaluate(_LABELS):
        yield plot["box"], [(text, box) for text, box in plot["labels"] if box[2] - box[0] > 1]


def labels(widget):
    """Every visible label."""
    return [text for _, found in _plots(widget) for text, _ in found]


def _overlap(one, other):
    wide = min(one[2], other[2]) - max(one[0], other[0])
    tall = min(one[3], other[3]) - max(one[1], other[1])
    return wide > 1 and tall > _SLACK


def flaws(widget):
    """Labels that cover each other, or that the edge of their plot cuts."""
    found = []
    for (left, top, right, bottom), placed in _plots(widget):
        for number, (text, box) in enumerate(placed):
            if max(left - box[0], top - box[1], box[2] - right, box[3] - bottom) > _SLACK:
                found.append(f"{text!r} is clipped")
            found += [f"{text!r} covers {other!r}" for other, its in placed[:number] if _overlap(box, its)]
    return found


def spare_height(lab):
    """Pixels left in the notebook's window when it holds the pipes, the memory map and the player."""
    return lab.evaluate("""lab => {
        const parts = [...lab.querySelectorAll('.wb-timeline, .wb-memory_map, .wb-player')];
        const boxes = parts.map(part => part.getBoundingClientRect()).filter(box => box.height);
        const needed = Math.max(...boxes.map(box => box.bottom)) - Math.min(...boxes.map(box => box.top));
        return lab.closest('.jp-WindowedPanel-outer').clientHeight - needed;
    }""")
