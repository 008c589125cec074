"""`hessia devices`."""

from argparse import Namespace

from hessia.cli.terminal import Exit, say
from hessia.hardware import devices, unavailable_devices


def run(arguments: Namespace) -> Exit:
    """List what `--device` takes, and what each missing kind of device needs."""
    for device in devices():
        note = "" if device.automatic else " (used only if asked for by name)"
        say(f"{device:<10}{device.description}{note}")
    for kind, reason in unavailable_devices().items():
        say(f"{kind:<10}unavailable: {reason}")
    return Exit.SUCCESS
