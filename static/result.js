// What a result page adds with JavaScript, figures apart: copying, sorting, and planning without a reload.
for (const button of document.querySelectorAll("[data-copy]")) {
  // Browsers offer the clipboard only over HTTPS and on loopback.
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    const sentences = [...button.parentElement.querySelectorAll(button.dataset.copy)];
    await navigator.clipboard.writeText(sentences.map((sentence) => sentence.textContent).join(" "));
    button.textContent = "Copied";
  });
}

// Back to the first page, which showed this result in place, changes only the address.
const resultPath = location.pathname;
window.onpopstate = () => location.pathname !== resultPath && location.reload();

const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(table, header) {
  const numeric = header.classList.contains("number");
  const current = header.getAttribute("aria-sort");
  const ascending = current ? current === "descending" : !numeric;
  const sign = ascending ? 1 : -1;
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    if (!numeric) return sign * collator.compare(a.textContent, b.textContent);
    // Missing values go last either way.
    if (!a.dataset.value || !b.dataset.value) return !a.dataset.value - !b.dataset.value;
    return sign * (a.dataset.value - b.dataset.value);
  });
  table.tBodies[0].append(...rows);
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

for (const header of document.querySelectorAll("[data-sortable] th")) {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.addEventListener("click", () => sortBy(header.closest("table"), header));
  header.append(button);
}

for (const form of document.querySelectorAll("form[data-swap]")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const address = new URL(form.action);
    address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    try {
      const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
      const answers = page.getElementById("plan-answers").querySelectorAll(form.dataset.take);
      document.getElementById(form.dataset.swap).replaceChildren(...answers);
      history.replaceState(null, "", address);
    } catch {
      // Let the browser show what went wrong.
      form.submit();
    }
  });
}
