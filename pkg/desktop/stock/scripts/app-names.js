// Lists an installed app's other names, besides its bundle ID.
ObjC.import('AppKit');

/**
 * @param {string[]} argv the bundle ID
 * @returns {string} the bundle's URL and the program's path, or neither, as JSON
 */
function run(argv) {
  const url = $.NSWorkspace.sharedWorkspace.URLForApplicationWithBundleIdentifier(argv[0]);
  if (url.isNil()) return '[]';
  const names = [url.absoluteString, $.NSBundle.bundleWithURL(url).executablePath];
  return JSON.stringify(names.map((name) => ObjC.unwrap(name)).filter(Boolean));
}
