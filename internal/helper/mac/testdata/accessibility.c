#include <stdlib.h>

#include "frameworks.h"

// A node is a Dictionary of attributes. As on a Mac, each answer holds new
// elements, which only CFEqual can match with earlier ones.
static Ref systemNode, appNode, windowList;
static float timeout;

static Ref get(Ref node, const char *name) {
  for (CFIndex i = 0; i < node->count; i += 2)
    if (equals(node->items[i], name)) return node->items[i + 1];
  return NULL;
}

static Ref copy(Ref value, CFIndex from, CFIndex most) {
  if (value->kind == Dictionary) {
    Ref element = make(Element);
    element->node = value;
    return element;
  }
  if (value->kind != Array) return CFRetain(value);
  Ref array = make(Array);
  array->items = calloc(value->count + 1, sizeof(Ref));
  for (CFIndex i = from; i < value->count && array->count < most; i++) array->items[array->count++] = copy(value->items[i], 0, 0);
  return array;
}

static int32_t lookUp(const char *function, Ref element, Ref name, Ref *value) {
  if (!check(function, element, Element) || !check(function, name, String)) return -25201;
  if (timeout <= 0 || timeout > 5) fault(function, "no short timeout is set");
  if (!granted) return -25211;
  if (get(element->node, "hung")) return -25204;
  if (equals(name, "AXValue") && equals(get(element->node, "AXSubrole"), "AXSecureTextField")) fault(function, "asked for a password");
  return (*value = CFDictionaryGetValue(element->node, name)) ? 0 : -25205;
}

CFTypeID AXUIElementGetTypeID(void) { return Element; }
CFTypeID AXValueGetTypeID(void) { return Value; }
Ref AXUIElementCreateSystemWide(void) { return ENTER(), copy(systemNode, 0, 0); }

Ref AXUIElementCreateApplication(int pid) {
  ENTER();
  if (pid != get(appNode, "pid")->number) fault(__func__, "the wrong process");
  return copy(appNode, 0, 0);
}

int32_t AXUIElementSetMessagingTimeout(Ref element, float seconds) {
  if (CHECK(element, Element) && element->node == systemNode) timeout = seconds;
  return 0;
}

int32_t AXUIElementCopyAttributeValue(Ref element, Ref name, Ref *value) {
  Ref found;
  int32_t error = lookUp(__func__, element, name, &found);
  if (!error) *value = copy(found, 0, 1L << 40);
  return error;
}

int32_t AXUIElementCopyAttributeValues(Ref element, Ref name, CFIndex from, CFIndex most, Ref *values) {
  Ref found;
  int32_t error = lookUp(__func__, element, name, &found);
  if (error) return error;
  if (found->kind != Array || from >= found->count) return -25201;
  *values = copy(found, from, most);
  return 0;
}

int32_t AXUIElementCopyMultipleAttributeValues(Ref element, Ref names, uint32_t options, Ref *values) {
  if (!CHECK(names, Array) || options) return -25201;
  Ref found[64];
  for (CFIndex i = 0; i < names->count; i++) {
    found[i] = NULL;
    int32_t error = lookUp(__func__, element, names->items[i], &found[i]);
    if (error && error != -25205) return error;
  }
  *values = make(Array);
  (*values)->items = calloc(names->count, sizeof(Ref));
  for (CFIndex i = 0; i < names->count; i++) {
    Ref value = found[i] ? copy(found[i], 0, 1L << 40) : make(Value);
    if (!found[i]) value->type = 5; // kAXValueAXErrorType
    (*values)->items[(*values)->count++] = value;
  }
  return 0;
}

Boolean AXValueGetValue(Ref value, uint32_t type, void *into) {
  if (!CHECK(value, Value) || value->type != type) return false;
  if (type == 1) *(CGPoint *)into = value->rect.origin;
  if (type == 2) *(CGSize *)into = value->rect.size;
  return true;
}

CONSTANT(kCGWindowNumber);
CONSTANT(kCGWindowLayer);
CONSTANT(kCGWindowBounds);
CONSTANT(kCGWindowName);
CONSTANT(kCGWindowOwnerName);
CONSTANT(kCGWindowOwnerPID);

uint32_t CGMainDisplayID(void) { return ENTER(), 0x4280a80; }
CGRect CGDisplayBounds(uint32_t display) { return ENTER(), display == 0x4280a80 ? (CGRect){{0, 0}, {1600, 900}} : (CGRect){0}; }

bool CGRectMakeWithDictionaryRepresentation(Ref dictionary, CGRect *rect) {
  if (CHECK(dictionary, Dictionary)) *rect = dictionary->rect;
  return true;
}

Ref CGWindowListCopyWindowInfo(uint32_t option, uint32_t relativeTo) {
  ENTER();
  if (relativeTo || option & ~17u) fault(__func__, "bad argument");
  if (!windowList) return NULL;
  Ref shown[64];
  CFIndex count = 0;
  for (CFIndex i = 0; i < windowList->count; i++)
    if (!(option & 1) || !get(windowList->items[i], "offscreen")) shown[count++] = windowList->items[i];
  return CFArrayCreate(NULL, shown, count, kCFTypeArrayCallBacks);
}

void fake_desktop(Ref system, Ref app, Ref windows) { systemNode = system, appNode = app, windowList = windows; }
