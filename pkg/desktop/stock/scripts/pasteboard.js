// "save" prints all that the clipboard holds, "restore" reads that back from
// stdin, and "write" puts the text on stdin there.
ObjC.import('AppKit');

/** @typedef {Object<string, string>} Item an item's data in base64, by type */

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
  board.clearContents;
  if (!board.setDataForType(data, 'public.utf8-plain-text')) throw new Error('the clipboard refused the text');
}
