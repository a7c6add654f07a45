// "save" prints all that the clipboard holds, "restore" reads that back from
// stdin, "write" puts the text on stdin there, and "offer" does so for one paste.
ObjC.import('AppKit');

/** @typedef {Object<string, string>} Item an item's data in base64, by type */

const TEXT = 'public.utf8-plain-text', CURRENT_HOST_ONLY = 1;
// These types ask clipboard managers to leave an item unread, and out of their history.
const MARKERS = ['org.nspasteboard.TransientType', 'org.nspasteboard.ConcealedType'];

const board = $.NSPasteboard.generalPasteboard;

/**
 * @param {object} array an NSArray, or nil
 * @returns {object[]}
 */
function elements(array) {
  return array.isNil() ? [] : Array.from({ length: Number(array.count) }, (_, i) => array.objectAtIndex(i));
}

/** @returns {Item[]} */
function save() {
  return elements(board.pasteboardItems).map((item) => {
    const saved = {};
    for (const type of elements(item.types)) {
      const data = item.dataForType(type);
      if (!data.isNil()) saved[ObjC.unwrap(type)] = ObjC.unwrap(data.base64EncodedStringWithOptions(0));
    }
    return saved;
  });
}

/** @param {Item[]} saved */
function restore(saved) {
  const items = saved.map((types) => {
    const item = $.NSPasteboardItem.alloc.init;
    for (const [type, data] of Object.entries(types)) {
      item.setDataForType($.NSData.alloc.initWithBase64EncodedStringOptions(data, 0), type);
    }
    return item;
  });
  board.clearContents;
  if (items.length > 0 && !board.writeObjects($(items))) throw new Error('the clipboard refused its old contents');
}

/** @param {string} line */
function say(line) {
  $.NSFileHandle.fileHandleWithStandardOutput.writeData($(`${line}\n`).dataUsingEncoding($.NSUTF8StringEncoding));
}

/** @param {number} seconds how long to answer the clipboard's readers */
function serve(seconds) {
  $.NSRunLoop.currentRunLoop.runUntilDate($.NSDate.dateWithTimeIntervalSinceNow(seconds));
}

/**
 * Promises the text, because only the call to supply it shows that an app has pasted.
 * It prints "offered", and then "taken".
 * @param {object} data an NSData
 */
function offer(data) {
  let taken = false;
  ObjC.registerSubclass({
    name: 'TartRemoteText',
    protocols: ['NSPasteboardItemDataProvider'],
    methods: {
      'pasteboard:item:provideDataForType:': {
        types: ['void', ['id', 'id', 'id']],
        implementation: function (_, wanted, type) {
          wanted.setDataForType(data, type);
          taken = true;
        },
      },
    },
  });
  const provider = $.TartRemoteText.alloc.init, item = $.NSPasteboardItem.alloc.init;
  item.setDataProviderForTypes(provider, $([TEXT]));
  for (const marker of MARKERS) item.setStringForType('', marker);
  board.prepareForNewContentsWithOptions(CURRENT_HOST_ONLY); // or else macOS itself reads the text, for other devices
  if (!board.writeObjects($([item]))) throw new Error('the clipboard refused the text');
  say('offered');
  for (const deadline = Date.now() + 15000; !taken; serve(0.02)) {
    if (Date.now() > deadline) throw new Error('no app took the pasted text in 15s; click a text field first');
  }
  serve(0.1); // the text is still on its way
  say('taken');
}

/**
 * @param {string[]} argv
 * @returns {string | undefined}
 */
function run(argv) {
  if (argv[0] === 'save') return JSON.stringify(save());
  const data = $.NSFileHandle.fileHandleWithStandardInput.readDataToEndOfFile;
  if (argv[0] === 'restore') {
    return restore(JSON.parse(ObjC.unwrap($.NSString.alloc.initWithDataEncoding(data, $.NSUTF8StringEncoding))));
  }
  if (argv[0] === 'offer') return offer(data);
  board.clearContents;
  if (!board.setDataForType(data, TEXT)) throw new Error('the clipboard refused the text');
}
