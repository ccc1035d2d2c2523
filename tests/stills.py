"""Still pictures of labs and figures, for a chapter that has not been run.

The widget's own script draws each in a bare Chromium page, from the state that the kernel sent.
"""

import base64
import hashlib
import io
import json
from contextlib import ExitStack
from importlib.resources import files

import numpy as np

WIDTH = 900  # pixels
COLOURS = 64

PAGE = f"""
<style>
  body {{ margin: 0; background: #fff; color: #20262e; --jp-ui-font-family: system-ui, Liberation Sans, sans-serif; }}
  #still {{ width: {WIDTH}px; }}
  #still .wb-player {{ display: none; }}
  #setting {{ font: 13px/1.8 var(--jp-ui-font-family); white-space: pre-wrap; }}
</style>
<style id="theirs"></style>
<div id="still"><div id="setting"></div><div id="widget"></div></div>
"""

DRAW = """async ({ state, setting }) => {
  globalThis.ascendcWorkbench ??= { loaded: true, plotly: Promise.resolve(Plotly) };
  document.querySelector("#theirs").textContent = state._css;
  document.querySelector("#setting").textContent = setting;
  const script = await import(URL.createObjectURL(new Blob([state._esm], { type: "text/javascript" })));
  const el = document.querySelector("#widget"), model = { get: (name) => state[name], on() {}, send() {} };
  window.removeLast?.();
  el.replaceChildren();
  window.removeLast = script.default.render({ model, el });
}"""


class Widgets:
    """The state of a kernel's widgets, as its messages tell it."""

    def __init__(self):
        self._states = {}

    def follow(self, message):
        if message["msg_type"] in ("comm_open", "comm_msg"):
            content = message["content"]
            self._states.setdefault(content["comm_id"], {}).update(content["data"].get("state", {}))

    def _within(self, model_id):
        state = self._states.get(model_id, {})
        yield state
        for child in state.get("children", ()):
            yield from self._within(child.removeprefix("IPY_MODEL_"))

    def subject(self, model_id):
        """What a still of this widget shows, or None if it has no canvas."""
        states = list(self._within(model_id))
        canvas = next((state for state in states if "scene" in state), None)
        if canvas is None:
            return None
        controls = [s for s in states if len(s.get("_options_labels", ())) > 1 and s["index"] is not None]
        controls = [s for s in controls if "wb-tabs" not in s["_dom_classes"]]
        setting = [f"{s['description']}: {s['_options_labels'][s['index']]}" for s in controls]
        return {"state": dict(canvas), "setting": "  ·  ".join(setting)}


def digest(subject):
    """Names what is drawn. Unlike the pixels, this is the same on every machine."""
    scene = json.loads(subject["state"]["scene"], parse_float=lambda text: f"{float(text):.5g}")
    del scene["serial"]
    scene.pop("player", None)
    return hashlib.sha256(json.dumps([scene, subject["setting"]]).encode()).hexdigest()[:12]


class Camera(ExitStack):
    """Starts Chromium at the first picture, if there is one."""

    _page = None

    def _open(self):
        from browser.driver import find_chromium  # these need Playwright, which --text-only does without
        from playwright.sync_api import sync_playwright

        chromium = find_chromium()
        if chromium is None:
            raise OSError("stills need Chromium: run `playwright install chromium`, or pass --text-only")
        browser = self.enter_context(sync_playwright()).chromium.launch(
            executable_path=chromium, args=["--disable-lcd-text"]
        )
        self.callback(browser.close)
        page = browser.new_page(viewport={"width": WIDTH, "height": 1200})
        page.set_content(PAGE)
        page.add_script_tag(content=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"))
        return page

    def picture(self, subject):
        """A PNG with few colours, in base 64."""
        self._page = self._page or self._open()
        self._page.evaluate(DRAW, subject)
        self._page.wait_for_selector(".wb-canvas[data-serial]", state="attached")
        return base64.b64encode(_with_few_colours(self._page.locator("#still").screenshot())).decode()


def _with_few_colours(png):
    """Keep exactly the commonest colours that differ visibly, so that paper stays white and small marks survive."""
    from PIL import Image

    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(np.int32)
    packed = pixels @ [1 << 16, 1 << 8, 1]
    found, where, counts = np.unique(packed, return_inverse=True, return_counts=True)
    colours = np.stack([found >> 16, found >> 8 & 255, found & 255], axis=1)
    palette = [colours[counts.argmax()]]
    error = np.square(colours - palette[0]).sum(axis=1)
    nearest = np.zeros(len(colours), np.uint8)
    while len(palette) < COLOURS and error.any():
        palette.append(colours[(error * counts).argmax()])
        distance = np.square(colours - palette[-1]).sum(axis=1)
        nearest[distance < error] = len(palette) - 1
        error = np.minimum(error, distance)
    result = Image.fromarray(nearest[where].reshape(packed.shape))
    result.putpalette(np.ravel(palette).tolist())
    small = io.BytesIO()
    result.save(small, "PNG", optimize=True)
    return small.getvalue()
