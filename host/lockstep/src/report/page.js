// Filters the table of findings. Without this the page still shows everything.
const form = document.getElementById("filter");
if (form) {
  const filter = form.elements;
  const rows = [...document.querySelectorAll("#findings tbody tr")].map((element) => ({
    ...element.dataset,
    element,
    fields: JSON.parse(element.dataset.fields),
    text: element.textContent.replace(/\s+/g, " ").toLowerCase(),
  }));
  const mapRows = [...document.querySelectorAll("#map tbody tr")].map((row) => row.dataset);

  const offer = (select, values) => new Set(values).forEach((value) => select.add(new Option(value, value)));
  offer(filter.port, [...rows, ...mapRows].map((row) => row.port));
  offer(filter.field, mapRows.map((row) => row.field));
  offer(filter.kind, rows.map((row) => row.kind));

  // In a port of several layouts, the map has LAYOUT.field where a finding has the field alone.
  const hasField = (row, key) => row.fields.some((name) => key === name || key.endsWith(`.${name}`));
  const apply = () => {
    const words = filter.text.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      row.element.hidden = !(
        ["event", "port", "kind"].every((key) => [row[key], ""].includes(filter[key].value)) &&
        (filter.field.value === "" || hasField(row, filter.field.value)) &&
        words.every((word) => row.text.includes(word))
      );
    }
    filter.shown.textContent = rows.filter((row) => !row.element.hidden).length.toLocaleString("en");
  };

  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  // The fields are cleared only after this event.
  form.addEventListener("reset", () => setTimeout(apply));
  for (const cell of document.querySelectorAll("#map button")) {
    cell.addEventListener("click", () => {
      const { port, field } = cell.closest("tr").dataset;
      const chosen = { text: "", kind: "", event: cell.value, port, field };
      Object.entries(chosen).forEach(([key, value]) => (filter[key].value = value));
      apply();
    });
  }
  apply();
}
