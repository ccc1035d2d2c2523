"""Build the static site, serve it under a sub-path, and visit it in a Chromium that can reach nothing else.

As a script, it runs chapters in a built site, and prints how their text outputs differ from the stored ones:

    PYTHONPATH=tests python -m browser.static_site site notebooks/*.ipynb [--no-switching]
"""

import argparse
import difflib
import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urljoin

from browser.driver import NOTEBOOK, PATIENCE_MS, ROOT, Notebook, find_chromium
from playwright.sync_api import sync_playwright

PREFIX = "/some/course"
BUILD = [sys.executable, str(ROOT / "tools" / "site" / "build.py")]
_NO_SWITCHING = b"delete WebAssembly.Suspending; delete WebAssembly.promising;\n"


def build(folder):
    subprocess.run([*BUILD, str(folder)], check=True, stdout=subprocess.DEVNULL)
    return folder


class _Handler(SimpleHTTPRequestHandler):
    """It is the browser's proxy too, so a request for any other address arrives here, and is refused."""

    def do_GET(self):
        if not self.path.startswith(f"{PREFIX}/"):
            return self.do_CONNECT()
        self.path = self.path.removeprefix(PREFIX)
        if self.server.switching or not self.path.endswith("/pyodide.mjs"):
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "text/javascript")
        self.end_headers()
        self.wfile.write(_NO_SWITCHING + Path(self.translate_path(self.path)).read_bytes())

    def do_CONNECT(self):
        self.server.refused.append(self.path)
        self.send_error(403)

    def copyfile(self, source, target):
        content = source.read()
        self.server.sent.append((self.path, len(content)))
        target.write(content)

    def log_message(self, *_):
        pass


class Visit:
    """One learner's browser. `server.sent` has the path and size of each file that it was sent."""

    def __init__(self, server, context):
        self.server, self.context = server, context
        self.url = f"http://127.0.0.1:{server.server_port}{PREFIX}/"
        self._asked = []
        context.on("request", lambda request: self._asked.append(request.url))

    def outside(self):
        """What pages and workers asked for that is not in the site."""
        heartbeat = urljoin(self.url, "/api/service-worker-heartbeat")  # the site's service worker answers it
        return [url for url in self._asked if not url.startswith((self.url, heartbeat, "blob:", "data:"))]

    def bytes_sent(self):
        return sum(size for _, size in self.server.sent)

    def open(self, address=""):
        page = self.context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        notebook = Notebook(page)
        page.goto(self.url + address)
        page.wait_for_url("**/index.html*")
        notebook.wait_idle()
        return notebook

    def chapter(self, name):
        """In a workspace of its own, so that no other chapter opens with it. All its cells are drawn at once."""
        notebook = self.open(f"lab/index.html?path=en/{name}&workspace={Path(name).stem}")
        notebook.page.evaluate("window.jupyterapp.shell.collapseLeft()")
        draw_every_cell(notebook)
        return notebook


def draw_every_cell(notebook):
    notebook.page.evaluate(
        f"(book => book.notebookConfig = {{...book.notebookConfig, windowingMode: 'none'}})({NOTEBOOK}.content)"
    )


@contextmanager
def visiting(site, switching=True):
    """Without `switching`, the kernel's WebAssembly lacks stack switching, as in older browsers."""
    chromium = find_chromium()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=site)) as server:
        server.sent, server.refused, server.switching = [], [], switching
        threading.Thread(target=server.serve_forever, daemon=True).start()
        own = f"127.0.0.1:{server.server_port}"
        options = [f"--proxy-server={own}", f"--proxy-bypass-list=<-loopback>;{own}"]
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=chromium, args=options)
                context = browser.new_context(viewport={"width": 1440, "height": 900})
                context.set_default_timeout(PATIENCE_MS)
                yield Visit(server, context)
        finally:
            server.shutdown()


def text_of(cell):
    """A cell's outputs as lines of text."""
    text = ""
    for output in cell.get("outputs", []):
        if "ename" in output:
            text += f"{output['ename']}: {output['evalue']}\n"
        elif "text" in output:
            text += "".join(output["text"])
        elif "text/plain" in output["data"]:
            text += "".join(output["data"]["text/plain"]) + "\n"
    return text.splitlines()


def cells_of(notebook):
    return notebook.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("chapters", type=Path, nargs="+")
    parser.add_argument("--no-switching", action="store_true")
    args = parser.parse_args()
    with visiting(args.site, switching=not args.no_switching) as visit:
        for path in args.chapters:
            notebook, start = visit.chapter(path.name), time.monotonic()
            notebook.run_all()
            print(f"## {path.name}: {time.monotonic() - start:.0f} s, errors: {notebook.errors()}")
            stored = json.loads(path.read_text("utf-8"))["cells"]
            for number, (before, here) in enumerate(zip(stored, cells_of(notebook), strict=True)):
                for line in list(difflib.unified_diff(text_of(before), text_of(here), n=0))[2:]:
                    print(f"cell {number}" if line.startswith("@@") else line, flush=True)
            notebook.page.close()
        print("Outside the site:", visit.outside())


if __name__ == "__main__":
    main()
