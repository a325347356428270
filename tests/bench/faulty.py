"""A user's classes that fail in each way that a run can."""

import os
import signal
import time

import nporacle as npo


class Crashes(npo.ConceptClass):
    def encode(self, circuit, x):
        os.kill(os.getpid(), signal.SIGKILL)


class Raises(npo.ConceptClass):
    def encode(self, circuit, x):
        raise KeyError("oops")


class Hangs(npo.ConceptClass):
    def encode(self, circuit, x):
        time.sleep(600)


class Swells(npo.ConceptClass):
    def encode(self, circuit, x):
        self.ballast = b"x" * (600 << 20)
        time.sleep(600)


class Gulps(npo.ConceptClass):
    def encode(self, circuit, x):
        self.ballast = b"x" * (4 << 30)
