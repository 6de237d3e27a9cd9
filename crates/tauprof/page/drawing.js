// What all charts share. They are SVG, so they print sharply, follow the colour scheme and can be saved.

/** @type {<Tag extends keyof SVGElementTagNameMap>(tag: Tag, attributes?: Record<string, string | number>, ...children: Child[]) => SVGElementTagNameMap[Tag]} */
const shape = (tag, attributes = {}, ...children) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A piece of a path. @type {(x: number, y: number, width: number, height: number) => string} */
const rectangle = (x, y, width, height) => `M${x.toFixed(1)} ${y.toFixed(1)}h${width.toFixed(1)}v${height.toFixed(2)}h${(-width).toFixed(1)}z`;

/**
 * Calls `action` once `owner` has a width, and whenever that changes.
 * @type {(owner: Element, action: (width: number) => void) => void}
 */
function onWidth(owner, action) {
  // It has no height, so what the action draws never resizes what is watched.
  const ruler = box("");
  const observer = new ResizeObserver(() => {
    if (!ruler.isConnected) observer.disconnect();
    else if (!isPrinting) action(ruler.clientWidth);
  });
  owner.prepend(ruler);
  observer.observe(ruler);
}

/**
 * A drawing that is as wide as its frame.
 * @param {Record<string, string | number>} attributes
 * @param {(width: number) => [height: number, shapes: Child[]]} paint
 */
function drawing(attributes, paint) {
  const drawn = shape("svg", attributes);
  const frame = box("drawing", drawn);
  let width = 0;
  function repaint() {
    if (!width) return;
    const [height, shapes] = paint(width);
    drawn.replaceChildren();
    filled(drawn, { viewBox: `0 0 ${width} ${height}` }, shapes);
  }
  onWidth(frame, (measured) => {
    width = measured;
    repaint();
  });
  return { frame, drawn, repaint };
}

/** @type {(drawn: Element, event: MouseEvent) => [x: number, y: number]} */
function pointIn(drawn, { clientX, clientY }) {
  const { left, top } = drawn.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

const measuringPen = /** @type {CanvasRenderingContext2D} */ (element("canvas").getContext("2d"));
measuringPen.font = `11.5px ${getComputedStyle(document.body).fontFamily}`;

/** @type {(text: string) => number} */
const textWidth = (text) => measuringPen.measureText(text).width;

/** The file goes first, then the parameters, the outer scopes, and the middle: names mostly differ near their end. @type {(name: string, room: number) => string} */
function fitted(name, room) {
  if (textWidth(name) <= room) return name;
  const placeless = name.replace(PLACE, "");
  const bare = placeless.replace(/(?<=\S)\([^()]*\)( const)?/, "");
  const scopes = [...bare.matchAll(/::/g)].map(({ index }) => `…${bare.slice(index)}`);
  const own = scopes.pop()?.slice("…::".length) ?? bare;
  const whole = [placeless, bare, ...scopes, own === bare ? own : `…${own}`].find((text) => textWidth(text) <= room);
  if (whole) return whole;
  const letters = [...own];
  for (let kept = Math.floor((letters.length * room) / textWidth(`${own}…`)); kept >= 4; kept--) {
    const cut = `${letters.slice(0, kept >> 1).join("")}…${letters.slice((kept >> 1) - kept).join("")}`;
    if (textWidth(cut) <= room) return cut;
  }
  return "";
}
