// Each value of the metadata, with the ranks that have it.

/** @typedef {{ name: string, value: string, holders: string, place: number, count: number }} MetadataRow */

/** Of one name, until it is opened or searched for. */
const VALUES_AT_FIRST = 4;

/** @type {(metadata: Data["metadata"]) => HTMLElement} */
function metadataCard(metadata) {
  /** @type {MetadataRow[]} */
  const items = metadata.flatMap(([name, values]) =>
    values.map(([value, holders], place) => ({ name, value: value ?? "(other values, too many for the page)", holders, place, count: values.length })),
  );
  /** @type {(row: MetadataRow) => boolean} */
  const isToggle = ({ place, count }) => count > VALUES_AT_FIRST && place === VALUES_AT_FIRST - 1;
  /** @type {(row: MetadataRow) => Child} */
  const more = (row) =>
    isToggle(row) && searchWords().length === 0 && element("mark", { class: "more" }, setting("values") === row.name ? "show fewer" : `show ${showWhole(row.count - VALUES_AT_FIRST)} more`);
  /** @type {(row: MetadataRow) => string} */
  function fewHolders({ holders }) {
    const parts = holders.split(", ");
    return parts.length > 12 && !isPrinting ? `${parts.slice(0, 10).join(", ")} and ${showWhole(parts.length - 10)} more` : holders;
  }
  /** @type {TableColumn<MetadataRow>[]} */
  const columns = [{ ...nameColumn("Name", ({ name }) => name), className: "name narrow" }, nameColumn("Value", ({ value }) => value, (row) => [row.value, " ", more(row)])];
  if (threads.length > 1) columns.push({ ...nameColumn("On", ({ holders }) => holders, fewHolders), className: "name narrow" });
  const table = dataTable({
    id: "metadata",
    label: "metadata",
    items,
    columns,
    sortedBy: "Name",
    searchText: ({ name, value }) => `${name} ${value}`,
    isFolded: ({ name, place }) => place >= VALUES_AT_FIRST && name !== setting("values"),
    dependsOn: () => [setting("values")],
    onOpen: (row) => isToggle(row) && go({ values: setting("values") === row.name ? "" : row.name }),
  });
  return card("Metadata", "", table.tools, table.view);
}
