// The view is whatever follows `#` in the address. Controls only change that, and parts only follow it.

let address = new URLSearchParams(location.hash.slice(1));

/** @type {(key: string) => string} */
const setting = (key) => address.get(key) ?? "";

/** None unless there are `count` whole numbers. @type {(key: string, count: number) => number[]} */
function numbersAt(key, count) {
  const parts = setting(key).split("-");
  return parts.length === count && parts.every((part) => /^\d+$/.test(part)) ? parts.map(Number) : [];
}

/** An empty value removes its key. @typedef {Record<string, string>} Changes */

/** @type {(changes: Changes) => URLSearchParams} */
function addressWith(changes) {
  const changed = new URLSearchParams(address);
  for (const [key, value] of Object.entries(changes)) {
    if (value) changed.set(key, value);
    else changed.delete(key);
  }
  return changed;
}

/** Steps of one gesture that follow each other within this time are one entry of the history. */
const GESTURE_MS = 1500;
/** Browsers refuse more than about ten changes of the address a second. */
const WRITE_EVERY_MS = 110;
const writing = { gesture: "", changed: 0, written: 0, pending: 0 };

/** @param {"pushState" | "replaceState"} how */
function writeAddress(how) {
  clearTimeout(writing.pending);
  [writing.pending, writing.written] = [0, performance.now()];
  const hash = String(address);
  history[how]({ scrollY }, "", location.href.split("#")[0] + (hash && `#${hash}`));
}

/**
 * Changes the view. Back undoes it.
 * @param {Changes} changes
 * @param {string} [gesture] Names what repeats quickly, such as typing or an arrow key.
 */
function go(changes, gesture = "") {
  const [changed, now] = [addressWith(changes), performance.now()];
  if (String(changed) === String(address)) return;
  const isStep = gesture !== "" && gesture === writing.gesture && now - writing.changed < GESTURE_MS;
  if (!isStep && writing.pending) writeAddress("replaceState");
  [address, writing.gesture, writing.changed] = [changed, gesture, now];
  if (!isStep) writeAddress("pushState");
  else if (now - writing.written >= WRITE_EVERY_MS) writeAddress("replaceState");
  else writing.pending ||= setTimeout(writeAddress, WRITE_EVERY_MS, "replaceState");
  refresh();
}

/** For what Back should not undo. @param {Changes} changes */
function amend(changes) {
  address = addressWith(changes);
  writeAddress("replaceState");
  refresh();
}

/** After Back, Forward or a pasted address. */
function readAddress() {
  clearTimeout(writing.pending);
  [address, writing.gesture, writing.pending] = [new URLSearchParams(location.hash.slice(1)), "", 0];
  hideTooltip();
  refresh();
}

/** @type {Set<{ owner: Element, read: () => unknown[], draw: () => void, last: unknown[] }>} */
const followers = new Set();

/**
 * Draws now, and whenever what `read` gives has changed, for as long as `owner` is on the page.
 * @type {(owner: Element, read: () => unknown[], draw: () => void) => void}
 */
function follow(owner, read, draw) {
  followers.add({ owner, read, draw, last: read() });
  draw();
}

function refresh() {
  for (const follower of followers) {
    if (!follower.owner.isConnected) {
      followers.delete(follower);
      continue;
    }
    const [last, now] = [follower.last, follower.read()];
    follower.last = now;
    if (now.some((value, index) => value !== last[index])) follower.draw();
  }
}

/** @type {(label: string, options: string[], chosen: () => string, changesFor: (option: string) => Changes) => HTMLSelectElement} */
function choice(label, options, chosen, changesFor) {
  const made = element("select", { "aria-label": label }, ...options.map((text) => element("option", {}, text)));
  made.addEventListener("change", () => go(changesFor(options[made.selectedIndex])));
  follow(made, () => [chosen()], () => (made.selectedIndex = options.indexOf(chosen())));
  return made;
}

/** The key's value if it is an option, or else the first. @type {<Option extends string>(key: string, options: Option[]) => Option} */
const optionAt = (key, options) => options.find((option) => option === setting(key)) ?? options[0];
