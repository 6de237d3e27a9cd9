// The verdict, the shares, the efficiencies and the findings.

/** @type {(view: View, diagnosis: Diagnosis) => HTMLElement} */
function diagnosisCard(view, { verdict, shares, figures, findings, withheld }) {
  const segments = shares.map(([name, fraction], place) => {
    const label = `${name} ${Math.round(100 * fraction)}%`;
    const segment = element("span", { class: `share-${place}`, title: label, ...(fraction < 0.005 ? { hidden: "" } : {}) }, fraction >= 0.08 ? label : "");
    segment.style.flexGrow = String(1000 * fraction);
    return segment;
  });
  // The line below it says the same.
  const bar = segments.length > 0 && element("div", { class: "shares", "aria-hidden": "true" }, ...segments);
  const lines = figures.map(([label, text]) => element("p", {}, element("b", {}, `${label}: `), text));
  const items = findings.map(({ heading, text, nextStep, links }) => {
    const buttons = links.flatMap(([name, id]) => {
      const subject = view.subjects.get(id);
      return subject ? [button(`Select ${name}`, () => go(selecting(subject)), { class: "quiet" })] : [];
    });
    return element("li", {}, element("b", {}, `${heading}: `), text, element("p", {}, element("i", {}, "Next: "), nextStep, " ", ...buttons));
  });
  const list = items.length > 0 && element("ol", {}, ...items);
  const body = box("diagnosis", element("p", { class: "verdict" }, verdict), bar, ...lines, list, ...withheld.map((reason) => note(reason)));
  return card("Diagnosis", inWallClock(view, findings.length > 1 ? "The gains may overlap" : ""), [], body);
}
