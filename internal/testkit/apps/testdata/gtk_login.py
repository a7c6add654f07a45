"""gtk_login.py TITLE LOG shows the window of OpenSlowLogin in ../form.go."""

import sys
import threading
import time

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402

TITLE, LOG = sys.argv[1:]
WORK_SECONDS = 0.6

password, proceed = Gtk.Entry(visibility=False), Gtk.Button(label="Next")


def log_password(_: Gtk.Entry) -> None:
    with open(LOG, "a", encoding="utf-8") as file:
        file.write(f"Password={password.get_text()}\n")


def work_then_focus() -> None:
    while time.thread_time() < WORK_SECONDS:
        pass
    GLib.idle_add(password.grab_focus)


password.get_accessible().set_name("Password")
password.connect("changed", log_password)
proceed.connect("clicked", lambda _: threading.Thread(target=work_then_focus).start())
box, window = Gtk.Box(spacing=8), Gtk.Window(title=TITLE)
box.add(proceed)
box.add(password)
window.add(box)
window.show_all()
Gtk.main()
