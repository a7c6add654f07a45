// Describes the main display and this session's grants. It raises no prompt.
ObjC.import('CoreGraphics');
ObjC.import('ApplicationServices');
ObjC.bindFunction('CGPreflightScreenCaptureAccess', ['bool', []]);

const ON_SCREEN = 1, APP_LAYER = 0, DOCK_LAYER = 20;

/**
 * The preflight is reported to deny a grant that works. macOS shows the titles
 * of these layers only with the grant, and the wallpaper's and menu bar's always.
 * @returns {boolean}
 */
function seesTitles() {
  const windows = ObjC.deepUnwrap(ObjC.castRefToObject($.CGWindowListCopyWindowInfo(ON_SCREEN, 0))) || [];
  return windows.some((w) => w.kCGWindowName && [APP_LAYER, DOCK_LAYER].includes(w.kCGWindowLayer));
}

/** @returns {string} a Session, as JSON */
function run() {
  const display = $.CGMainDisplayID();
  const size = $.CGDisplayBounds(display).size;
  return JSON.stringify({
    screen: { width: Number(size.width), height: Number(size.height) },
    asleep: Number($.CGDisplayIsAsleep(display)) !== 0,
    mayCapture: Boolean($.CGPreflightScreenCaptureAccess()) || seesTitles(),
    mayControl: Boolean($.AXIsProcessTrusted()),
  });
}
