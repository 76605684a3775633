"""A real Blender window on a virtual screen, worked with a real pointer and keyboard."""

import json
import os
import queue
import shutil
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import application
from PIL import ImageGrab

WIDTH, HEIGHT = 1280, 1200
ROW = 17  # pixels between looks for a button, which is 20 high
PATIENCE = 120  # s


class Window:
    def __init__(self, blender, display, pictures):
        self.blender, self._display, self._pictures = blender, display, pictures
        self.log, self._answers, self._found = [], queue.SimpleQueue(), {}
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.blender.stdout:
            if line.startswith("ANSWER "):
                self._answers.put(json.loads(line.removeprefix("ANSWER ")))
            elif line.strip():
                self.log.append(line.rstrip())
        self._answers.put({"error": "Blender has ended"})

    def ask(self, expression):
        """Its value, among the names of inside.py."""
        print(json.dumps(expression), file=self.blender.stdin, flush=True)
        answer = self._answers.get(timeout=PATIENCE)
        assert "error" not in answer, answer["error"]
        return answer["value"]

    def wait(self, expression):
        until = time.monotonic() + PATIENCE
        while not (value := self.ask(expression)):
            assert time.monotonic() < until, f"Never true: {expression}"
            time.sleep(0.1)
        return value

    def send(self, *words):
        """Input, and time for Blender to handle it and to redraw."""
        subprocess.run(["xdotool", *map(str, words)], env=os.environ | {"DISPLAY": self._display}, check=True)
        for _ in range(2):
            self.ask("0")

    def point(self, x, y):
        self.send("mousemove", x - 1, y, "mousemove", x, y)

    def point_at_scene(self):
        self.point(300, 200)

    def find(self, name, across=0.5):
        """The place of the first button whose operator or property starts so, at a share of the sidebar's width."""
        left, bottom, width, height = self.ask("[(r := sidebar()).x, r.y, r.width, r.height]")
        x, rows = round(left + 15 + across * (width - 55)), range(HEIGHT - bottom - height + 40, HEIGHT - bottom, ROW)
        near = self._found.get(name, 0)
        self.point_at_scene()  # or Blender goes on naming a button that has since moved
        for y in sorted(rows, key=lambda y: abs(y - near)):
            self.point(x, y)
            if (self.ask("hovered()") or "").startswith(name):
                self._found[name] = y
                return x, y
        raise AssertionError(f"No button for {name}")

    def click(self, name, across=0.5, below=0):
        x, y = self.find(name, across)
        self.point(x, y + below)
        self.send("click", 1)

    def enter(self, name, text, across=0.7):
        self.find(name, across)
        self.send("click", "--repeat", 2, "--delay", 60, 1)
        self.send("key", "ctrl+a")
        self.type(text)

    def type(self, text):
        self.send("type", text)
        self.send("key", "Return")

    def picture(self, name, settled=True):
        for _ in range(2 * settled):
            self.ask("0")
        ImageGrab.grab(xdisplay=self._display).save(self._pictures / f"{name}.png")


def _end(process):
    process.kill()
    process.wait()


@contextmanager
def opened(archive, folder, pictures):
    """A window with the zip installed in a new profile in the folder."""
    application.require(application.TOOLS)
    with ExitStack() as stack:
        reader, writer = os.pipe()
        command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-nolisten", "tcp"]
        stack.callback(_end, subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL))
        os.close(writer)
        with os.fdopen(reader) as number:
            display = ":" + number.readline().strip()
        start = application.command(folder, display)
        script = shutil.copy(Path(__file__).with_name("inside.py"), folder)
        if archive:
            install = ["--command", "extension", "install-file", "-r", "user_default", "--enable"]
            subprocess.run([*start, *install, shutil.copy(archive, folder)], check=True, capture_output=True)
        blender = subprocess.Popen(
            [*start, "-noaudio", "--window-geometry", "0", "0", str(WIDTH), str(HEIGHT), "--python", script],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        )  # fmt: skip
        stack.callback(_end, blender)
        yield Window(blender, display, pictures)
