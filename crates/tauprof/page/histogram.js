// How a timer's calls or an event's values are spread.

/** The bars are evenly spaced from min to max: on a logarithmic scale if min is positive. @param {string} packed */
function histogramOf(packed) {
  const [[min, p50, p90, p99, max], counts] = packed.split(" ").map(unpack);
  return { min, p50, p90, p99, max, counts };
}

/** @type {(title: string, packed: PackedHistogram, noun: string, colour: string, format: Format) => Child[]} */
function histogramView(title, packed, noun, colour, format) {
  if (!packed) return [subheading(title), note("The profile has no distribution of these.")];
  const { min, p50, p90, p99, max, counts } = histogramOf(packed);
  if (counts.length === 1) return [subheading(title), note(`${counts[0] === 1 ? "Once" : `${showWhole(counts[0])} times`} ${format(min)}.`)];
  /** @param {number} index */
  const edge = (index) => (min > 0 ? min * (max / min) ** (index / counts.length) : min + ((max - min) * index) / counts.length);
  const size = Math.max(-min, max);
  const [showEdge, showFigure] = [(max - min) / counts.length, (max - min) / 4].map((gap) => resolving(format, size, gap));
  const chart = columnChart({
    label: title,
    noun: "range",
    height: 116,
    series: [{ name: noun, colour, values: counts }],
    format: showCount,
    tick: (index) => showEdge(edge(index)),
    describe: (index) => `${showEdge(edge(index))} to ${showEdge(edge(index + 1))}`,
  });
  // Digits past the third would pass a bin's middle off as a measured value.
  const isCoarse = showFigure(max) !== format(max);
  /** @type {[string, number][]} */
  const figures = isCoarse ? [["min", min], ["max", max]] : Object.entries({ min, p50, p90, p99, max });
  return [
    subheading(title, ...chart.tools),
    figureList(figures.map(([label, value]) => [label, showFigure(value)])),
    chart.view,
    isCoarse && note("The range is narrow beside the profile's bins, so the bars are rough."),
  ];
}
