// Gives the main display a size in points, at its present scale if it can.
ObjC.import('Foundation');
ObjC.import('CoreGraphics');
// Typed as objects, the modes can be taken from their array and passed back.
ObjC.bindFunction('CGDisplayCopyAllDisplayModes', ['id', ['unsigned int', 'id']]);
ObjC.bindFunction('CGDisplayCopyDisplayMode', ['id', ['unsigned int']]);
ObjC.bindFunction('CGDisplayModeGetWidth', ['unsigned long', ['id']]);
ObjC.bindFunction('CGDisplayModeGetHeight', ['unsigned long', ['id']]);
ObjC.bindFunction('CGDisplayModeGetPixelWidth', ['unsigned long', ['id']]);

// A mode that is set for this process alone ends with it.
const PERMANENTLY = 2;

/**
 * @param {object} mode a CGDisplayMode
 * @returns {{mode: object, size: string, scale: number}}
 */
function describe(mode) {
  const width = Number($.CGDisplayModeGetWidth(mode));
  const height = Number($.CGDisplayModeGetHeight(mode));
  return { mode, size: `${width}x${height}`, scale: Number($.CGDisplayModeGetPixelWidth(mode)) / width };
}

/** @param {number} code a CGError */
function check(code) {
  if (Number(code) !== 0) throw new Error(`CoreGraphics refused the mode with error ${code}`);
}

/** @param {string[]} argv the size, as WIDTHxHEIGHT */
function run(argv) {
  const display = $.CGMainDisplayID();
  const withRetinaModes = $.NSDictionary.dictionaryWithObjectForKey(
    $.NSNumber.numberWithBool(true), ObjC.castRefToObject($.kCGDisplayShowDuplicateLowResolutionModes));
  const list = $.CGDisplayCopyAllDisplayModes(display, withRetinaModes);
  const modes = Array.from({ length: Number(list.count) }, (_, i) => describe(list.objectAtIndex(i)));
  const fitting = modes.filter((mode) => mode.size === argv[0]);
  if (fitting.length === 0) {
    throw new Error(`the display offers only ${[...new Set(modes.map((mode) => mode.size))].join(', ')}`);
  }
  const scale = describe($.CGDisplayCopyDisplayMode(display)).scale;
  const chosen = fitting.find((mode) => mode.scale === scale) || fitting[0];
  const config = Ref();
  check($.CGBeginDisplayConfiguration(config));
  check($.CGConfigureDisplayWithDisplayMode(config[0], display, chosen.mode, null));
  check($.CGCompleteDisplayConfiguration(config[0], PERMANENTLY));
}
