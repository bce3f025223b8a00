function choose(row) {
  const again = row.classList.contains("chosen");
  for (const marked of document.querySelectorAll(".chosen")) marked.classList.remove("chosen");
  row.classList.toggle("chosen", !again);
  for (const map of document.querySelectorAll("svg")) {
    map.classList.toggle("choosing", !again);
    if (again) continue;
    for (const [kind, numbers] of [["link", row.dataset[map.id]], ["node", row.dataset.nodes]]) {
      for (const number of numbers.split(" ")) {
        const shape = map.querySelector(`[data-${kind}="${number}"]`);
        shape?.classList.add("chosen");
      }
    }
  }
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const numeric = heading.classList.contains("number");
  const now = heading.getAttribute("aria-sort");
  const falling = now ? now === "ascending" : numeric;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", falling ? "descending" : "ascending");
  const compare = numeric ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return [numeric ? Number(cell.dataset.value) : cell.textContent, row];
  });
  keyed.sort(([a], [b]) => (falling ? compare(b, a) : compare(a, b)));
  body.replaceChildren();
  for (const [, row] of keyed) body.append(row);
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("th")) sortBy(target.closest("th"));
  else if (target.closest("tbody tr")) choose(target.closest("tbody tr"));
});
document.addEventListener("keydown", (event) => {
  if (event.target.matches("tbody tr") && ["Enter", " "].includes(event.key)) {
    event.preventDefault();
    choose(event.target);
  }
});
