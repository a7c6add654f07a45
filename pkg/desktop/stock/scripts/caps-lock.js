// Prints "caps-lock" if that is on.
ObjC.import('CoreGraphics');

const SESSION_STATE = 0, CAPS_LOCK_FLAG = 0x10000;

/** @returns {string} */
function run() {
  return Number($.CGEventSourceFlagsState(SESSION_STATE)) & CAPS_LOCK_FLAG ? 'caps-lock' : '';
}
