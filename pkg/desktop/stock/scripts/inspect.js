// Describes the main display and this session's grants. It raises no prompt.
ObjC.import('CoreGraphics');
ObjC.import('ApplicationServices');
ObjC.bindFunction('CGPreflightScreenCaptureAccess', ['bool', []]);

/** @returns {string} a Session, as JSON */
function run() {
  const display = $.CGMainDisplayID();
  const size = $.CGDisplayBounds(display).size;
  return JSON.stringify({
    screen: { width: Number(size.width), height: Number(size.height) },
    asleep: Number($.CGDisplayIsAsleep(display)) !== 0,
    mayCapture: Boolean($.CGPreflightScreenCaptureAccess()),
    mayControl: Boolean($.AXIsProcessTrusted()),
  });
}
