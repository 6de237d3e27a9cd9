"""Usage: interrupt.py LIBRARY. Survives SIGINT as KeyboardInterrupt, then dies of SIGTERM."""

import ctypes
import os
import signal
import sys
import time

signal.signal(signal.SIGINT, signal.default_int_handler)
ctypes.CDLL(sys.argv[1]).Tau_start(b"script")
try:
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(100)
except KeyboardInterrupt:
    print("interrupted", flush=True)
os.kill(os.getpid(), signal.SIGTERM)
time.sleep(100)
