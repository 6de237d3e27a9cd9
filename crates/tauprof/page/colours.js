// A timer or a function has one colour in every part.

/** The hottest get these, in order. Dark text is legible on each. */
const PALETTE = ["#6ea8fe", "#ffa861", "#5fd0b1", "#f58aa8", "#b79cf7", "#f2d05e", "#63cdea", "#a5d36f", "#d9a48b"];
const OTHER_COLOUR = "var(--other)";
/** For the selected one in a chart, if it has none of the palette's. */
const SELECTED_COLOUR = "var(--selected)";

/** @type {(timers: Timer[], sampled: SampledFunction[]) => (subject: Subject) => string} */
function colouring(timers, sampled) {
  const colours = new Map(timers.slice(0, PALETTE.length).map(({ id }, place) => [id, PALETTE[place]]));
  // A function that is timed has its timer's. The others start from the far end, so that the hottest of each kind differ.
  const hottest = sampled.slice(0, PALETTE.length).filter(({ exclusive }) => exclusive > 0);
  const spare = PALETTE.filter((colour) => !hottest.some(({ timer }) => colours.get(timer ?? -1) === colour));
  for (const { id, timer } of hottest) colours.set(id, colours.get(timer ?? -1) ?? spare.pop() ?? PALETTE[0]);
  return ({ id }) => colours.get(id) ?? `hsl(${200 + ((id * 37) % 50)}, 28%, ${76 + ((id * 5) % 9)}%)`;
}

/** @type {(colour: string) => HTMLElement} */
function swatch(colour) {
  const made = element("i", { class: "swatch" });
  made.style.background = colour;
  return made;
}

/**
 * Those to draw apart in a stacked chart: the selected one first, then the hottest that the search finds.
 * @type {(view: View, candidates: Subject[], selected?: Subject) => { subject: Subject, name: string, colour: string }[]}
 */
function featured(view, candidates, selected) {
  const found = candidates.filter(isFound);
  const chosen = (found.length > 0 ? found : candidates).slice(0, PALETTE.length).filter((subject) => subject !== selected);
  if (selected) chosen.unshift(selected);
  const spare = PALETTE.filter((colour) => !chosen.some((subject) => view.colourOf(subject) === colour));
  return chosen.map((subject) => {
    const own = view.colourOf(subject);
    const colour = PALETTE.includes(own) ? own : subject === selected ? SELECTED_COLOUR : (spare.pop() ?? own);
    return { subject, name: shortName(subject), colour };
  });
}
