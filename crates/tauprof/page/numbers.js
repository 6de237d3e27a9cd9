// The data, and its numbers: unpacked, and written as the text report writes them.

/** @type {Data} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

const PACKED_TYPES = { B: Uint8Array, H: Uint16Array, I: Uint32Array, f: Float32Array, d: Float64Array };

/** @type {(packed: Packed) => ArrayLike<number> & Iterable<number>} */
function unpack(packed) {
  const text = atob(packed.slice(1));
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new PACKED_TYPES[/** @type {keyof PACKED_TYPES} */ (packed[0])](bytes.buffer);
}

/** @type {<Row>(table: Table<Row>) => Row[]} */
function rowsOf(table) {
  const fields = Object.keys(table);
  const columns = Object.values(table).map((column) => (typeof column === "string" ? unpack(column) : /** @type {unknown[]} */ (column)));
  const blank = Object.fromEntries(fields.map((field) => [field, undefined]));
  /** @type {any[]} */
  const rows = Array.from({ length: columns[0].length }, () => ({ ...blank }));
  columns.forEach((column, place) => {
    for (let index = 0; index < rows.length; index++) if (!Number.isNaN(column[index])) rows[index][fields[place]] = column[index];
  });
  return rows;
}

/** `unit` is that of the plain number, for a CSV's heading. @typedef {((value: number, digits?: number) => string) & { unit?: string }} Format */

/** A tie goes to the even digit, where `toFixed` alone would go up. @type {(value: number, decimals: number) => string} */
function fixed(value, decimals) {
  const exact = value.toFixed(decimals + 40);
  return /[02468]\.?50{39}$/.test(exact) ? exact.slice(0, -40).replace(/\.$/, "") : value.toFixed(decimals);
}

/** @type {(value: number, digits: number) => string} */
const significant = (value, digits) => fixed(value, Math.max(0, digits - 1 - Number(value.toExponential(digits - 1).split("e")[1])));

/** @type {(text: string) => string} */
const grouped = (text) => text.replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));

/** `Unit::show_digits`, for a unit's name. @type {(unit: string) => Format} */
function formatOf(unit) {
  const [factor, steps] = data.units[unit];
  const symbol = steps.find(([size]) => size === 1)?.[1] ?? "";
  const isTime = steps[0][0] < 1;
  /** @type {Format} */
  const format = (given, digits = 3) => {
    const [value, size] = [given * factor, Math.abs(given * factor)];
    if (!Number.isFinite(value)) return "n/a";
    if (Number.isInteger(value) && size < (isTime ? 1 : symbol ? 1e3 : 10 ** Math.max(digits, 5))) return showWhole(value) + (isTime ? "" : symbol);
    const step = steps.find((it) => size / it[0] < 999.5);
    if (step && size / step[0] >= 0.001) return significant(value / step[0], digits) + step[1];
    return !step && isTime && size < 1e18 ? `${showWhole(value / 3600e6)} h` : value.toExponential(digits - 1).replace("+", "") + symbol;
  };
  return Object.assign(format, { unit: unit === "Count" ? "" : unit.toLowerCase() });
}

/** @type {Format} */
const showWhole = (value) => grouped(fixed(value, 0));
const [showTime, showCount, showExactBytes] = ["Microseconds", "Count", "Bytes"].map(formatOf);
/** @type {Format} */
const showBytes = (value, digits) => showExactBytes(Math.round(value), digits);
showBytes.unit = showExactBytes.unit;
/** @type {Format} */
const showPercent = (fraction) => (Number.isFinite(fraction) ? `${fixed(100 * fraction, 1)}%` : "n/a");
showPercent.unit = "fraction";
/** @type {Format} */
const showRatio = (ratio) => `${grouped(fixed(ratio, 2))}×`;

/** With enough digits to tell values that are `gap` apart. @type {(format: Format, size: number, gap: number) => Format} */
function resolving(format, size, gap) {
  const digits = gap > 0 ? clamp(Math.floor(Math.log10(Math.abs(size))) - Math.floor(Math.log10(gap)) + 1, 3, 15) || 3 : 3;
  return Object.assign((/** @type {number} */ value) => format(value, digits), { unit: format.unit });
}

/** @type {(format: Format) => Format} */
const signed = (format) => Object.assign((/** @type {number} */ value) => (value > 0 ? "+" : "") + format(value), { unit: format.unit });

/** @type {(part: number, whole: number) => number} */
const share = (part, whole) => (whole ? part / whole : 0);

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${showWhole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The first of those with the largest key. @type {<Item>(items: Iterable<Item>, key: (item: Item) => number) => Item | undefined} */
function largest(items, key) {
  let [best, most] = [undefined, -Infinity];
  for (const item of items) if (key(item) > most) [best, most] = [/** @type {any} */ (item), key(item)];
  return best;
}

/** Values by thread have single precision, so further digits are noise. @type {(value: number) => number} */
const trimmed = (value) => (Number.isInteger(value) ? value : Number(value.toPrecision(7)));
