"""Drive real JupyterLab in Chromium. As a script, save a picture of each widget in a chapter:

python tests/browser/driver.py notebooks/01_add.ipynb shots [--dark]
"""

import argparse
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_MS = 180_000
WIDGET_MIME = "application/vnd.jupyter.widget-view+json"
NOTEBOOK = "window.jupyterapp.shell.currentWidget"


def find_chromium():
    """The system's Chromium, else Playwright's own, else None."""
    for name in ("chromium", "chromium-browser", "google-chrome"):
        if found := shutil.which(name):
            return found
    with sync_playwright() as playwright:
        own = playwright.chromium.executable_path
    return own if Path(own).exists() else None


class Notebook:
    """One open notebook."""

    def __init__(self, page):
        self.page = page
        self.script_errors = []
        page.on("pageerror", lambda error: self.script_errors.append(str(error)))

    def wait_idle(self):
        self.page.wait_for_function(
            f"window.jupyterapp && {NOTEBOOK}?.sessionContext?.kernelDisplayStatus === 'idle'"
        )

    def run_all(self):
        self.wait_idle()
        self.page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
        self.wait_painted()

    def outputs(self):
        cells = self.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells")
        return [output for cell in cells for output in cell.get("outputs", [])]

    def errors(self):
        raised = [f"{o['ename']}: {o['evalue']}" for o in self.outputs() if "ename" in o]
        return raised + self.script_errors

    def wait_painted(self):
        """Wait until every lab and figure among the outputs has been drawn."""
        texts = [o["data"].get("text/plain", "") for o in self.outputs() if WIDGET_MIME in o.get("data", {})]
        count = sum("".join(text).startswith(("<lab", "<figure")) for text in texts)
        self.page.wait_for_function(
            "n => document.querySelectorAll('.wb-canvas[data-serial]').length >= n", arg=count
        )

    def run_cell(self, index, source):
        """Put new text in a cell, and run it."""
        self.page.evaluate(
            f"""([index, source]) => {{
                const notebook = {NOTEBOOK}.content;
                notebook.deselectAll();
                notebook.activeCellIndex = index;
                notebook.activeCell.model.sharedModel.setSource(source);
                return window.jupyterapp.commands.execute('notebook:run-cell');
            }}""",
            [index, source],
        )

    def kernel(self, action):
        """Call a method of the kernel, such as "interrupt" or "restart"."""
        self.page.evaluate(f"{NOTEBOOK}.sessionContext.session.kernel.{action}()")

    def reload(self, wait=True):
        """Save, and load the page again. Do not wait for plots whose kernel is gone."""
        self.page.evaluate("window.jupyterapp.commands.execute('docmanager:save')")
        self.page.reload()
        self.wait_idle()
        if wait:
            self.wait_painted()

    def plotted(self, widget):
        """What the plots inside a widget hold, as text."""
        return widget.locator(".js-plotly-plot").evaluate_all(
            """plots => JSON.stringify(plots.map(plot =>
                [plot.data, plot.layout.shapes, plot.querySelector('.wb-labels')?.textContent]))"""
        )

    def press(self, lab, key, slider=0):
        """Press a key on a lab's slider. Returns milliseconds from the key to the repaint."""
        handle = lab.locator(".noUi-handle").nth(slider)
        handle.scroll_into_view_if_needed()
        lab.locator(".wb-canvas").evaluate(
            """canvas => { window.repainted = new Promise((resolve, reject) => {
                let pressed;
                const serial = canvas.dataset.serial;
                addEventListener('keydown', e => pressed = e.timeStamp, {once: true, capture: true});
                new MutationObserver(() => canvas.dataset.serial !== serial &&
                    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)))
                ).observe(canvas, {attributeFilter: ['data-serial']});
                setTimeout(() => reject(new Error('the slider changed nothing')), 60000);
            }) }"""
        )
        handle.press(key)
        return self.page.evaluate("window.repainted")


class Server:
    def __init__(self, browser, folder, url, token):
        self.browser, self.folder, self.url, self.token = browser, folder, url, token

    @contextmanager
    def open(self, path, size=(1440, 900)):
        """Open a copy of a notebook in a new page, and stop its kernel afterwards."""
        name = Path(path).name
        shutil.copy(path, self.folder / name)
        page = self.browser.new_page(viewport={"width": size[0], "height": size[1]})
        page.set_default_timeout(PATIENCE_MS)
        page.on("dialog", lambda dialog: dialog.accept())
        try:
            workspace = secrets.token_hex(4)
            page.goto(f"{self.url}/lab/workspaces/{workspace}/tree/{name}?token={self.token}")
            notebook = Notebook(page)
            notebook.wait_idle()
            page.evaluate("window.jupyterapp.shell.collapseLeft()")
            yield notebook
        finally:
            page.close()
            for session in json.loads(self.request("sessions")):
                self.request(f"sessions/{session['id']}", "DELETE")

    def request(self, route, method="GET"):
        headers = {"Authorization": f"token {self.token}"}
        request = urllib.request.Request(f"{self.url}/api/{route}", None, headers, method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=60) as response:
            return response.read()


@contextmanager
def serving(dark=False):
    """JupyterLab on a free loopback port, with its own settings. Gives its temporary folder, URL and token."""
    settings = {
        "notebook-extension/tracker": {"windowingMode": "none"},
        "apputils-extension/themes": {"theme": f"JupyterLab {'Dark' if dark else 'Light'}"},
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    }
    with tempfile.TemporaryDirectory() as temporary, socket.socket() as probe:
        home, token = Path(temporary), secrets.token_hex(16)
        (home / "work").mkdir()
        for name, values in settings.items():
            file = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(values))
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
        command += ["--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0"]
        command += ["--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
        environment = os.environ | {
            "JUPYTER_TOKEN": token,
            "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
            "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
            "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
            "PYTHONPATH": str(ROOT),
        }
        with (home / "log").open("w") as log:
            process = subprocess.Popen(command, cwd=home / "work", env=environment, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + PATIENCE_MS / 1000
            while "is running at" not in (said := (home / "log").read_text()):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"JupyterLab did not start:\n{said}")
                time.sleep(0.2)
            yield home / "work", f"http://127.0.0.1:{port}", token
        finally:
            process.terminate()
            process.wait()


@contextmanager
def browsing(folder, url, token):
    """A Chromium for a JupyterLab that is running."""
    chromium = find_chromium()
    with sync_playwright() as playwright:
        yield Server(playwright.chromium.launch(executable_path=chromium), folder, url, token)


@contextmanager
def jupyterlab(dark=False):
    """A JupyterLab and a Chromium for it."""
    with serving(dark) as address, browsing(*address) as server:
        yield server


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebook", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dark", action="store_true")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    with jupyterlab(args.dark) as server, server.open(args.notebook, (1280, 1200)) as notebook:
        notebook.run_all()
        shown = notebook.page.locator(".jp-OutputArea-output:has(.wb-canvas)")
        theme = "_dark" if args.dark else ""
        for number, output in enumerate(shown.all(), 1):
            path = args.folder / f"{args.notebook.stem}_{number}{theme}.png"
            output.screenshot(path=path)
            print(path)
        sys.exit("\n".join(notebook.errors()) or None)


if __name__ == "__main__":
    main()
