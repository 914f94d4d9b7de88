"""The program on a pseudo-terminal, and the screen that a user would see."""
import os
import re
import time

import pexpect
import pyte

from harness import PATIENCE, WEIR

CTRL_C, CTRL_D, CTRL_R, UP, LEFT = "\x03", "\x04", "\x12", "\x1b[A", "\x1b[D"


class Terminal:
    def __init__(self, folder, *arguments, columns=80, **variables):
        self.screen = pyte.Screen(columns, 40)
        self.stream = pyte.ByteStream(self.screen)
        self.written = b""
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", "XDG_STATE_HOME": str(folder), **variables}
        self.child = pexpect.spawn(WEIR, list(arguments), cwd=str(folder), env=environment, dimensions=(40, columns))
        self.child.delaybeforesend = None

    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def read(self):
        """Gives False once the program has ended."""
        try:
            data = self.child.read_nonblocking(65536, timeout=0.05)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.written += data
        self.stream.feed(data)
        return True

    def expect(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, self.text(), re.DOTALL):
            assert self.read() and time.monotonic() < deadline, f"no {pattern!r} on the screen:\n{self.text()}"
        return self.text()

    def type(self, keys, then):
        self.child.send(keys.encode())
        return self.expect(then)

    def enter(self, line, then=""):
        """On a cleared screen, and until the next prompt."""
        self.type("\x0c", r"^weir>$")
        return self.type(line + "\r", then + r".*\nweir>$")

    def exit_status(self):
        deadline = time.monotonic() + PATIENCE
        while self.read():
            assert time.monotonic() < deadline, self.text()
        self.child.close()
        return self.child.exitstatus
