"""Runs a function in a process that can reach only a loopback of its own.

Whatever the function starts shares that network, and ends when the function does.
"""

import os
import pickle
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
_UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
_WITH_LOOPBACK = [*_UNSHARE, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@cache
def why_impossible():
    """None, if this machine lets us make a network namespace."""
    try:
        tried = subprocess.run([*_WITH_LOOPBACK, "true"], capture_output=True, text=True)
    except FileNotFoundError:
        return "unshare is not installed"
    return (tried.stderr.strip() or "unshare failed") if tried.returncode else None


def is_confined():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def confined(function, *arguments, timeout=180):
    """The function's result. It, its arguments and its result have to be fit for pickle."""
    done = subprocess.run(
        [*_WITH_LOOPBACK, sys.executable, "-m", __name__],
        input=pickle.dumps((function, arguments)),
        capture_output=True,
        cwd=ROOT,
        env={"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT)},
        timeout=timeout,
    )
    assert done.returncode == 0, done.stderr.decode()
    return pickle.loads(done.stdout)


if __name__ == "__main__":
    function, arguments = pickle.load(sys.stdin.buffer)
    with os.fdopen(os.dup(1), "wb") as result:
        os.dup2(2, 1)  # what anything prints stays out of the result
        pickle.dump(function(*arguments), result)
