"""gtk_login.py TITLE LOG shows the window of OpenSlowLogin in ../form.go."""

import sys
import threading
import time

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402

TITLE, LOG = sys.argv[1:]
WORK_SECONDS = 0.6

box = Gtk.Box(spacing=8)


def log(name: str, value: str) -> None:
    with open(LOG, "a", encoding="utf-8") as file:
        file.write(f"{name}={value}\n")


def field(name: str, visible: bool) -> Gtk.Entry:
    entry = Gtk.Entry(visibility=visible)
    entry.get_accessible().set_name(name)
    entry.connect("changed", lambda _: log(name, entry.get_text()))
    box.add(entry)
    return entry


def finish() -> None:
    password.grab_focus()
    log("press", "Next")


def work() -> None:
    while time.thread_time() < WORK_SECONDS:
        pass
    GLib.idle_add(finish)


user, password = field("User", True), field("Password", False)
user.connect("activate", lambda _: password.grab_focus())
proceed = Gtk.Button(label="Next")
proceed.connect("clicked", lambda _: threading.Thread(target=work, daemon=True).start())
box.add(proceed)
window = Gtk.Window(title=TITLE)
window.add(box)
window.connect("destroy", Gtk.main_quit)
window.show_all()
Gtk.main()
